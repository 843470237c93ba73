// The template's editor: colours, and errors at their line.

import { byId, element, reveal } from "./dom.js";

const TOKEN = /(?<section>^\s*\[[\w.]+\]\s*$)|(?<key>^\s*(?:[\w-]+|"[^"]*")(?=\s*=))|(?<text>"(?:\\.|[^"\\])*"?|'[^']*'?)|(?<comment>#.*)/g;
const SLOT = /(\{[^{}]*\})/;

export class Editor {
  #input = byId("template");
  #colours = byId("template-colours");
  #problem = byId("template-problem");
  #faultyLine = null;

  constructor(onChange) {
    this.#input.oninput = () => {
      this.#paint();
      onChange();
    };
  }

  get text() {
    return this.#input.value;
  }

  set text(text) {
    this.#input.value = text;
    this.#input.oninput();
  }

  /** As if typed, so that Undo brings back what was there. */
  overtype(text) {
    this.#input.focus();
    this.#input.select();
    if (!document.execCommand("insertText", false, text)) this.text = text;
  }

  showProblem(message = "", line = null) {
    this.#faultyLine = line;
    this.#paint();
    this.#input.setAttribute("aria-invalid", Boolean(message));
    const jump = element("button", {}, `Line ${line}`);
    jump.onclick = () => this.#goTo(line);
    this.#problem.replaceChildren(...(line ? [jump] : []), ...(message ? [message] : []));
  }

  #goTo(line) {
    const end = this.text.split("\n", line).join("\n").length;
    this.#input.focus({ preventScroll: true });
    this.#input.setSelectionRange(end, end);
    reveal(this.#input.closest(".scroller"), this.#colours.children[line - 1]);
  }

  #paint() {
    const lines = this.text.split("\n").map((line) => element("div", { class: "line" }, ...coloured(line)));
    lines[this.#faultyLine - 1]?.classList.add("faulty");
    this.#colours.replaceChildren(...lines);
  }
}

function* coloured(line) {
  let end = 0;
  for (const { 0: token, index, groups } of line.matchAll(TOKEN)) {
    yield line.slice(end, index);
    end = index + token.length;
    if (groups.text) {
      yield* token.split(SLOT).map((part, at) => (at % 2 ? element("span", { class: "slot" }, part) : part));
    } else {
      yield element("span", { class: Object.keys(groups).find((name) => groups[name]) }, token);
    }
  }
  yield line.slice(end);
}
