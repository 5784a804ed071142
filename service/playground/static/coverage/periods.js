// Coverage, width and bias for each period, as charts and as a table.

import { drawBand } from "../charts/band.js";
import { hint, html } from "../dom.js";
import { count, formatFor, percent, share, signed } from "../numbers.js";

const HEIGHT = 210;

const startOf = ({ start }, period) => (["day", "week"].includes(period) ? start.slice(0, 10) : start.slice(0, 16).replace("T", " "));

/** {cards, draw}: the charts take their size from the cards, so draw once these are on the page. */
export function periodCharts({ over_time: periods, period, level }, target) {
  const charts = [
    {
      title: "Do the intervals hold?",
      note: "While the band reaches the dashed line, a dip may be chance.",
      yName: "Covered, %",
      rule: 100 * level,
      legend: { estimate: "Covered", band: "Range of chance", rule: `${percent(level)} asked for` },
      point: (each) => ({
        estimate: 100 * each.coverage,
        bands: [[100 * each.coverage_low, 100 * each.coverage_high]],
        text: `${share(each.coverage)} of ${count(each.rows)} covered`,
      }),
    },
    {
      title: "How wide are they?",
      note: "Rising width means harder rows, or that the service is making up for misses.",
      yName: `Mean width, in ${target}`,
      floor: 0,
      legend: {},
      point: (each) => ({ estimate: each.width }),
    },
    {
      title: "Are the estimates too low or too high?",
      note: "Above the dashed line the estimates were too high, and below it too low.",
      yName: `Estimate minus true ${target}`,
      rule: 0,
      legend: { estimate: "Bias", rule: "None" },
      point: (each) => ({ estimate: -each.mean_signed_error }),
    },
  ];
  const frames = charts.map(() => html("div"));
  return {
    cards: charts.map(({ title, note }, at) => html("section", { class: "card" }, html("h2", {}, title), hint(note), frames[at])),
    draw() {
      charts.forEach(({ point, ...chart }, at) => {
        const points = periods.map((each) => ({ x: Date.parse(each.start), label: startOf(each, period), bands: [], ...point(each) }));
        drawBand(frames[at], { ...chart, points, xName: `The ${period} in which it was served, UTC`, height: HEIGHT });
      });
    },
  };
}

export function periodTable({ over_time: periods, period, width }) {
  const format = formatFor(width);
  const line = (tag, cells, short) => html("tr", { class: short && "short" }, cells.map((cell) => html(tag, {}, cell)));
  const lines = periods.toReversed().map((each) => {
    const short = each.coverage_high < each.level;
    const cells = [count(each.rows), `${short ? "▼ " : ""}${share(each.coverage)}`, format(each.width), signed(format, -each.mean_signed_error)];
    return line("td", [startOf(each, period), ...cells], short);
  });
  const table = html("table", {}, line("th", ["From", "Outcomes", "Covered", "Width", "Bias"]), lines);
  const note = hint("The latest come first. ▼ marks coverage whose whole range lies under the level.");
  return html("section", { class: "card" }, html("h2", {}, "The figures"), note, html("div", { class: "scroll", tabindex: 0 }, table));
}
