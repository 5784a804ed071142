// A table model: each method's interval for one row, and the band along one column.

import { modelPath, post } from "./api.js";
import { band, extent, intervals, ticks } from "./charts.js";
import { $, choice, field, formatFor, html, percent } from "./dom.js";
import { options, rowForm } from "./row.js";

const POINTS = 49;
const MOST_CATEGORIES = 12;
const DAY = 86_400_000;

export function tableView(model) {
  const { columns, target } = model.schema;
  const [path, methods] = [modelPath(model.name, "predict"), Object.keys(model.methods)];
  const row = rowForm($("inputs"), columns, model.example.instances[0]);
  const varied = choice(columns.map((column) => column.name), Math.max(0, columns.findIndex((c) => c.type === "number")));
  const method = choice(methods, methods.indexOf(model.method));
  const along = html("div", { id: "along" });
  const controls = html("div", { class: "fields" }, field("Column", varied), field("Method", method));
  $("more").replaceChildren(html("h2", {}, "Vary one column"), controls, along);
  // While only the level moves, the axis stays still, so that the intervals are seen to grow.
  let axis = { row: null, ends: [] };

  function drawMethods(prediction, sent) {
    const rows = Object.entries(prediction.intervals).map(([label, bounds]) => ({
      ...bounds, label, estimate: prediction.estimate, strong: label === model.method,
    }));
    const [bounds, key] = [rows.flatMap((each) => [each.lower, each.upper]), JSON.stringify(sent)];
    axis = { row: key, ends: axis.row === key ? extent([...axis.ends, ...extent(bounds, 0.02)], 1e-9) : extent(bounds, 0.3) };
    $("drawing").replaceChildren(intervals(rows, axis.ends));
  }

  function drawAlong(column, steps, answers, name, current) {
    const rows = steps.map((step, at) => ({ ...step, estimate: answers.estimate[at], lower: answers.lower[at], upper: answers.upper[at] }));
    if (options(column)) {
      const ends = extent([...answers.lower, ...answers.upper], 0.04);
      return along.replaceChildren(intervals(rows.map((each) => ({ ...each, strong: each.value === current })), ends));
    }
    const dated = column.type === "date";
    const spaced = (count) => rows.filter((_, at) => at % Math.ceil((rows.length - 1) / (count - 1)) === 0);
    const small = (text) => (/^\d,\d{3}$/.test(text) ? text.replace(",", "") : text); // it may be a year
    along.replaceChildren(
      band(along.clientWidth, {
        title: `${target} along ${column.name}, with the ${name} interval`,
        points: rows.map((each) => ({ ...each, bands: [[each.lower, each.upper]] })),
        labels: (count) =>
          dated
            ? spaced(count).map((each) => [each.x, each.label.slice(0, 10)])
            : ticks([column.min, column.max], Math.max(count, 4)).map(([x, text]) => [x, small(text)]),
        mark: dated ? instant(String(current)) : (current ?? NaN),
      }),
    );
  }

  return {
    path,
    blame: row.blame,
    record: model.evaluation.methods[model.method],
    highestLevel: model.calibration_rows / (model.calibration_rows + 1),
    file: {
      title: "Score a file",
      hint: "A CSV with the columns of the row. It comes back with an estimate and intervals on every line.",
      query: () => ({ keep: "*", on_error: "flag" }),
      suffix: "scored",
    },
    request: (level) => ({ instances: [row.read()], level }),

    async answer(request) {
      const [sent] = request.instances;
      const [column, name] = [columns[varied.selectedIndex], methods[method.selectedIndex]];
      const steps = stepsAlong(column, sent[column.name]);
      const swept = Object.entries(sent).map(([key, value]) => [key, steps.map((step) => (key === column.name ? step.value : value))]);
      const { predictions: [prediction], warnings, level } = await post(path, request);
      const sweep = await post(path, { columns: Object.fromEntries(swept), level, methods: [name] });
      const { lower, upper, cluster } = prediction;
      const format = formatFor(upper - lower);
      return {
        subject: target,
        interval: prediction,
        detail: `${percent(level)} interval ${format(lower)} to ${format(upper)}, by the ${model.method} method. Cluster ${cluster}.`,
        warnings,
        draw() {
          drawMethods(prediction, sent);
          drawAlong(column, steps, sweep.columns, name, sent[column.name]);
        },
      };
    },
  };
}

// The server reads a time with no offset as UTC, and the browser would read it as local.
const instant = (text) => Date.parse(/T[\d:]+$/.test(text) ? `${text}Z` : text);

/** The values to try in a column, as {value, label, x}: across its range in training. */
function stepsAlong(column, current) {
  const listed = options(column);
  if (listed) {
    const shown = listed.slice(0, MOST_CATEGORIES);
    if (current !== null && !shown.some(([value]) => value === current)) shown.unshift([current, current]);
    return shown.map(([value, label]) => ({ value, label }));
  }
  const dated = column.type === "date";
  const [low, high] = [column.min, column.max].map((end) => (dated ? instant(end) : end));
  const whole = [low, high, current ?? 0].every(Number.isInteger) && high - low > 1;
  const unit = dated ? (column.min.length > 10 ? 1000 : DAY) : Number(whole);
  const even = Array.from({ length: POINTS }, (_, at) => low + ((high - low) * at) / (POINTS - 1));
  const format = whole ? String : formatFor(high - low);
  return [...new Set(even.map((x) => (unit ? Math.round(x / unit) * unit : x)))].map((x) => {
    const date = dated && new Date(x).toISOString().slice(0, Math.min(column.min.length, 19)) + (column.min.endsWith("Z") ? "Z" : "");
    return { x, value: date || x, label: date || format(x) };
  });
}
