// The view is in the URL's fragment, as in `#/projects/ID/labels?status=conflict`. Browsers send no fragment to any
// server, so it can carry an invitation too.

import { useLayoutEffect, useState } from "./preact.js";

/** Empty values are left out, and a list is repeated. */
export function withQuery(path, query = {}) {
  const pairs = Object.entries(query).flatMap(([name, value]) => [value].flat().map((one) => [name, one]));
  const given = pairs.filter(([, value]) => ![undefined, null, ""].includes(value));
  return given.length ? `${path}?${new URLSearchParams(given)}` : path;
}

/** A path with its query must fit the server's request line. */
export const LONGEST_QUERY = 7000;

export const link = (path, query) => `#${withQuery(path, query)}`;
export const projectLink = (graphId, view = "", query = {}) => link(`/projects/${graphId}/${view}`, query);
export const go = (href) => location.assign(href);

function current() {
  const [path, search] = location.hash.slice(1).split(/\?(.*)/s);
  return { parts: path.match(/[\w-]+/g) ?? [], query: Object.fromEntries(new URLSearchParams(search)) };
}

export function useRoute() {
  const [route, setRoute] = useState(current);
  useLayoutEffect(() => {
    const follow = () => setRoute(current());
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, []);
  return route;
}
