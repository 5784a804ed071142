// Requests to the service, and the same as curl commands.

let key = "";

export function useKey(text) {
  // A header holds bytes, and the server compares them with the key's UTF-8.
  key = String.fromCharCode(...new TextEncoder().encode(text.trim()));
}

export const modelPath = (name, action) => `models/${encodeURIComponent(name)}${action ? `/${action}` : ""}`;

/** The response; or else an Error with the server's own words, and its `code` and `column`. */
export async function send(path, { headers, ...options } = {}) {
  const response = await fetch(path, {
    ...options,
    headers: key ? { ...headers, Authorization: `Bearer ${key}` } : headers,
  }).catch(() => {
    throw new Error("The server cannot be reached.");
  });
  if (response.ok) return response;
  const { detail, code, column } = await response.json().catch(() => ({}));
  throw Object.assign(new Error(detail ?? `The server answered ${response.status}.`), { code, column });
}

export const get = async (path) => (await send(path)).json();

export async function post(path, body) {
  const headers = { "Content-Type": "application/json" };
  return (await send(path, { method: "POST", headers, body: JSON.stringify(body) })).json();
}

/** The key itself is never shown: the command reads it from the environment. */
export function curl(path, body) {
  const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;
  return [
    `curl ${quoted(new URL(path, document.baseURI).href)}`,
    ...(key ? ['-H "Authorization: Bearer $GIVEORTAKE_API_KEY"'] : []),
    "-H 'Content-Type: application/json'",
    `-d ${quoted(JSON.stringify(body))}`,
  ].join(" \\\n  ");
}
