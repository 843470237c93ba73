// The Complete tab: a table beside an editor that suggests the rest of the sentence.

import { explain } from "./citations.js";
import { DataCard } from "./data.js";
import { byId, counted, element, slicer } from "./dom.js";
import { Newest, example } from "./server.js";

const SHOWN_ROWS = 200; // and as many cited ones beyond them
const COLOURS = 3;
const EXAMPLE = "bakeries.csv";
const STARTERS = [
  "The shop with the highest revenue is",
  "The Whitby shop is managed by",
  "In total, the shops in the North sold",
  "The average number of staff is",
];

export class Complete {
  #data = new DataCard(byId("table"), "Table", () => this.#read());
  #input = byId("prefix");
  #readings = new Newest();
  #suggestions = new Newest();
  #table = null;
  #offered = "";
  #farRows = null; // the cited rows that are shown beyond the first ones

  async start() {
    this.#input.value = STARTERS[0];
    this.#input.oninput = byId("title").oninput = () => this.#suggest();
    this.#input.onkeydown = (event) => this.#press(event);
    byId("accept").onclick = () => this.#accept();
    this.#data.paste(await example(EXAMPLE), EXAMPLE);
  }

  paste(text) {
    this.#data.paste(text);
  }

  open(file) {
    return this.#data.open(file);
  }

  #read() {
    const { file } = this.#data;
    const starters = file.name === EXAMPLE ? STARTERS : [];
    byId("starters").replaceChildren(...starters.map((text) => this.#starter(text)));
    const use = (table) => {
      if (table && table.title !== this.#table?.title) byId("title").value = table.title;
      this.#table = table;
      this.#farRows = null;
      this.#cite(null);
      this.#suggest();
    };
    this.#readings.post("playground/table", { file }, use, (error) => {
      this.#data.refuse(error.message);
      use(null);
    });
  }

  #starter(text) {
    const button = element("button", {}, text);
    button.onclick = () => {
      const finished = this.#input.value.match(/^.*[.!?](?=\s|$)/s)?.[0];
      this.#type(finished ? ` ${text}` : text, finished?.length ?? 0);
    };
    return button;
  }

  #suggest() {
    const prefix = this.#input.value;
    this.#dismiss();
    byId("typed").textContent = prefix;
    if (!this.#table) return;
    byId("evidence").ariaBusy = true;
    const body = { table: { ...this.#table, title: byId("title").value }, prefix };
    const finish = (completion, problem = "") => {
      byId("evidence").ariaBusy = false;
      byId("writing-problem").textContent = problem;
      this.#offer(completion);
    };
    this.#suggestions.post("v1/complete", body, ({ results }) => finish(results[0]), ({ message }) => finish(null, message));
  }

  #offer(completion) {
    if (!completion?.text) {
      // What was just accepted keeps its sources in sight until the next sentence has its own.
      if (!/[.!?]\s*$/.test(this.#input.value)) this.#cite(null);
      return;
    }
    const { text, citations, confidence } = completion;
    const slice = slicer(text);
    const pieces = citations.flatMap(({ start, end }, at) => [
      slice(citations[at - 1]?.end ?? 0, start),
      element("span", { class: "cited", "data-colour": at % COLOURS }, slice(start, end)),
    ]);
    this.#offered = text;
    byId("ghost").replaceChildren(...pieces, slice(citations.at(-1)?.end ?? 0));
    byId("accept").disabled = false;
    byId("announcement").textContent = `Suggestion: ${text}`;
    this.#cite(completion);
    byId("verdict").textContent = `The model is ${Math.round(100 * confidence)}% sure.`;
  }

  #cite(completion) {
    const [citations, slice] = [completion?.citations ?? [], slicer(completion?.text ?? "")];
    const sources = citations.map((citation, at) =>
      element(
        "li",
        { "data-colour": at % COLOURS },
        element("span", { class: "operation" }, citation.op),
        element("q", {}, (citation.typed ?? "") + slice(citation.start, citation.end)),
        element("span", { class: "aside" }, explain(citation, this.#table.header)),
      ),
    );
    byId("sources").replaceChildren(...sources);
    byId("verdict").textContent = "No suggestion. It stays silent unless the table bears one out.";
    if (!this.#table) return;
    const cells = citations.flatMap(({ cells }, at) => cells.map((cell) => [...cell, at % COLOURS]));
    this.#showRows([...new Set(cells.map(([row]) => row))].filter((row) => row >= SHOWN_ROWS).slice(0, SHOWN_ROWS));
    this.#data.light(cells);
  }

  #showRows(far) {
    if (String(far) === this.#farRows) return;
    this.#farRows = String(far);
    const { header, rows } = this.#table;
    const shown = [...rows.slice(0, SHOWN_ROWS).keys(), ...far.sort((a, b) => a - b)].map((row) => [row, rows[row]]);
    const cut = rows.length > SHOWN_ROWS ? `, showing the first ${SHOWN_ROWS} and those cited` : "";
    this.#data.show(header, shown, counted(rows.length, "row") + cut);
  }

  #press(event) {
    if (!this.#offered || event.isComposing) return;
    const atEnd = this.#input.selectionStart === this.#input.value.length;
    if (event.key === "Escape") {
      this.#dismiss();
      this.#cite(null);
    } else if (event.key === "Tab" && atEnd && !event.shiftKey) {
      event.preventDefault();
      this.#accept();
    }
  }

  #accept() {
    this.#type(this.#offered, this.#input.value.length);
  }

  /** Replace the text from `start` on, as if typed, so that Undo works. */
  #type(text, start) {
    this.#input.focus();
    this.#input.setSelectionRange(start, this.#input.value.length);
    if (document.execCommand("insertText", false, text)) return;
    this.#input.setRangeText(text, start, this.#input.value.length, "end");
    this.#suggest();
  }

  #dismiss() {
    this.#suggestions.drop();
    this.#offered = "";
    byId("ghost").replaceChildren();
    byId("accept").disabled = true;
  }
}
