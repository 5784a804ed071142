// "Vary one column": the answers for a row as one of its values runs through training's range.

import { ask } from "../api.js";
import { extent, ticks } from "../charts/axes.js";
import { drawBand } from "../charts/band.js";
import { intervals } from "../charts/bars.js";
import { listedValues } from "../controls.js";
import { choice, field, fill, hint, html } from "../dom.js";
import { count, formatFor, percent } from "../numbers.js";

const POINTS = 49;
// More categories than this are easier to read in the order of their estimates.
const SORTED_FROM = 9;
const DAY = 86_400_000;

// The server reads a time with no offset as UTC, and the browser would read it as local.
const instant = (text) => Date.parse(/T[\d:]+$/.test(text) ? `${text}Z` : text);

/** Fill `card`, and return a function that asks for a row's sweep and gives the function that draws it. */
export function sweepCard(card, model) {
  const columns = model.schema.columns.filter((column) => listedValues(column) || column.min !== undefined);
  card.hidden = !columns.length;
  if (card.hidden) return async () => () => {};
  const methods = Object.keys(model.methods);
  const varied = choice(columns.map((column) => column.name), Math.max(0, columns.findIndex((each) => each.type === "number")));
  const method = choice(methods, methods.indexOf(model.method));
  const chart = html("div", { id: "along", class: "result" });
  fill(card, html("h2", {}, "Vary one column"), html("div", { class: "fields" }, field("Column", varied), field("Method", method)), chart);

  return async (row, level, signal) => {
    const column = columns[varied.selectedIndex];
    const current = row[column.name];
    const steps = listedValues(column) ? categorySteps(column, current) : rangeSteps(column, current);
    const swept = Object.entries(row).map(([name, value]) => [name, steps.map((step) => (name === column.name ? step.value : value))]);
    const options = { columns: Object.fromEntries(swept), level, methods: [methods[method.selectedIndex]] };
    const { estimate, lower, upper } = (await ask(model, { action: "predict", options }, signal)).columns;
    const rows = steps.map((step, at) => ({ ...step, estimate: estimate[at], lower: lower[at], upper: upper[at] }));
    const draw = listedValues(column) ? drawCategories : drawRange;
    return () => draw(chart, column, rows, current, model.schema.target, `${percent(level)} interval`);
  };
}

function categorySteps(column, current) {
  const listed = [...listedValues(column)];
  if (current !== null && !listed.some(([value]) => value === current)) listed.unshift([current, current]);
  return listed.map(([value, label]) => ({ value, label }));
}

function rangeSteps(column, current) {
  const dated = column.type === "date";
  const [low, high] = [column.min, column.max].map((end) => (dated ? instant(end) : end));
  const whole = [low, high, current ?? 0].every(Number.isInteger) && high - low > 1;
  const unit = dated ? (column.min.length > 10 ? 1000 : DAY) : Number(whole);
  const even = Array.from({ length: POINTS }, (_, at) => low + ((high - low) * at) / (POINTS - 1));
  const format = whole ? String : formatFor(high - low);
  return [...new Set(even.map((x) => (unit ? Math.round(x / unit) * unit : x)))].map((x) => {
    if (!dated) return { x, value: x, label: format(x) };
    const date = new Date(x).toISOString().slice(0, Math.min(column.min.length, 19)) + (column.min.endsWith("Z") ? "Z" : "");
    return { x, value: date, label: date };
  });
}

function drawCategories(chart, column, rows, current, target, bandName) {
  const lines = rows.map((row) => ({ ...row, strong: row.value === current }));
  if (lines.length >= SORTED_FROM) lines.sort((a, b) => b.estimate - a.estimate);
  const ends = extent(rows.flatMap((row) => [row.lower, row.upper]), 0.04);
  const note = `These are ${rows.length} of the ${count(column.levels ?? 0)} categories. Type any other into the row.`;
  fill(chart, column.levels > rows.length && hint(note), intervals(lines, ends, target, bandName));
}

function drawRange(chart, column, rows, current, target, bandName) {
  const dated = column.type === "date";
  const withoutComma = (text) => (/^\d,\d{3}$/.test(text) ? text.replace(",", "") : text); // it may be a year
  const shortDate = (label) => (rows.at(-1).x - rows[0].x > 10 * DAY ? label.slice(0, 10) : label.slice(0, 16));
  drawBand(chart, {
    points: rows.map((row) => ({ ...row, bands: [[row.lower, row.upper]] })),
    labels: dated
      ? rows.map((row) => [row.x, shortDate(row.label)])
      : ticks(extent([column.min, column.max], 1e-9), 10).map(([x, text]) => [x, withoutComma(text)]),
    mark: dated ? instant(String(current)) : (current ?? NaN),
    xName: column.name,
    yName: target,
    legend: { estimate: "Estimate", band: bandName, mark: "This row" },
  });
}
