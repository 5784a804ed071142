// Building elements. Text only ever goes in as text nodes, so a user's "<script>" stays text.

export const $ = (id) => document.getElementById(id);

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "style") Object.assign(element.style, value);
    else if (value !== false && value !== undefined) element.setAttribute(name, value === true ? "" : value);
  }
  for (const child of children.flat()) if (child || child === 0) element.append(child);
  return element;
}

export const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** A select whose chosen label is found by `selectedIndex`. */
export const choice = (labels, chosen = 0, attributes = {}) =>
  html("select", attributes, labels.map((label, at) => html("option", { selected: at === chosen }, label)));

const breakable = (name) => name.split(/(?<=_)/).flatMap((part) => [part, html("wbr")]);

export const field = (name, control, hint, list) =>
  html("label", { class: "field" }, html("bdi", {}, breakable(name)), control, hint && html("small", {}, hint), list);

/** A function that writes numbers to about a hundredth of `spread`. */
export function formatFor(spread) {
  if (!(spread > 1e-6 && spread < 1e15)) return (value) => String(Number(value.toPrecision(6)));
  const digits = Math.max(0, 2 - Math.floor(Math.log10(spread)));
  const options = { minimumFractionDigits: digits, maximumFractionDigits: digits, signDisplay: "negative" };
  return new Intl.NumberFormat("en", options).format;
}

export const percent = (level) => `${Number((100 * level).toPrecision(6))}%`;
