// Calls to the server.

/** A failure whose message is meant for the reader. */
export class Refusal extends Error {}

const SILENT = "The server does not answer. Is annotator serve still running?";
const refusal = (fault, { status }) => new Refusal(fault?.detail ?? `The server answered with status ${status}.`);

/** The address of a view of this page. */
export const link = (place = {}) => `#${new URLSearchParams(place)}`;

/** A list repeats its parameter, and null leaves it out. */
export function address(path, parameters = {}) {
  const pairs = Object.entries(parameters).flatMap(([name, value]) => [value ?? []].flat().map((v) => [name, v]));
  return `api/${path}?${new URLSearchParams(pairs)}`;
}

export async function request(url, options) {
  const reply = await fetch(url, options).catch(() => {
    throw new Refusal(SILENT);
  });
  if (reply.ok) return reply;
  throw refusal(await reply.json().catch(() => null), reply);
}

const json = async (...call) => (await request(...call)).json();

export const get = (path, parameters) => json(address(path, parameters));
export const remove = (path) => json(address(path), { method: "DELETE" });

export function post(path, parameters, content = {}) {
  const headers = { "Content-Type": "application/json" };
  return json(address(path, parameters), { method: "POST", headers, body: JSON.stringify(content) });
}

/** `fetch` cannot tell how much has been sent. */
export function upload(file, reading, progressed) {
  const body = new FormData();
  body.append("file", file);
  return new Promise((resolve, reject) => {
    const call = Object.assign(new XMLHttpRequest(), { responseType: "json" });
    call.upload.onprogress = ({ loaded, total }) => progressed(loaded / total);
    call.onerror = () => reject(new Refusal(SILENT));
    call.onload = () => (call.status === 200 ? resolve(call.response) : reject(refusal(call.response, call)));
    call.open("POST", address("sources", reading));
    call.send(body);
  });
}
