// The list of texts, with the source of every character.

import { byId, element, slicer } from "./dom.js";

const DOUBTFUL_BELOW = 0.35; // Several wordings are often right, so even a good join may be below a half.

export const isDoubtful = (join) => !join.pinned && join.confidence < DOUBTFUL_BELOW;
export const origin = (join) =>
  join.pinned ? "Settled by the template" : `The model is ${Math.round(100 * join.confidence)}% sure`;

export class Texts {
  #list = byId("texts");
  #current = { row: 0, gap: 0 }; // All the joins are one stop for Tab, and the arrows move among them.

  constructor({ onJoin, onValue }) {
    Object.assign(this, { onJoin, onValue });
    this.#list.onkeydown = (event) => this.#move(event);
  }

  show(results) {
    const hadFocus = this.#list.contains(document.activeElement);
    this.#list.replaceChildren(...results.map((result, row) => this.#item(result, row)));
    this.#list.classList.remove("stale");
    const stop = this.#join(this.#current) ?? this.#list.querySelector("[role=button]");
    stop?.setAttribute("tabindex", 0);
    if (hadFocus) stop?.focus({ preventScroll: true });
  }

  /** The texts stay in sight while the template is broken, but are marked as out of date. */
  fade() {
    this.#list.classList.add("stale");
  }

  #item(result, row) {
    if (result.error) return element("li", { class: "failed" }, result.error);
    const slice = slicer(result.text);
    const pieces = result.spans.flatMap(({ start, end, kind, field }) => {
      const text = slice(start, end);
      const join = kind === "join" && result.joins.find((join) => join.start <= start && end <= join.end);
      if (join) {
        const [before, words, after] = text.trim() ? text.match(/^(\s*)(.*?)(\s*)$/s).slice(1) : ["", text, ""];
        const button = element("span", { class: text.trim() ? "join" : "join space" }, words);
        this.#makeButton(button, row, () => this.onJoin(join, button, slice(0, start), slice(end)), join);
        return [before, button, after];
      }
      const piece = element("span", { class: kind }, text);
      if (field) {
        piece.title = field;
        piece.onpointerenter = () => this.onValue(row, field);
        piece.onpointerleave = () => this.onValue(null);
      }
      return piece;
    });
    return element("li", {}, ...pieces);
  }

  #makeButton(piece, row, press, join) {
    const title = `${join.left} > ${join.right}. ${origin(join)}.`;
    Object.assign(piece, { role: "button", tabIndex: -1, title, onclick: press });
    piece.ariaLabel = `Join “${piece.textContent.trim() || "space"}”, ${title}`;
    piece.classList.toggle("pinned", join.pinned);
    piece.classList.toggle("doubtful", isDoubtful(join));
    piece.onfocus = () => {
      this.#list.querySelector("[tabindex='0']")?.setAttribute("tabindex", -1);
      piece.tabIndex = 0;
      this.#current = { row, gap: this.#joinsIn(row).indexOf(piece) };
    };
  }

  #joinsIn(row) {
    return [...(this.#list.children[row]?.querySelectorAll("[role=button]") ?? [])];
  }

  #join({ row, gap }) {
    const joins = this.#joinsIn(row);
    return joins[gap] ?? joins.at(-1);
  }

  #move(event) {
    const all = [...this.#list.querySelectorAll("[role=button]")];
    const [at, { row, gap }] = [all.indexOf(event.target), this.#current];
    const inRowOf = (join) => join && this.#join({ row: [...this.#list.children].indexOf(join.parentNode), gap });
    const own = this.#joinsIn(row).length;
    const action = {
      ArrowRight: () => all[at + 1]?.focus(),
      ArrowLeft: () => all[at - 1]?.focus(),
      ArrowDown: () => inRowOf(all[at - gap + own])?.focus(),
      ArrowUp: () => inRowOf(all[at - gap - 1])?.focus(),
      Enter: () => event.target.click(),
      " ": () => event.target.click(),
    }[event.key];
    if (at < 0 || !action) return;
    event.preventDefault();
    action();
  }
}
