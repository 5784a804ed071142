// The two drawings: intervals one under another, and a band along an axis.

import { formatFor, html, svg } from "./dom.js";

const HEIGHT = 250;
const CHARACTER = 7; // a generous width, in pixels

/** The ends of an axis that holds these values. */
export function extent(values, padding) {
  const finite = values.filter(Number.isFinite);
  const [low, high] = [Math.min(...finite), Math.max(...finite)];
  const margin = padding * (high - low) || Math.abs(high) / 10 || 1;
  return [low - margin, high + margin];
}

/** Up to about `count` round values between the ends, each with its label. */
export function ticks([low, high], count) {
  const rough = (high - low) / count;
  const unit = 10 ** Math.floor(Math.log10(rough));
  const step = unit * [1, 2, 5, 10].find((factor) => factor * unit >= rough);
  const notation = step < 1e-6 || step >= 1e14 ? "scientific" : step >= 1e4 ? "compact" : "standard";
  const { format } = new Intl.NumberFormat("en", { notation, maximumSignificantDigits: 12, signDisplay: "negative" });
  const first = Math.ceil(low / step);
  const values = Array.from({ length: Math.floor(high / step) - first + 1 }, (_, at) => (first + at) * step);
  return values.map((value) => [value, format(value)]);
}

/** Rows of {label, estimate, lower, upper, strong}, on one axis from `low` to `high`. */
export function intervals(rows, [low, high]) {
  const place = (value) => `${(100 * (value - low)) / (high - low)}%`;
  const format = formatFor(Math.max(...rows.map((row) => row.upper - row.lower)));
  const line = ({ label, estimate, lower, upper, strong }) =>
    html(
      "li",
      { class: strong ? "strong" : false },
      html("bdi", {}, label),
      html(
        "span",
        { class: "track" },
        html("i", { style: { left: place(lower), width: place(low + upper - lower) } }),
        html("b", { style: { left: place(estimate) } }),
      ),
      html("span", { class: "ends" }, `${format(lower)} to ${format(upper)}`),
    );
  const marks = ticks([low, high], 5).map(([value, text]) => html("span", { style: { left: place(value) } }, text));
  const axis = html("li", { "aria-hidden": "true" }, html("span", { class: "axis" }, marks));
  return html("ul", { class: "intervals" }, rows.map(line), axis);
}

/**
 * `points` are {x, label, estimate, bands: [[lower, upper], ...]}, and `past` are {x, label, value}, both in
 * the order of x. `labels(count)` gives the x axis as [x, text], and `mark` is an x to point out.
 */
export function band(width, { points, past = [], labels, mark, title }) {
  const all = [...past, ...points];
  const range = extent([...past.map((point) => point.value), ...points.flatMap((point) => point.bands.flat())], 0.06);
  const grid = ticks(range, 5);
  const left = 10 + CHARACTER * Math.max(...grid.map(([, text]) => text.length));
  const [first, last] = extent(all.map((point) => point.x), 0.004);
  const x = (value) => left + ((width - left - 4) * (value - first)) / (last - first);
  const y = (value) => 4 + ((HEIGHT - 28) * (range[1] - value)) / (range[1] - range[0]);
  // A gap lifts the pen, and "h0" leaves a dot where a value stands alone.
  const trace = (pairs) =>
    pairs
      .map(([at, value], index) => {
        if (value === null) return "";
        return (pairs[index - 1]?.[1] ?? null) === null ? `M${x(at)},${y(value)}h0` : `L${x(at)},${y(value)}`;
      })
      .join("");
  const latest = past.at(-1);
  const start = latest ? [[latest.x, latest.value]] : [];
  const side = (which, end) => points.map((point) => [point.x, point.bands[which][end]]);
  const upright = (at, name) => svg("line", { class: name, x1: x(at), x2: x(at), y1: 4, y2: HEIGHT - 24 });
  const longest = Math.max(...labels(4).map(([, text]) => text.length));
  const names = labels(Math.max(2, Math.floor((width - left) / (CHARACTER * longest + 24)))).map(([at, text]) => {
    const half = (CHARACTER * text.length) / 2;
    const centre = Math.min(Math.max(x(at), half), width - half);
    return svg("text", { x: centre, y: HEIGHT - 6, "text-anchor": "middle" }, text);
  });
  const cursor = upright(first, "cursor");
  const picture = svg(
    "svg",
    { viewBox: `0 0 ${width} ${HEIGHT}`, role: "img", "aria-label": title, tabindex: 0 },
    grid.flatMap(([value, text]) => [
      svg("line", { class: "grid", x1: left, x2: width, y1: y(value), y2: y(value) }),
      svg("text", { x: left - 8, y: y(value) + 4, "text-anchor": "end" }, text),
    ]),
    names,
    points[0].bands.map((_, at) => svg("path", { class: "band", d: trace([...start, ...side(at, 1), ...side(at, 0).reverse()]) })),
    svg("path", { class: "past", d: trace(past.map((point) => [point.x, point.value])) }),
    svg("path", { class: "estimate", d: trace([...start, ...points.map((point) => [point.x, point.estimate])]) }),
    mark >= first && mark <= last && upright(mark, "mark"),
    cursor,
  );
  return html("figure", {}, picture, readout(picture, cursor, all, x, formatFor(range[1] - range[0])));
}

/** A caption that gives the numbers under the pointer, or where the arrow keys have moved to. */
function readout(picture, cursor, all, x, format) {
  const caption = html("figcaption", { class: "hint", "aria-live": "polite" }, "Point at the chart, or use the arrow keys on it.");
  let shown = -1;
  function show(index) {
    shown = Math.max(0, Math.min(index, all.length - 1));
    const { x: at, label, value, estimate, bands } = all[shown];
    for (const end of ["x1", "x2"]) cursor.setAttribute(end, x(at));
    cursor.classList.add("shown");
    const known = value === null ? "no value" : !bands && format(value);
    caption.textContent = `${label}: ${known || `${format(estimate)} (${bands[0].map(format).join(" to ")})`}`;
  }
  picture.addEventListener("pointermove", (event) => {
    const distances = all.map((point) => Math.abs(x(point.x) - event.clientX + picture.getBoundingClientRect().left));
    show(distances.indexOf(Math.min(...distances)));
  });
  picture.addEventListener("keydown", (event) => {
    const move = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (move) show(shown + move);
  });
  return caption;
}
