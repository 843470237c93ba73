// Requests to the server.

import { ask, byId } from "./dom.js";

let asking = null;

export const example = async (name) => (await fetch(`static/${name}`)).text();

/** Rejects with an Error that has the server's message, and its `field` if it named one. */
export async function send(path, body, signal) {
  const key = sessionStorage.getItem("key");
  const headers = { "Content-Type": "application/json", ...(key && { Authorization: `Bearer ${key}` }) };
  const response = await fetch(path, { method: "POST", headers, body: JSON.stringify(body), signal }).catch(() => {
    throw new Error("The server does not answer. Is d2t-serve http still running?");
  });
  if (response.ok) return response;
  if (response.status === 401 && (await (asking ??= askForKey()))) return send(path, body, signal);
  const { error, field } = await response.json().catch(() => ({ error: `The server failed (${response.status}).` }));
  throw Object.assign(new Error(field ? error.slice(field.length + 2) : error), { field });
}

export const post = async (path, body, signal) => (await send(path, body, signal)).json();

/** A line of requests in which only the newest matters. The one before is dropped, here and on the server. */
export class Newest {
  #controller = new AbortController();

  drop() {
    this.#controller.abort();
    this.#controller = new AbortController();
  }

  async post(path, body, onAnswer, onError) {
    this.drop();
    const { signal } = this.#controller;
    const show = await post(path, body, signal).then(
      (answer) => () => onAnswer(answer),
      (error) => () => onError(error),
    );
    if (!signal.aborted) show();
  }
}

async function askForKey() {
  const [dialog, input] = [byId("key"), byId("key").querySelector("input")];
  input.value = "";
  const given = await ask(dialog);
  if (given) sessionStorage.setItem("key", input.value.trim());
  asking = null;
  return given;
}
