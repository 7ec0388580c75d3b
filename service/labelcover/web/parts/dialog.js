import { InDialog } from "../core/keys.js";
import { html, useId, useLayoutEffect, useRef, useState } from "../core/preact.js";
import { useAction } from "../core/requests.js";
import { Form } from "./forms.js";

function Dialog({ title, onClose, children }) {
  const [dialog, id] = [useRef(), useId()];
  const close = () => dialog.current?.close();
  useLayoutEffect(() => dialog.current.showModal(), []);
  return html`
    <dialog ref=${dialog} aria-labelledby=${id} onClose=${onClose}>
      <h2 id=${id}>${title}</h2>
      <div class="stack"><${InDialog.Provider} value=${true}>${children(close)}<//></div>
      <button type="button" class="quiet close" aria-label="Close" onClick=${close}>×</button>
    </dialog>`;
}

/** A button that opens a dialog. Its child is a function of `close`. */
export function Opens({ button, title, children, ...rest }) {
  const [open, setOpen] = useState(false);
  return html`
    <button type="button" aria-haspopup="dialog" onClick=${() => setOpen(true)} ...${rest}>${button}</button>
    ${open && html`<${Dialog} title=${title} onClose=${() => setOpen(false)}>${children}<//>`}`;
}

/** A dialog's form, which closes it once `act` has succeeded. */
export function DialogForm({ act, then, close, ...rest }) {
  const action = useAction(act, (result) => {
    close();
    then?.(result);
  });
  const cancel = html`<button type="button" autofocus=${rest.kind === "danger"} onClick=${close}>Cancel</button>`;
  return html`<${Form} action=${action} beside=${cancel} ...${rest} />`;
}

/** A button for what cannot be taken back. Its children say what will be lost. */
export const Confirm = ({ button, act, then, children, ...rest }) => html`
  <${Opens} button=${button} ...${rest}>
    ${(close) => html`<${DialogForm} kind="danger" submit=${button} ...${{ act, then, close }}><p>${children}</p><//>`}
  <//>`;
