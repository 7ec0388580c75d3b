// What a lead has typed and not saved. It outlasts its view, and the page says so wherever they go.

import { useSession } from "./requests.js";
import { Store, useStore } from "./store.js";

export const viewHref = () => location.hash.split("?")[0];

export class Drafts extends Store {
  /** Each is `{what, href, edits, bases}`. A base is the saved value that an edit began from. */
  entries = new Map();

  /** Warn before the tab is closed, until the function that this returns is called. */
  start() {
    const warn = (event) => this.entries.size && event.preventDefault();
    addEventListener("beforeunload", warn);
    return () => removeEventListener("beforeunload", warn);
  }

  set(key, draft) {
    if (Object.keys(draft?.edits ?? {}).length) this.entries.set(key, draft);
    else this.entries.delete(key);
    this.tell();
  }
}

/** A form over `saved` values, as `{values, set, edits, bases, isEdited, discard}`. */
export function useDraft(what, saved) {
  const drafts = useStore(useSession().drafts);
  const key = `${viewHref()} ${what}`;
  const current = () => drafts.entries.get(key) ?? { what, href: location.hash, edits: {}, bases: {} };
  function set(changes) {
    const draft = current();
    const edits = Object.entries({ ...draft.edits, ...changes }).filter(([name, value]) => value !== saved[name]);
    const bases = edits.map(([name]) => [name, draft.bases[name] ?? saved[name]]);
    drafts.set(key, { ...draft, edits: Object.fromEntries(edits), bases: Object.fromEntries(bases) });
  }
  const { edits, bases } = current();
  return { values: { ...saved, ...edits }, set, edits, bases, isEdited: drafts.entries.has(key), discard: () => drafts.set(key, null) };
}
