// Keyboard shortcuts, and clicks that were not meant.

import { createContext, useContext, useLayoutEffect, useRef } from "./preact.js";

const [DOUBLE_TAP_MS, DOUBLE_TAP_PIXELS] = [350, 24];

/** While a dialog is open, only the keys of what is in it count. */
export const InDialog = createContext(false);

/** `actions` has a function for each key, by its name in lower case. An empty field lets its `data-keys` through. */
export function useKeys(actions) {
  const [latest, inDialog] = [useRef(), useContext(InDialog)];
  latest.current = actions;
  useLayoutEffect(() => {
    function press(event) {
      const { target } = event;
      // On some keyboards the digits need Shift, so they go by their place too.
      const digit = !event.shiftKey && /^Digit(\d)$/.exec(event.code)?.[1];
      const key = [event.key?.toLowerCase(), digit].find((one) => Object.hasOwn(latest.current, one));
      // A key that is held down must not label a row of items.
      if (event.repeat || event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
      if (inDialog !== Boolean(document.querySelector("dialog[open]"))) return;
      if (target.matches("input, select, textarea") && (target.value || !target.dataset.keys?.split(" ").includes(key))) return;
      const isControl = target.matches("a, button, summary");
      if (!latest.current[key] || (key === "enter" && isControl)) return;
      event.preventDefault();
      if (isControl) target.blur(); // Or the Enter that follows would press it.
      latest.current[key]();
    }
    addEventListener("keydown", press);
    return () => removeEventListener("keydown", press);
  }, []);
}

/** The second click of a double one would land on whatever has taken the first one's place, unseen. */
export function ignoreDoubleClicks() {
  let [last, isTouch] = [null, false];
  addEventListener("pointerdown", ({ pointerType }) => (isTouch = pointerType === "touch"), true);
  function click(event) {
    if (!event.detail || !event.target.closest("button:not([data-repeats])")) return;
    const isNear = last && Math.hypot(event.clientX - last.clientX, event.clientY - last.clientY) < DOUBLE_TAP_PIXELS;
    if (isTouch ? isNear && event.timeStamp - last.timeStamp < DOUBLE_TAP_MS : event.detail > 1) {
      event.preventDefault();
      event.stopPropagation();
    } else last = event;
  }
  addEventListener("click", click, true);
}
