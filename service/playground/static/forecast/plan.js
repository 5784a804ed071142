// The drivers that are known in advance: a control for each step, and one that sets all steps.

import { control, VARIES } from "../controls.js";
import { button, field, fill, hint, html } from "../dom.js";

function origin(stored, steps) {
  if (stored >= steps) return "They start from the plan that the model holds.";
  if (!stored) return "They start from this series' usual values of late.";
  return `They start from the plan that the model holds, which ends at step ${stored}, and then from this series' usual values.`;
}

/** Fill `container` with the controls for all steps. `history` is the server's answer for one series. */
export function planForm(container, columns, history) {
  const drivers = columns.map((column) => {
    const [all, steps] = [control(column), history.next_times.map(() => control(column))];
    const summarise = () => all.write(steps.every((step) => step.read() === steps[0].read()) ? steps[0].read() : VARIES);
    all.element.addEventListener("input", () => steps.forEach((step) => step.write(all.read())));
    steps.forEach(({ element }, at) => {
      element.ariaLabel = `${column.name}, ${history.next_times[at]}`;
      element.addEventListener("input", summarise);
    });
    return { name: column.name, all, steps, summarise };
  });

  function write(plan) {
    for (const { name, steps, summarise } of drivers) {
      if (Object.hasOwn(plan, name)) steps.forEach((step, at) => step.write(plan[name][at]));
      summarise();
    }
  }

  function reset() {
    write(history.plan);
    container.dispatchEvent(new Event("input", { bubbles: true }));
  }

  write(history.plan);
  fill(container, columns.length > 0 && [
    html("div", { class: "line" }, html("h2", {}, "Known in advance"), button("Reset", reset)),
    hint(`${origin(history.planned_steps, history.next_times.length)} Set all steps here, or each one under “Step by step”.`),
    html("div", { class: "fields" }, drivers.map(({ name, all }) => field(name, all.element, all.hint))),
  ]);
  return {
    drivers,
    row: (at) => Object.fromEntries(drivers.map(({ name, steps }) => [name, steps[at].read()])),
    markRefused: (refused) => drivers.forEach(({ name, all }) => (all.element.ariaInvalid = String(name === refused))),
  };
}
