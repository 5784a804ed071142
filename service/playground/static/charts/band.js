// A line with bands around it, along an axis.

import { html, named, svg } from "../dom.js";
import { formatFor } from "../numbers.js";
import { CHARACTER, extent, spaced, ticks } from "./axes.js";
import { showWithReadout } from "./readout.js";

const LABEL_HEIGHT = 24;

/**
 * Draw the chart in `container`.
 *
 * points: {x, label, estimate, bands: [[lower, upper], ...], text} in the order of x, the widest band first.
 *     `text` replaces the usual readout, and a null estimate is a gap.
 * past: {x, label, value}, drawn before the points.
 * labels: the x axis, as [x, text]. The default is the points' own labels.
 * mark, rule: an x to point out, and a y to compare with. The y axis reaches down to `floor`.
 * legend: {past, estimate, band, inner, mark, rule}, the names of the parts that are drawn.
 */
export function drawBand(container, { points, past = [], labels, mark, rule, floor, xName, yName, legend, height = 250 }) {
  const [width, all, bottom] = [container.clientWidth, [...past, ...points], height - LABEL_HEIGHT];
  const values = [...past.map((point) => point.value), ...points.flatMap((point) => [point.estimate, ...point.bands.flat()])];
  const range = extent([...values, rule, floor], 0.06);
  const grid = ticks(range, height < 200 ? 4 : 5);
  const left = 10 + CHARACTER * Math.max(4, ...grid.map(([, text]) => text.length));
  const [first, last] = extent(all.map((point) => point.x), 0.004);
  const x = (value) => left + ((width - left - 4) * (value - first)) / (last - first);
  const y = (value) => 4 + ((bottom - 4) * (range[1] - value)) / (range[1] - range[0]);
  const upright = (at, name) => svg("line", { class: name, x1: x(at), x2: x(at), y1: 4, y2: bottom });
  const across = (at, name) => svg("line", { class: name, x1: left, x2: width, y1: y(at), y2: y(at) });
  const path = (name, pairs) => svg("path", { class: name, d: outline(pairs, x, y) });

  const start = past.length ? [[past.at(-1).x, past.at(-1).value]] : [];
  const filled = points.filter((point) => point.estimate !== null);
  const side = (band, end) => filled.map((point) => [point.x, point.bands[band][end]]);
  const axis = (labels ?? all.map((point) => [point.x, String(point.label)])).map(([at, text]) => [x(at), text]);
  const [cursor, marked] = [upright(first, "cursor"), mark >= first && mark <= last];
  const picture = svg(
    "svg",
    { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": `${yName} by ${xName}`, tabindex: 0 },
    grid.map(([at, text]) => [across(at, "grid"), svg("text", { x: left - 8, y: y(at) + 4, "text-anchor": "end" }, text)]),
    spaced(axis, width).map(([at, text]) => svg("text", { class: "tick", x: at, y: height - 6, "text-anchor": "middle" }, text)),
    filled[0]?.bands.map((_, band) => path("band", [...start, ...side(band, 1), ...side(band, 0).reverse()])),
    rule !== undefined && across(rule, "rule"),
    path("past", past.map((point) => [point.x, point.value])),
    path("estimate", [...start, ...points.map((point) => [point.x, point.estimate])]),
    points.length <= 14 && filled.map((point) => svg("circle", { cx: x(point.x), cy: y(point.estimate), r: 2.5 })),
    marked && upright(mark, "mark"),
    cursor,
  );

  const widths = filled.flatMap((point) => point.bands.map(([lower, upper]) => upper - lower));
  const format = formatFor(Math.max(0, ...widths) || range[1] - range[0]);
  const places = all.map((point) => ({ pixel: x(point.x), text: `${point.label}: ${point.text ?? inWords(point, format)}` }));
  const parts = Object.entries(legend).filter(([part, text]) => text && (part !== "mark" || marked));
  const keys = parts.map(([part, text]) => html("span", {}, html("i", { class: `key ${part}` }), text));
  const heading = html("div", { class: "legend" }, html("span", { class: "y-name" }, named(yName)), keys);
  showWithReadout(container, heading, picture, cursor, places);
  picture.after(html("div", { class: "x-name" }, named(xName)));
}

/** A null lifts the pen, and "h0" leaves a dot where a value stands alone. */
function outline(pairs, x, y) {
  const moves = pairs.map(([at, value], index) => {
    if (value === null) return "";
    const follows = index > 0 && pairs[index - 1][1] !== null;
    return follows ? `L${x(at)},${y(value)}` : `M${x(at)},${y(value)}h0`;
  });
  return moves.join("");
}

function inWords({ value, estimate = value, bands }, format) {
  if (estimate === null) return "no value";
  return bands?.length ? `${format(estimate)} (${bands[0].map(format).join(" to ")})` : format(estimate);
}
