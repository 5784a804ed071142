// The control for one value of a column, made from the column's description in the schema.
//
// A control is {element, hint, read(), write(value)}. It reads null for a missing value.

import { choice, html } from "./dom.js";
import { count } from "./numbers.js";

const PLAIN_NUMBER = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d{1,2})?$/i;

/** What a control shows when it stands for several values that differ. */
export const VARIES = Symbol("varies");

/** The values that a column is chosen from, as [value, label]; or undefined if it is typed in. */
export function listedValues(column) {
  if (column.type === "boolean") return [[true, "yes"], [false, "no"]];
  return column.categories?.map((label) => [label, label]);
}

export function control(column) {
  const listed = listedValues(column);
  if (column.type === "date") return dateControl(column);
  if (listed && column.type !== "text" && !(column.levels > listed.length)) return listControl(listed);
  return typedControl(column, listed);
}

function listControl(listed) {
  const element = choice([...listed.map(([, label]) => label), "(empty)"]);
  element.append(html("option", { hidden: true }, "(varies)"));
  return {
    element,
    read: () => listed[element.selectedIndex]?.[0] ?? null,
    write(value) {
      const at = listed.findIndex(([each]) => each === value);
      element.selectedIndex = value === VARIES ? listed.length + 1 : at < 0 ? listed.length : at;
    },
  };
}

/** The browser's own picker gives ISO 8601, so the page and the server cannot differ on day and month. */
function dateControl({ min, max }) {
  const [timed, zone] = [min.length > 10, min.endsWith("Z") ? "Z" : ""];
  const element = html("input", timed ? { type: "datetime-local", step: 1 } : { type: "date" });
  return {
    element,
    hint: `${min.slice(0, 10)} to ${max.slice(0, 10)}${zone ? ", UTC" : ""}`,
    read: () => (element.value ? element.value + zone : null),
    write: (value) => (element.value = typeof value === "string" ? value.replace(/Z$/, "") : ""),
  };
}

let lists = 0;

function typedControl(column, listed) {
  const input = html("input", { autocomplete: "off", spellcheck: "false" });
  if (listed) {
    input.setAttribute("list", `categories-${++lists}`);
    input.append(html("datalist", { id: `categories-${lists}` }, listed.map(([value]) => html("option", { value }))));
  }
  return {
    element: input,
    hint: typedHint(column),
    read() {
      // Anything but a plain number goes as it was typed, for the server to read or to explain.
      const text = input.value.trim();
      return column.type === "number" && PLAIN_NUMBER.test(text) ? Number(text) : text || null;
    },
    write(value) {
      input.value = value === VARIES ? "" : (value ?? "");
      input.placeholder = value === VARIES ? "(varies)" : "(empty)";
    },
  };
}

function typedHint({ type, levels, min, max, unit = "" }) {
  if (type === "category") return `one of ${count(levels)}`;
  if (min === undefined) return type === "text" ? "any words" : "";
  // A whole number under 10,000 may be a year, which takes no comma.
  const digits = (end) => ({ maximumSignificantDigits: Number.isInteger(end) ? 15 : 5, useGrouping: Math.abs(end) >= 1e4 });
  return `${[min, max].map((end) => end.toLocaleString("en", digits(end))).join(" to ")} ${unit}`.trim();
}
