// Requests to the service, and the same as curl commands.
//
// A request is {action, options, file}. Its options go in a JSON body, or in the query string beside a file.

let key = "";

export function useKey(text) {
  // A header holds bytes, and the server compares them with the key's UTF-8.
  key = String.fromCharCode(...new TextEncoder().encode(text.trim()));
}

export const modelPath = (name, action) => `models/${encodeURIComponent(name)}${action ? `/${action}` : ""}`;

/** The response; or else an Error with the server's own words, and its `code` and `column`. */
async function send(path, { headers, ...options }) {
  const authorization = key ? { Authorization: `Bearer ${key}` } : {};
  const response = await fetch(path, { ...options, headers: { ...headers, ...authorization } }).catch(() => {
    throw new Error("The server cannot be reached.");
  });
  if (response.ok) return response;
  const { detail, code, column } = await response.json().catch(() => ({}));
  throw Object.assign(new Error(detail ?? `The server answered ${response.status}.`), { code, column });
}

export const get = async (path, signal) => (await send(path, { signal })).json();

function address(model, { action, options, file }, more = {}) {
  const text = (value) => (typeof value === "object" ? JSON.stringify(value) : value);
  const pairs = Object.entries({ ...(file ? options : {}), ...more }).map(([name, value]) => [name, text(value)]);
  return modelPath(model.name, action) + (pairs.length ? `?${new URLSearchParams(pairs)}` : "");
}

/** Only the bundle that `model` describes answers. Once the server has replaced it, the code is "model_changed".
 * A forecast here is a what-if, so a store must not take it for the one that was issued. */
export function post(model, request, signal, accept = "application/json") {
  const headers = { "Content-Type": request.file ? "text/csv" : "application/json", Accept: accept };
  const body = request.file ?? JSON.stringify(request.options);
  const unrecorded = request.action === "forecast" ? { record: false } : {};
  return send(address(model, request, { model_id: model.id, ...unrecorded }), { method: "POST", headers, body, signal });
}

export const ask = async (model, request, signal) => (await post(model, request, signal)).json();

export const withOptions = (request, options) => ({ ...request, options: { ...request.options, ...options } });

/** The key itself is never shown: the command reads it from the environment. */
export function curl(model, request) {
  const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;
  const body = request.file
    ? ["-H 'Content-Type: text/csv'", `--data-binary ${quoted(`@${request.file.name}`)}`]
    : ["-H 'Content-Type: application/json'", `-d ${quoted(JSON.stringify(request.options))}`];
  return [
    `curl ${quoted(new URL(address(model, request), document.baseURI).href)}`,
    ...(key ? ['-H "Authorization: Bearer $GIVEORTAKE_API_KEY"'] : []),
    ...body,
  ].join(" \\\n  ");
}

/** A function that cancels the requests of its previous call, and gives the signal for the next ones. */
export function latestOnly() {
  let controller;
  return () => {
    controller?.abort();
    controller = new AbortController();
    return controller.signal;
  };
}
