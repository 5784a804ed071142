// The table of steps. Only its numbers are redrawn, so a driver's control keeps the focus while it is typed in.

import { fill, html, named } from "../dom.js";
import { formatForIntervals } from "../numbers.js";

const RESULTS = {
  estimate: "Estimate", lower: "Lower", upper: "Upper",
  total_estimate: "Total so far", total_lower: "Lower", total_upper: "Upper",
};

/** Fill `container`, and return the function that writes a forecast's rows into the table. */
export function stepTable(container, timeName, times, drivers) {
  const headings = [timeName, ...drivers.map(({ name }) => name), ...Object.values(RESULTS)];
  const lines = times.map((time, at) => {
    // On a phone each step is a block, whose cells show their own labels.
    const cells = Object.values(RESULTS).map((label) => html("td", { class: "result", "data-label": label }));
    const controls = drivers.map(({ name, steps }) => html("td", { class: "driver", "data-label": name }, steps[at].element));
    return { cells, element: html("tr", {}, html("td", {}, String(time)), controls, cells) };
  });
  const head = html("tr", {}, headings.map((text) => html("th", {}, named(text))));
  fill(container, html("table", {}, head, lines.map((line) => line.element)));

  return (rows) => {
    const format = formatForIntervals(rows);
    lines.forEach(({ element, cells }, at) => {
      element.hidden = at >= rows.length;
      if (!element.hidden) Object.keys(RESULTS).forEach((name, place) => (cells[place].textContent = format(rows[at][name])));
    });
  };
}
