// The controls that name one series.

import { choice, field, fill, html } from "../dom.js";
import { count } from "../numbers.js";

/** Fill `container` with a list of `keys`. If these are fewer than `total`, any other series is typed in. */
export function seriesPicker(container, columns, keys, total, chosen) {
  if (!columns.length) return () => ({});
  const label = (key) => columns.map((name) => key[name]).join(", ");
  const labels = [...keys.map(label), ...(keys.length < total ? ["(another)"] : [])];
  const found = chosen ? labels.indexOf(label(chosen)) : 0;
  const list = choice(labels, found >= 0 ? found : 0);
  const boxes = columns.map((name) => html("input", { value: keys[0][name], autocomplete: "off" }));
  const typed = boxes.map((box, at) => field(columns[at], box));
  const reveal = () => typed.forEach((each) => (each.hidden = list.selectedIndex < keys.length));
  list.addEventListener("input", reveal);
  reveal();
  fill(container, field("Series", list, `${columns.join(", ")}: one of ${count(total)}`), typed);
  return () => keys[list.selectedIndex] ?? Object.fromEntries(columns.map((name, at) => [name, boxes[at].value]));
}
