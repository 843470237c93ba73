// The Stitch tab: records and a template in, texts out.

import { DataCard } from "./data.js";
import { byId, counted, download } from "./dom.js";
import { Editor } from "./editor.js";
import { askForPin } from "./pin.js";
import { Newest, example, post, send } from "./server.js";
import { Texts, isDoubtful } from "./texts.js";

const PAUSE = 60; // milliseconds without a key before the texts are asked for
const EXTENSIONS = { text: "txt", csv: "csv", jsonl: "jsonl" };

export class Stitch {
  #data = new DataCard(byId("records"), "Records", () => this.#schedule());
  #editor = new Editor(() => this.#schedule());
  #texts = new Texts({ onJoin: (...click) => this.#pin(...click), onValue: (...value) => this.#trace(...value) });
  #requests = new Newest();
  #timer = null;
  #shown = { results: [], columns: {} };
  #untouched = null; // a template that the user did not write, which new data may replace with a draft

  async start() {
    byId("seed").oninput = () => this.#schedule();
    byId("reset").onclick = () => this.#showExample();
    byId("draft").onclick = () => this.#try(async () => this.#editor.overtype(await this.#draft()));
    byId("save-template").onclick = () => download("template.toml", new Blob([this.#editor.text]));
    byId("save-texts").onclick = () => this.#try(() => this.#saveTexts());
    const saved = JSON.parse(sessionStorage.getItem("stitch"));
    await this.#showExample();
    if (saved) {
      if (saved.records) this.#data.paste(saved.records, saved.name);
      this.#editor.text = saved.template;
    }
    addEventListener("pagehide", () => {
      const [records, template] = [this.#data.text.value.slice(0, 1_000_000), this.#editor.text];
      const whole = records === this.#data.text.value;
      sessionStorage.setItem("stitch", JSON.stringify({ records: whole && records, name: this.#data.file.name, template }));
    });
  }

  paste(text) {
    this.#data.paste(text);
  }

  async open(file) {
    if (!/\.toml$/i.test(file.name)) return this.#data.open(file);
    this.#editor.overtype(await file.text());
  }

  async #showExample() {
    const [records, template] = await Promise.all([example("furniture.csv"), example("furniture.toml")]);
    this.#data.paste(records, "furniture.csv");
    this.#untouched = template;
    if (this.#editor.text) this.#editor.overtype(template);
    else this.#editor.text = template;
  }

  get #job() {
    const seed = Math.trunc(Math.min(Math.abs(byId("seed").valueAsNumber || 0), Number.MAX_SAFE_INTEGER));
    return { file: this.#data.file, template: this.#editor.text, seed };
  }

  #schedule() {
    this.#requests.drop();
    clearTimeout(this.#timer);
    byId("texts").ariaBusy = true;
    this.#timer = setTimeout(() => this.#preview(), PAUSE);
  }

  #preview() {
    const done = (show) => (outcome) => {
      byId("texts").ariaBusy = false;
      show(outcome);
    };
    const onAnswer = done((answer) => this.#show(answer));
    const onError = done((error) => {
      this.#texts.fade();
      if (error.field === "file") this.#data.refuse(error.message);
      else byId("texts-problem").textContent = error.message;
    });
    this.#requests.post("playground/preview", this.#job, onAnswer, onError);
  }

  #show(answer) {
    const { header, rows, more, notes, problem, line, results } = answer;
    const extent = more ? `first ${rows.length} rows` : counted(rows.length, "row");
    this.#data.show(header, [...rows.entries()], [extent, ...notes].join(" · "));
    byId("texts-problem").textContent = "";
    if (problem && this.#editor.text === this.#untouched) return this.#redraft(answer);
    this.#editor.showProblem(problem, line);
    if (problem) return this.#texts.fade();

    this.#shown = answer;
    this.#texts.show(results);
    const failed = results.filter((result) => result.error).length;
    const doubtful = results.flatMap((result) => result.joins).filter(isDoubtful).length;
    const parts = [
      more ? `first ${results.length}` : counted(results.length - failed, "text"),
      failed && `${failed} failed`,
      doubtful && counted(doubtful, "doubtful join"),
    ];
    byId("tally").textContent = parts.filter(Boolean).join(" · ");
  }

  async #redraft({ problem, line }) {
    const old = this.#editor.text;
    this.#texts.fade();
    await this.#try(async () => {
      const draft = await this.#draft();
      if (this.#editor.text !== old) return;
      if (draft === old) this.#editor.showProblem(problem, line);
      else this.#editor.text = draft;
    });
  }

  async #draft() {
    this.#untouched = (await post("playground/draft", { file: this.#data.file })).template;
    return this.#untouched;
  }

  async #pin(join, piece, before, after) {
    const joins = this.#shown.results.flatMap((result) => result.joins);
    const seen = joins.filter(({ left, right }) => left === join.left && right === join.right).map(({ text }) => text);
    const pin = await askForPin(join, piece, before, after, seen);
    if (!pin) return;
    await this.#try(async () => {
      this.#editor.text = (await post("playground/pin", { template: this.#editor.text, ...pin })).template;
    });
  }

  #trace(row, field) {
    this.#data.light(row === null ? [] : [[row, this.#shown.columns[field]]]);
  }

  async #saveTexts() {
    const format = byId("format").value;
    const response = await send("playground/texts", { ...this.#job, format });
    download(`texts.${EXTENSIONS[format]}`, await response.blob());
  }

  async #try(action) {
    byId("texts-problem").textContent = "";
    await action().catch((error) => (byId("texts-problem").textContent = error.message));
  }
}
