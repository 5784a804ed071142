// A form for one row, made from a table model's schema.

import { choice, field, html } from "./dom.js";

const FILTERED_FROM = 13;
const PLAIN_NUMBER = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d{1,2})?$/i;

/** The values that a column is chosen from, as [value, label]; or undefined if it is typed in. */
export function options(column) {
  if (column.type === "boolean") return [[true, "yes"], [false, "no"]];
  return column.categories?.map((label) => [label, label]);
}

function control(column, example, at) {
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
    element.setAttribute("list", `categories-${at}`);
    const list = html("datalist", { id: `categories-${at}` }, listed.map(([value]) => html("option", { value })));
    return { element, read, list, hint: `one of ${column.levels.toLocaleString("en")}` };
  }
  // A whole number under 10,000 may be a year, which takes no comma.
  const digits = (end) => ({ maximumSignificantDigits: Number.isInteger(end) ? 15 : 5, useGrouping: Math.abs(end) >= 1e4 });
  const show = (end) => (typeof end === "string" ? end : end.toLocaleString("en", digits(end)));
  return { element, read, hint: `${show(column.min)} to ${show(column.max)} ${column.unit ?? ""}`.trim() };
}

/** Fills `form`, and returns a way to read the row and a way to mark the column that was refused. */
export function rowForm(form, columns, example) {
  const controls = columns.map((column, at) => control(column, example[column.name], at));
  const fields = controls.map(({ element, hint }, at) => field(columns[at].name, element, hint));
  const filter = html("input", { type: "search", placeholder: `Find among ${columns.length} columns`, "aria-label": "Find a column" });
  filter.addEventListener("input", (event) => {
    event.stopPropagation();
    const sought = filter.value.toLowerCase();
    fields.forEach((each, at) => (each.hidden = !columns[at].name.toLowerCase().includes(sought)));
  });
  const many = columns.length >= FILTERED_FROM;
  const list = html("div", { class: many ? "fields many" : "fields" }, fields, controls.map((each) => each.list));
  form.replaceChildren(html("h2", {}, "The row"), ...(many ? [filter] : []), list);
  return {
    read: () => Object.fromEntries(columns.map((column, at) => [column.name, controls[at].read()])),
    blame: (name) => controls.forEach(({ element }, at) => (element.ariaInvalid = String(columns[at].name === name))),
  };
}
