// How components read from the service and act on it. They keep no copy of what it knows.

import { createContext, useContext, useLayoutEffect, useRef, useState } from "./preact.js";
import { withQuery } from "./route.js";

const RETRY_MS = 2000;

/** `{api, outbox, drafts, links, me}` of whoever is signed in. */
export const Session = createContext();
export const useSession = () => useContext(Session);

/**
 * The answer of `ask(signal)`, as `{data, latest, error, reload}`. `inputs` are all that the answer depends on, and only
 * `latest` may be one to earlier inputs. A passing failure is tried again. `every` is the milliseconds after which to ask
 * again, or a function of the data that gives them.
 */
export function useAnswer(ask, inputs, every = 0) {
  const [round, setRound] = useState(0);
  const [state, setState] = useState({ inputs });
  const isCurrent = (known) => known.inputs.every((input, at) => input === inputs[at]);

  useLayoutEffect(() => {
    const leaving = new AbortController();
    const { signal } = leaving;
    let timer;
    async function attempt() {
      let pause;
      try {
        const data = await ask(signal);
        if (signal.aborted) return;
        setState({ inputs, data });
        pause = typeof every === "function" ? every(data) : every;
      } catch (error) {
        if (signal.aborted) return;
        setState((known) => ({ inputs, error, data: error.passing && isCurrent(known) ? known.data : undefined }));
        pause = error.passing && RETRY_MS;
      }
      if (pause) timer = setTimeout(whenVisible, pause);
    }
    function whenVisible() {
      if (document.hidden) document.addEventListener("visibilitychange", attempt, { once: true, signal });
      else attempt();
    }
    attempt();
    return () => {
      leaving.abort();
      clearTimeout(timer);
    };
  }, [...inputs, round]);

  const { data, error } = isCurrent(state) ? state : {};
  return { data, latest: state.data, error, reload: () => setRound((count) => count + 1) };
}

/** As `useAnswer`, and asked again after any action in this tab and on coming back to it, so that no view goes stale. */
export function useLive(...given) {
  const { api } = useSession();
  const answer = useAnswer(...given);
  useLayoutEffect(() => {
    const leaving = new AbortController();
    api.addEventListener("acted", answer.reload, leaving);
    addEventListener("focus", answer.reload, leaving);
    return () => leaving.abort();
  }, []);
  return answer;
}

const getting = (use) => (path, query, every) => {
  const { api } = useSession();
  const url = withQuery(path, query);
  return use((signal) => api.get(url, { signal }), [url], every);
};
export const useGet = getting(useLive);
/** For what no action changes. */
export const useConstant = getting(useAnswer);

/** Something that a person starts, as `{run, reset, busy, error, result}`. `then` is skipped if they have left the view. */
export function useAction(act, then) {
  const { api } = useSession();
  const [state, setState] = useState({});
  const shown = useRef(true);
  useLayoutEffect(() => () => (shown.current = false), []);

  async function run(...given) {
    setState({ busy: true });
    try {
      const result = await act(...given);
      setState({ result });
      if (shown.current) then?.(result);
    } catch (error) {
      setState(error.name === "AbortError" ? {} : { error });
    }
    api.tell("acted");
  }
  return { ...state, run, reset: () => setState((now) => (now.busy ? now : {})) };
}
