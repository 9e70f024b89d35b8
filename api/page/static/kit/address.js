/** Where the reader is: `#/path?query`. Filters live there, so that reloading and links keep them. */

export function currentAddress() {
  const [, path, query = ""] = location.hash.match(/^#?([^?]*)(?:\?(.*))?$/);
  return { path: path || "/", query: Object.fromEntries(new URLSearchParams(query)) };
}

/** Empty values are left out, and a list repeats its name. */
export function withQuery(path, query) {
  const pairs = Object.entries(query).flatMap(([name, values]) => [values].flat().map((value) => [name, value]));
  const text = new URLSearchParams(pairs.filter(([, value]) => value)).toString();
  return text ? `${path}?${text}` : path;
}

/** Records a change that the screen has shown already. It adds no step for Back. */
export function replaceQuery(query) {
  history.replaceState(null, "", withQuery(`#${currentAddress().path}`, query));
}
