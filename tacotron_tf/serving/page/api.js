// What both served pages need: elements by id, and calls whose failures are told in plain words.

export const $ = (id) => document.getElementById(id);

/** The JSON that `path` answers with. An error has the server's `message`, and its `status`. */
export async function call(path, options) {
  const response = await fetch(path, options).catch(() => {
    throw new Error("The server does not answer. Check that it is running.");
  });
  const body = await response.json().catch(() => null); // A proxy may answer with a page of its own.
  if (response.ok && body) return body;
  const unexplained = `The server gave an unexpected reply (status ${response.status}).`;
  throw Object.assign(new Error(body?.error?.message ?? unexplained), { status: response.status });
}

export function postJson(path, fields, { headers, signal } = {}) {
  headers = { ...headers, "Content-Type": "application/json" };
  return call(path, { method: "POST", headers, body: JSON.stringify(fields), signal });
}

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}
