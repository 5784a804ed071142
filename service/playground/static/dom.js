// Building elements. Text only ever goes in as text nodes, so a user's "<script>" stays text.

export const $ = (id) => document.getElementById(id);

/** Children may be nested in lists, and those that are false, empty or undefined are left out. */
export function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(Infinity)) if (child || child === 0) element.append(child);
  return element;
}

function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "style") Object.assign(element.style, value);
    else if (value !== false && value !== undefined) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

export const html = (tag, attributes = {}, ...children) => build(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** A select whose chosen label is found by `selectedIndex`. */
export const choice = (labels, chosen = 0) =>
  html("select", {}, labels.map((label, at) => html("option", { selected: at === chosen }, label)));

/** A user's name or label, which may break after each underscore. */
export const named = (name) => html("bdi", {}, String(name).split(/(?<=_)/).map((part) => [part, html("wbr")]));

export const field = (name, control, hint) =>
  html("label", { class: "field" }, named(name), control, hint && html("small", {}, hint));

export const hint = (text) => html("p", { class: "hint" }, text);

export const button = (label, action) => Object.assign(html("button", { type: "button" }, label), { onclick: action });
