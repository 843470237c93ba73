// Strings become text nodes here and nowhere become markup, so data cannot run.

export const byId = (id) => document.getElementById(id);

export function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

export function download(name, blob) {
  const url = URL.createObjectURL(blob);
  element("a", { href: url, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(url), 60_000);
}

/** Scroll `pane` alone, not the page, just enough to show `target`. */
export function reveal(pane, target) {
  const margin = 36; // clears a sticky header
  const [outer, inner] = [pane.getBoundingClientRect(), target.getBoundingClientRect()];
  pane.scrollTop += Math.min(inner.top - outer.top - margin, Math.max(0, inner.bottom - outer.bottom));
  pane.scrollLeft += Math.min(inner.left - outer.left, Math.max(0, inner.right - outer.right));
}

/** The server's offsets count code points, and JavaScript's do not. */
export function slicer(text) {
  const points = Array.from(text);
  return (start, end) => points.slice(start, end).join("");
}

export const counted = (count, noun) => `${count.toLocaleString("en-GB")} ${noun}${count === 1 ? "" : "s"}`;

/** Resolves with the value of the button that closed the dialog, or "". */
export function ask(dialog) {
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue), { once: true }));
}
