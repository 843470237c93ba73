// The dialog in which a join gets other wording.

import { ask, byId, element } from "./dom.js";
import { origin } from "./texts.js";

const COMMON = [",", "and", "with", "with a", "is a", ". It is", ". It has"];
const CONTEXT = 28; // characters on each side

/** Resolves with the pin, whose wording is null to unpin, or with nothing. `seen` are this gap's other wordings. */
export async function askForPin(join, piece, before, after, seen) {
  const [dialog, input, afterAny] = [byId("pin"), byId("wording"), byId("after-any")];
  byId("pin-heading").textContent = `Between ${join.left} and ${join.right}`;
  byId("pin-origin").textContent = `${origin(join)}. A pin settles this join in every text.`;
  byId("after-any-label").textContent = `Before ${join.right}, whichever unit comes first`;
  byId("unpin").hidden = !join.pinned;
  afterAny.checked = false;

  const lead = before.length > CONTEXT ? before.slice(-CONTEXT).replace(/^\S*\s/, "… ") : before;
  const tail = after.length > CONTEXT ? after.slice(0, CONTEXT).replace(/\s\S*$/, " …") : after;
  input.oninput = () => {
    byId("pin-context").replaceChildren(lead, element("span", { class: "join" }, spaced(input.value)), tail);
  };
  const choose = (wording) => {
    input.value = wording;
    input.oninput();
    input.focus();
    input.select();
  };
  const offers = [...new Set([...seen.map((wording) => wording.trim()), ...COMMON])].filter(Boolean).slice(0, 10);
  byId("wordings").replaceChildren(
    ...offers.map((wording) =>
      Object.assign(element("button", { type: "button" }, wording), { onclick: () => choose(wording) }),
    ),
  );

  piece.classList.add("chosen");
  const closed = ask(dialog);
  choose(join.text.trim());
  place(dialog, piece.getBoundingClientRect());
  const action = await closed;
  piece.classList.remove("chosen");
  const wording = action === "pin" ? spaced(input.value) : null;
  return action && { left: join.left, right: join.right, wording, after_any: afterAny.checked };
}

/** With the spaces that a reader of the template expects to see. The server settles them in any case. */
function spaced(typed) {
  const words = typed.trim();
  if (/^[-–/]$/.test(words)) return words;
  return /^$|^[,.;:!?)\]]|^['’]s/.test(words) ? `${words} ` : ` ${words} `;
}

function place(dialog, anchor) {
  const margin = 12;
  const within = (wanted, size, room) => `${Math.max(margin, Math.min(wanted, room - size - margin))}px`;
  const { width, height } = dialog.getBoundingClientRect();
  const fitsBelow = anchor.bottom + height + 2 * margin < innerHeight;
  dialog.style.left = within(anchor.left - 60, width, innerWidth);
  dialog.style.top = within(fitsBelow ? anchor.bottom + margin : anchor.top - height - margin, height, innerHeight);
}
