// Charts of one bar to a line. They are lists, so their labels wrap and a screen reader reads their numbers.

import { html, named } from "../dom.js";
import { formatForIntervals, signed } from "../numbers.js";
import { extent, ticks } from "./axes.js";

const MOST_SHARES = 7;

/** Lines of {label, from, to, pin, text, kind} on one axis, which is drawn if it has a name. */
function bars(lines, [low, high], axisName) {
  const length = (distance) => `${(100 * distance) / (high - low)}%`;
  const line = ({ label, from, to, pin, text, kind }) => {
    const bar = from !== undefined && html("i", { style: { left: length(Math.min(from, to) - low), width: length(Math.abs(to - from)) } });
    const track = html("span", { class: "track" }, bar, pin !== undefined && html("b", { style: { left: length(pin - low) } }));
    return html("li", { class: kind }, html("span", { class: "label" }, label), track, html("span", { class: "ends" }, text));
  };
  const marks = ticks([low, high], 5)
    .filter(([value]) => Math.min(value - low, high - value) > 0.04 * (high - low))
    .map(([value, text]) => html("span", { style: { left: length(value - low) } }, text));
  const axis = html("li", { "aria-hidden": "true" }, html("span", { class: "axis" }, marks, html("div", {}, named(axisName))));
  return html("ul", { class: "bars" }, lines.map(line), axisName && axis);
}

/** Rows of {label, estimate, lower, upper, strong}. */
export function intervals(rows, ends, target, barName) {
  const format = formatForIntervals(rows);
  const lines = rows.map(({ label, estimate, lower, upper, strong }) => ({
    label: named(label), from: lower, to: upper, pin: estimate, kind: strong && "strong", text: `${format(lower)} to ${format(upper)}`,
  }));
  const key = (part, text) => html("span", {}, html("i", { class: `key ${part}` }), text);
  return [html("div", { class: "legend" }, key("pin", "Estimate"), key("inner", barName)), bars(lines, ends, target)];
}

/** How `shares` of {label, value} lead from the `base` to their total: the largest, and then the rest as one. */
export function waterfall(base, shares, totalLabel, format) {
  const ranked = shares.toSorted((a, b) => Math.abs(b.value) - Math.abs(a.value));
  if (ranked.length > MOST_SHARES + 1) {
    const rest = ranked.splice(MOST_SHARES);
    ranked.push({ label: `${rest.length} others`, value: rest.reduce((sum, each) => sum + each.value, 0) });
  }
  let total = base.value;
  const steps = ranked.map(({ label, value }) => {
    const from = total;
    total += value;
    return { label, from, to: total, kind: value < 0 ? "down" : "up", text: signed(format, value) };
  });
  const end = (label, value) => ({ label, pin: value, kind: "strong", text: format(value) });
  const ends = extent([base.value, ...steps.map((step) => step.to)], 0.03);
  const chart = bars([end(base.label, base.value), ...steps, end(totalLabel, total)], ends);
  chart.classList.add("shares");
  return chart;
}
