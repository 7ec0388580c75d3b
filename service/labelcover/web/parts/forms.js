// Fields, forms and buttons. A failure shows next to the control that caused it.

import { isWorking } from "../core/api.js";
import { html, useId, useState } from "../core/preact.js";
import { useAction, useSession } from "../core/requests.js";
import { NAMES } from "../core/wording.js";
import { Failure, JobState } from "./notices.js";

/** What is typed and not yet sent, as `{values, set}`. */
export function useForm(initial) {
  const [values, setValues] = useState(initial);
  return { values, set: (changes) => setValues((old) => ({ ...old, ...changes })) };
}

/** An input, or with `options` a select, or with `rows` a text area. An option is a value, or a value and its words. */
export function Field({ form, name, label = NAMES[name], hint, options, unit, ...rest }) {
  const id = useId();
  const control = {
    id,
    value: form.values[name] ?? "",
    onInput: ({ target }) => form.set({ [name]: target.value }),
    "aria-describedby": hint && `${id}-hint`,
    ...rest,
  };
  const choices = options?.map((one) => (Array.isArray(one) ? one : [one, one]));
  const input = choices
    ? html`<select ...${control}>${choices.map(([value, words]) => html`<option value=${value}>${words}</option>`)}</select>`
    : html`<${rest.rows ? "textarea" : "input"} ...${control} />`;
  return html`
    <div class="field">
      <label for=${id}>${label}${unit && html` <span class="muted">(${unit})</span>`}</label>
      ${input} ${hint && html`<small id="${id}-hint">${hint}</small>`}
    </div>`;
}

/** A text field whose value counts once it is left, for where each change starts work. */
export function TextField({ form, name, ...rest }) {
  const typed = useForm({ [name]: form.values[name] });
  const onChange = ({ target }) => target.value.trim() !== (form.values[name] ?? "") && form.set({ [name]: target.value.trim() });
  return html`<${Field} form=${typed} name=${name} onChange=${onChange} ...${rest} />`;
}

export function Check({ form, name, label = NAMES[name], hint }) {
  const onChange = ({ target }) => form.set({ [name]: target.checked });
  return html`
    <label class="check">
      <input type="checkbox" checked=${Boolean(form.values[name])} onChange=${onChange} />
      <span>${label} ${hint && html`<small>${hint}</small>`}</span>
    </label>`;
}

/** A busy button is not `disabled`, since that would drop the keyboard's focus. */
const busyness = (action) => ({ "aria-busy": action.busy, "aria-disabled": action.busy });

/** A form that runs `action`, which is what `useAction` gives. Its error, or `done`, is said until the next edit. */
export function Form({ action, submit, done, kind = "primary", disabled, beside, inline, children }) {
  const [edited, setEdited] = useState(false);
  function onSubmit(event) {
    event.preventDefault();
    setEdited(false);
    if (!action.busy) action.run();
  }
  return html`
    <form class=${inline ? "row fields" : "stack"} onSubmit=${onSubmit} onInput=${() => setEdited(true)}>
      ${children}
      <div class="row">
        <button class=${kind} disabled=${disabled} ...${busyness(action)}>${submit}</button>
        ${beside} ${done && html`<span class="good" role="status">${action.result !== undefined && !edited && done}</span>`}
      </div>
      <${Failure} error=${!edited && action.error} />
    </form>`;
}

/** A button that calls `act`, and `then` with its result. */
export function Act({ act, then, children, ...rest }) {
  const action = useAction(act, then);
  return html`
    <button type="button" onClick=${() => action.busy || action.run()} ...${busyness(action)} ...${rest}>${children}</button>
    <${Failure} error=${action.error} />`;
}

/** Long work that has not succeeded, which is at `path` and can be cancelled there. */
export function Job({ job, path, doing }) {
  const { api } = useSession();
  return html`
    <${JobState} job=${job} doing=${doing} />
    ${isWorking(job) && html`<div class="row"><${Act} act=${() => api.post(`${path}/cancel`)}>Cancel<//></div>`}`;
}

export function Download({ path, query, name, ...rest }) {
  const { api } = useSession();
  return html`<${Act} act=${() => api.download(path, query, name)} ...${rest} />`;
}

/** The input is emptied each time, so that a file which was mended can be chosen again. */
export function DropZone({ title, multiple, onFiles, children }) {
  const [over, setOver] = useState(false);
  const dragging = (isOver) => (event) => {
    event.preventDefault();
    setOver(isOver);
    if (event.type === "drop" && event.dataTransfer.files.length) onFiles([...event.dataTransfer.files]);
  };
  function onChange({ target }) {
    if (target.files.length) onFiles([...target.files]);
    target.value = "";
  }
  return html`
    <label class="drop ${over ? "over" : ""}" onDragOver=${dragging(true)} onDragLeave=${dragging(false)} onDrop=${dragging(false)}>
      <b>${title}</b> <small>${children}</small>
      <input class="unseen" type="file" multiple=${multiple} onChange=${onChange} />
    </label>`;
}
