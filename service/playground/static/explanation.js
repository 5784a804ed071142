// The card that says why an answer is what it is.

import { ask, withOptions } from "./api.js";
import { $, fill, hint, html } from "./dom.js";

/** The explained answer. A model that cannot explain itself still answers, so a failure comes back as {refusal}. */
export const askWhy = (model, request, signal) =>
  ask(model, withOptions(request, { explain: true }), signal).catch((error) => ({ refusal: error.message }));

/** The values of a flat row's columns that start with `prefix`, as {name, value}. */
export const sharesIn = (row, prefix) =>
  Object.entries(row)
    .filter(([name]) => name.startsWith(prefix))
    .map(([name, value]) => ({ name: name.slice(prefix.length), value }));

/** `parts` are [title, chart]. */
export function showWhy(parts, note) {
  const part = ([title, chart]) => html("div", {}, html("h2", {}, title), chart);
  fill($("why"), html("div", { class: "pair" }, parts.map(part)), hint(note));
}

export const showNoWhy = (reason) => fill($("why"), html("h2", {}, "Why this number?"), hint(reason));
