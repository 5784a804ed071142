// The form for a table model's row.

import { control } from "../controls.js";
import { field, fill, html } from "../dom.js";

const FILTERED_FROM = 13;

/** Fill `form` with a control for each column. A wide row gets a box to find a column by. */
export function rowForm(form, columns, values) {
  const controls = columns.map(control);
  controls.forEach((each, at) => each.write(values[columns[at].name]));
  const fields = controls.map(({ element, hint }, at) => field(columns[at].name, element, hint));
  const filter = html("input", { type: "search", placeholder: `Find among ${columns.length} columns`, "aria-label": "Find a column" });
  filter.addEventListener("input", (event) => {
    event.stopPropagation();
    const sought = filter.value.toLowerCase();
    fields.forEach((each, at) => (each.hidden = !columns[at].name.toLowerCase().includes(sought)));
  });
  const many = columns.length >= FILTERED_FROM;
  fill(form, html("h2", {}, "The row"), many && filter, html("div", { class: many ? "fields many" : "fields" }, fields));
  return {
    read: () => Object.fromEntries(columns.map((column, at) => [column.name, controls[at].read()])),
    markRefused: (name) => controls.forEach(({ element }, at) => (element.ariaInvalid = String(columns[at].name === name))),
  };
}
