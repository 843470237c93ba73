// The card that takes a file, by paste, drop or choice, and shows its rows. The server does all the reading.

import { byId, element, reveal } from "./dom.js";

const PASTED = "pasted data";
const LONGEST_EDITABLE = 500_000; // bytes
const LARGEST_FILE = 100_000_000; // bytes; far past the server's limit, but it would stall the page first

export class DataCard {
  file = null; // as the server takes it

  constructor(card, heading, onChange) {
    card.append(byId("data-card").content.cloneNode(true));
    const part = (selector) => card.querySelector(selector);
    Object.assign(this, { onChange, text: part("textarea"), table: part("table"), pane: part(".scroller") });
    Object.assign(this, { summary: part(".aside"), problem: part(".problem") });
    part("h2").textContent = heading;

    const [chooser, toggle] = [part("input"), part(".edit")];
    part(".open").onclick = () => chooser.click();
    chooser.onchange = () => chooser.files[0] && this.open(chooser.files[0]).then(() => (chooser.value = ""));
    toggle.onclick = () => {
      this.text.hidden = !this.text.hidden;
      toggle.setAttribute("aria-pressed", !this.text.hidden);
      this.text.focus();
      this.text.select();
    };
    this.text.oninput = () => this.#take(PASTED, new TextEncoder().encode(this.text.value));
  }

  paste(text, name = PASTED) {
    this.text.value = text;
    this.#take(name, new TextEncoder().encode(text));
  }

  async open(file) {
    if (file.size > LARGEST_FILE) return this.complain(`${file.name} is too large for the page. Use the command line.`);
    try {
      const bytes = new Uint8Array(await file.arrayBuffer());
      const text = bytes.length <= LONGEST_EDITABLE ? new TextDecoder().decode(bytes) : "";
      this.text.value = /[\0\ufffd]/.test(text) ? "" : text;
      this.#take(file.name, bytes);
    } catch {
      this.complain(`${file.name} cannot be read. Give a file, not a folder.`);
    }
  }

  /** `rows` are pairs of a row's number, from 0, and its cells. */
  show(header, rows, summary) {
    const names = ["#", ...header].map((name) => element("th", { scope: "col" }, name));
    const lines = rows.map(([row, cells]) =>
      element(
        "tr",
        { "data-row": row },
        element("th", { scope: "row" }, row + 1),
        ...header.map((_, column) => element("td", {}, cells[column] ?? "")),
      ),
    );
    this.table.replaceChildren(element("thead", {}, element("tr", {}, ...names)), element("tbody", {}, ...lines));
    this.summary.textContent = this.summary.title = `${this.file.name} · ${summary}`;
    this.complain("");
  }

  /** Light these cells alone. Each is [row, column, colour]. */
  light(cells) {
    for (const cell of this.table.querySelectorAll(".lit")) cell.classList.remove("lit");
    const lines = new Map([...(this.table.tBodies[0]?.rows ?? [])].map((line) => [Number(line.dataset.row), line]));
    const lit = cells.flatMap(([row, column, colour = 0]) => {
      const cell = lines.get(row)?.cells[column + 1];
      cell?.classList.add("lit");
      cell?.setAttribute("data-colour", colour);
      return cell ?? [];
    });
    if (lit.length) reveal(this.pane, lit[0]);
  }

  complain(message) {
    this.problem.textContent = message;
  }

  refuse(message) {
    this.table.replaceChildren();
    this.summary.textContent = this.file.name;
    this.complain(message);
  }

  #take(name, bytes) {
    let binary = "";
    for (let at = 0; at < bytes.length; at += 8192) binary += String.fromCharCode(...bytes.subarray(at, at + 8192));
    this.file = { name, content: btoa(binary) };
    this.onChange();
  }
}
