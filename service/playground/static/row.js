// Controls for one row, made from the columns of a schema.

import { choice, field, html } from "./dom.js";

const FILTERED_FROM = 13;
const PLAIN_NUMBER = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d{1,2})?$/i;

/** The values that a column is chosen from, as [value, label]; or undefined if it is typed in. */
export function options(column) {
  if (column.type === "boolean") return [[true, "yes"], [false, "no"]];
  return column.categories?.map((label) => [label, label]);
}

function control(column, example, id) {
  const listed = options(column);
  if (listed && !(column.levels > listed.length)) {
    const chosen = listed.findIndex(([value]) => value == example);
    const element = choice([...listed.map(([, label]) => label), "(missing)"], chosen);
    return { element, read: () => listed[element.selectedIndex]?.[0] ?? null };
  }
  const element = html("input", { value: example, autocomplete: "off", spellcheck: "false", placeholder: "(missing)" });
  // Anything but a plain number goes as it was typed, for the server to read or to explain.
  const read = (text = element.value.trim()) =>
    column.type === "number" && PLAIN_NUMBER.test(text) ? Number(text) : text || null;
  if (listed) {
    element.setAttribute("list", id);
    const list = html("datalist", { id }, listed.map(([value]) => html("option", { value })));
    return { element, read, list, hint: `one of ${column.levels.toLocaleString("en")}` };
  }
  // A whole number under 10,000 may be a year, which takes no comma.
  const digits = (end) => ({ maximumSignificantDigits: Number.isInteger(end) ? 15 : 5, useGrouping: Math.abs(end) >= 1e4 });
  const show = (end) => (typeof end === "string" ? end : end.toLocaleString("en", digits(end)));
  return { element, read, hint: `${show(column.min)} to ${show(column.max)} ${column.unit ?? ""}`.trim() };
}

/** Labelled controls, a way to read them as a row, and a way to mark the column that was refused. */
export function rowFields(columns, example) {
  const controls = columns.map((column, at) => control(column, example[column.name], `categories-${at}`));
  return {
    fields: controls.map(({ element, hint, list }, at) => field(columns[at].name, element, hint, list)),
    read: () => Object.fromEntries(columns.map((column, at) => [column.name, controls[at].read()])),
    blame: (name) => controls.forEach(({ element }, at) => (element.ariaInvalid = String(columns[at].name === name))),
  };
}

/** Fill `form` with a table model's row. A wide one gets a box to find a column by. */
export function rowForm(form, columns, example) {
  const row = rowFields(columns, example);
  const filter = html("input", { type: "search", placeholder: `Find among ${columns.length} columns`, "aria-label": "Find a column" });
  filter.addEventListener("input", (event) => {
    event.stopPropagation();
    const sought = filter.value.toLowerCase();
    row.fields.forEach((each, at) => (each.hidden = !columns[at].name.toLowerCase().includes(sought)));
  });
  const many = columns.length >= FILTERED_FROM;
  const list = html("div", { class: many ? "fields many" : "fields" }, row.fields);
  form.replaceChildren(html("h2", {}, "The row"), ...(many ? [filter] : []), list);
  return row;
}
