// Calls to the server.

import { h, toast } from "./dom.js";

/** A failure whose message is meant for the reader. */
export class Refusal extends Error {}

const SILENT = "The server does not answer. Is it still running?";
const refusal = (fault, { status }) => new Refusal(fault?.detail ?? `The server answered with status ${status}.`);

/** The address of a view of this page. */
export const link = (place = {}) => `#${new URLSearchParams(place)}`;

/** A list repeats its parameter, and null leaves it out. */
export function address(path, parameters = {}) {
  const pairs = Object.entries(parameters).flatMap(([name, value]) => [value ?? []].flat().map((v) => [name, v]));
  return `api/${path}?${new URLSearchParams(pairs)}`;
}

/** The server may stop before a reply, or in the middle of one. */
function unanswered() {
  throw new Refusal(SILENT);
}

async function request(url, options) {
  const reply = await fetch(url, options).catch(unanswered);
  if (reply.ok) return reply;
  throw refusal(await reply.json().catch(() => null), reply);
}

const json = async (...call) => (await request(...call)).json().catch(unanswered);

export const get = (path, parameters) => json(address(path, parameters));
export const remove = (path) => json(address(path), { method: "DELETE" });

export function post(path, parameters, content = {}) {
  const headers = { "Content-Type": "application/json" };
  return json(address(path, parameters), { method: "POST", headers, body: JSON.stringify(content) });
}

/** `fetch` cannot tell how much has been sent. */
export async function upload(path, file, parameters, progressed) {
  const { maxBytes } = await get("sources");
  if (file.size > maxBytes) throw new Refusal(`${file.name}: is larger than ${maxBytes >> 20} MB`);
  const body = new FormData();
  body.append("file", file);
  return new Promise((resolve, reject) => {
    const call = Object.assign(new XMLHttpRequest(), { responseType: "json" });
    call.upload.onprogress = ({ loaded, total }) => progressed(loaded / total);
    call.onerror = () => reject(new Refusal(SILENT));
    call.onload = () => (call.status === 200 ? resolve(call.response) : reject(refusal(call.response, call)));
    call.open("POST", address(path, parameters));
    call.send(body);
  });
}

/** A download may take a while, as a large table is ranked in full for it. */
export async function saveFile(url) {
  const slow = setTimeout(() => toast("Preparing the download…"), 400);
  const reply = await request(url).finally(() => clearTimeout(slow));
  const download = decodeURIComponent(reply.headers.get("Content-Disposition").split("''")[1]);
  const href = URL.createObjectURL(await reply.blob().catch(unanswered));
  h("a", { href, download }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
