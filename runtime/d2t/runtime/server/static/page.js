// The tabs, and files that are dropped or pasted anywhere on the page.

import { Complete } from "./complete.js";
import { byId } from "./dom.js";
import { Stitch } from "./stitch.js";

const TASKS = { stitch: Stitch, complete: Complete };
const { tasks } = await (await fetch("healthz")).json();
const started = {};
let current;

function showTab(wanted) {
  const name = tasks.includes(wanted) ? wanted : tasks[0];
  for (const task of Object.keys(TASKS)) {
    const chosen = task === name;
    Object.assign(byId(`${task}-tab`), { hidden: !tasks.includes(task), ariaSelected: chosen, tabIndex: chosen ? 0 : -1 });
    byId(task).hidden = !chosen;
  }
  if (!started[name]) (started[name] = new TASKS[name]()).start();
  current = started[name];
}

for (const [at, task] of tasks.entries()) {
  const tab = byId(`${task}-tab`);
  tab.onclick = () => (location.hash = task);
  tab.onkeydown = ({ key }) => {
    if (key !== "ArrowLeft" && key !== "ArrowRight") return;
    const other = byId(`${tasks[(at + 1) % tasks.length]}-tab`);
    other.focus();
    other.click();
  };
}
addEventListener("hashchange", () => showTab(location.hash.slice(1)));
showTab(location.hash.slice(1));

addEventListener("dragover", (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  document.body.classList.add("dropping");
});
addEventListener("dragleave", () => document.body.classList.remove("dropping"));
addEventListener("drop", (event) => {
  document.body.classList.remove("dropping");
  if (event.dataTransfer.files.length) event.preventDefault();
  for (const file of event.dataTransfer.files) current.open(file);
});
addEventListener("paste", ({ target, clipboardData }) => {
  if (target.closest("input, textarea, dialog")) return;
  // A spreadsheet puts a picture of its cells on the clipboard too, and a file manager a file's name.
  const [text, [file]] = [clipboardData.getData("text/plain"), clipboardData.files];
  if (file && !file.type.startsWith("image/")) current.open(file);
  else if (text.trim()) current.paste(text);
});
