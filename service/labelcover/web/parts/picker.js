// Choosing an item's class, or its classes: by click, by key, or by search.

import { classesOf, counted, nameNow, percent, verdict } from "../core/format.js";
import { useKeys } from "../core/keys.js";
import { html, useId, useLayoutEffect, useRef, useState } from "../core/preact.js";
import { breakable } from "./item.js";

const KEYS = "1234567890";
export const MOST_KEYS = KEYS.length;
const MOST_SHOWN = 300;

const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").replace(/[_\s]+/g, " ").toLowerCase().trim();

/** The classes with every word of `query`: the exact name first, then by how early the name has it. */
function matching(classes, query) {
  const wanted = folded(query);
  const rank = ({ name }) => {
    const own = folded(name);
    return [name === query.trim(), own === wanted, own.startsWith(wanted), own.includes(wanted), true].indexOf(true);
  };
  const has = (one) => wanted.split(" ").every((word) => folded(`${one.name} ${one.description}`).includes(word));
  return classes.filter(has).sort((a, b) => rank(a) - rank(b));
}

/** In the order first seen, so that a class which appears or is renamed during a sitting moves nobody's keys. */
function useSteadyOrder(items, aliases) {
  const seen = useRef([]).current;
  const places = new Map();
  // A class that another was merged into keeps its own place.
  for (const [place, name] of seen.entries()) {
    if (!Object.hasOwn(aliases, name) || !places.has(aliases[name])) places.set(nameNow(name, aliases), place);
  }
  for (const { name } of items) if (!places.has(name)) places.set(name, seen.push(name) - 1);
  return items.map((one) => ({ ...one, place: places.get(one.name) })).sort((a, b) => a.place - b.place);
}

/** While the search has the keyboard, `searching` is shown in place of `shortcut`. A click leaves the keyboard where it is. */
export const KeyButton = ({ shortcut, searching = shortcut, children, ...rest }) => html`
  <button type="button" aria-keyshortcuts=${shortcut} onMouseDown=${(event) => event.preventDefault()} ...${rest}>
    ${shortcut && html`<kbd aria-hidden="true">${shortcut}</kbd>`}
    ${searching && html`<kbd aria-hidden="true" class="searching">${searching}</kbd>`}
    ${children}
  </button>`;

/**
 * `onVote` gets `{label}` or `{labels}`. It starts afresh, from `initial`, for each `node`. A `suggestion` of null keeps
 * the room for one, so that nothing moves from item to item.
 */
export function ClassPicker({ list, node, initial, suggestion, onVote }) {
  const several = list.multi_label;
  const fresh = () => ({ node, query: "", at: -1, ticked: (several && initial && classesOf(initial)) || [] });
  const [kept, setState] = useState(fresh);
  const state = kept.node === node ? kept : fresh();
  const { query, at, ticked } = state;
  const [added, setAdded] = useState([]);
  const [search, options, id] = [useRef(), useRef(), useId()];

  const unlisted = added.filter((name) => !list.closed && !list.items.some((one) => one.name === name));
  const classes = useSteadyOrder([...list.items, ...unlisted.map((name) => ({ name, description: "" }))], list.aliases);
  const many = classes.length > MOST_KEYS;
  const digitsAreKeys = many && !classes.some(({ name }) => /\d/.test(name));
  const typed = query.trim();
  const isNew = typed && !list.closed && !classes.some(({ name }) => folded(name) === folded(typed));
  const found = typed ? matching(classes, query) : classes;
  const shown = [...found.slice(0, MOST_SHOWN), ...(isNew ? [{ name: typed, isNew }] : [])];

  function vote(names) {
    setState({ ...fresh(), node: null });
    onVote(several ? { labels: names } : { label: names[0] });
  }
  function choose({ name, isNew }) {
    if (isNew) setAdded([...added, name]);
    if (!several) return vote([name]);
    const others = ticked.filter((one) => one !== name);
    setState({ node, query: "", at: -1, ticked: others.length < ticked.length ? others : [...ticked, name] });
  }
  const send = () => ticked.length && vote(ticked);
  const accept = suggestion ? () => vote(classesOf(suggestion)) : undefined;

  useKeys({
    ...Object.fromEntries(classes.filter(({ place }) => KEYS[place]).map((one) => [KEYS[one.place], () => choose(one)])),
    ...(several && { enter: send, n: () => vote([]) }),
    "/": () => search.current?.focus(),
    a: accept,
  });
  useLayoutEffect(() => {
    // For each item, or a name's letters would be taken for shortcuts. On a phone the keyboard would cover the item.
    if ((many || !classes.length) && !matchMedia("(pointer: coarse)").matches) search.current?.focus({ preventScroll: true });
    else search.current?.blur();
  }, [node, many]);
  useLayoutEffect(() => {
    if (at < 0) options.current.scrollTop = 0;
    else options.current.children[at]?.scrollIntoView({ block: "nearest" });
  }, [at, query]);

  function onKeyDown(event) {
    const move = (step) => setState({ ...state, at: Math.max(-1, Math.min(shown.length - 1, at + step)) });
    const enter = () => (shown[at] ? choose(shown[at]) : typed || send());
    const action = {
      ArrowDown: () => move(1),
      ArrowUp: at >= 0 && (() => move(-1)),
      Enter: () => event.repeat || (event.shiftKey && !typed ? accept?.() : enter()),
      Escape: () => (query ? setState({ ...state, query: "", at: -1 }) : event.target.blur()),
    }[event.key];
    if (!action || event.isComposing) return;
    event.preventDefault();
    action();
  }
  // Only a class that exists is chosen by Enter alone, so that a typo makes none.
  const onInput = ({ target: { value } }) => setState({ ...state, query: value, at: value.trim() && matching(classes, value).length ? 0 : -1 });

  const option = (one, place) => html`
    <${KeyButton}
      key=${one.name}
      class="option ${place === at ? "active" : ""}"
      shortcut=${KEYS[one.place]}
      searching=${digitsAreKeys && !typed && KEYS[one.place]}
      title=${many ? one.description : null}
      aria-pressed=${several ? ticked.includes(one.name) : null}
      onClick=${() => choose(one)}
    >
      <span><b dir="auto">${one.isNew ? `New class: ${one.name}` : breakable(one.name)}</b> ${!many && one.description && html`<small>${one.description}</small>`}</span>
    <//>`;
  const searching = list.closed ? "Search the classes" : classes.length ? "Search the classes, or type a new one" : "Type a class";
  const active = shown[at] && [`Enter chooses ${shown[at].name}`, shown[at].description].filter(Boolean).join(": ");
  const idle = many && `Type part of a name to search ${counted(classes.length, "class", "classes")}.`;
  const searchHint = active || (typed ? `No class matches.${isNew ? " To make it a new one for the whole team, press ↓ and Enter." : ""}` : idle);

  return html`
    <div class="picker stack">
      ${(many || !list.closed) && html`
        <div class="field">
          <input ref=${search} type="text" maxlength="200" autocomplete="off" autofocus=${many} aria-label=${searching} placeholder=${many || !classes.length ? searching : `${searching} (press /)`}
            data-keys=${["arrowleft", "arrowright", "pageup", "pagedown", ...(digitsAreKeys ? KEYS : "")].join(" ")} aria-describedby=${id} value=${query} onInput=${onInput} onKeyDown=${onKeyDown} />
          <small id=${id} class=${many || typed ? "hint" : "unseen"} role="status">${searchHint}</small>
        </div>`}
      <div ref=${options} class="options ${many ? "many" : ""}" role="group" aria-label="Classes">${shown.map(option)}</div>
      ${found.length > MOST_SHOWN && html`<small>Search to see the other ${counted(found.length - MOST_SHOWN, "class", "classes")}.</small>`}
      ${(several || suggestion !== undefined) && html`
        <div class="row extras">
          ${several && html`
            <${KeyButton} class="primary" shortcut="Enter" aria-disabled=${!ticked.length} onClick=${send}>
              ${ticked.length ? `Save ${ticked.join(", ")}` : "Save"}
            <//>
            <${KeyButton} shortcut="N" searching="Esc N" onClick=${() => vote([])}>None applies<//>`}
          ${accept && html`
            <${KeyButton} class="suggestion" shortcut="A" searching="⇧ Enter" onClick=${accept}>
              <span>Suggested: <b>${verdict(suggestion)}</b> <span class="muted">${percent(suggestion.confidence)}</span></span>
            <//>`}
        </div>`}
    </div>`;
}
