// Calls to the server.

/** A failure whose message is meant for the reader. */
export class Refusal extends Error {}

export const address = (path, parameters = {}) => `api/${path}?${new URLSearchParams(parameters)}`;

export async function request(url, options) {
  const reply = await fetch(url, options).catch(() => {
    throw new Refusal("The server does not answer. Is annotator serve still running?");
  });
  if (reply.ok) return reply;
  const fault = await reply.json().catch(() => ({}));
  throw new Refusal(fault.detail ?? `The server answered with status ${reply.status}.`);
}

const json = async (...call) => (await request(...call)).json();

export const get = (path, parameters) => json(address(path, parameters));
export const remove = (path) => json(address(path), { method: "DELETE" });

export function post(path, parameters, content = {}) {
  const headers = { "Content-Type": "application/json" };
  return json(address(path, parameters), { method: "POST", headers, body: JSON.stringify(content) });
}

export function upload(file) {
  const body = new FormData();
  body.append("file", file);
  return json(address("sources"), { method: "POST", body });
}
