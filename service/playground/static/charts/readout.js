// Reading a chart's numbers by pointer, tap or arrow key.

import { html } from "../dom.js";

const INVITATION = "Point at the chart, tap it, or use the arrow keys on it.";

/**
 * Put `picture` in `container`, above a caption that reads out one of `places`, which are {pixel, text}.
 * A chart that replaces another takes over its focus and its place.
 */
export function showWithReadout(container, heading, picture, cursor, places) {
  const caption = html("figcaption", { class: "hint readout", "aria-live": "polite" }, INVITATION);
  const hadFocus = container.contains(document.activeElement);
  let shown = Number(container.querySelector("svg")?.dataset.shown ?? -1);

  function show(index) {
    shown = picture.dataset.shown = Math.max(0, Math.min(index, places.length - 1));
    for (const end of ["x1", "x2"]) cursor.setAttribute(end, places[shown].pixel);
    cursor.classList.add("shown");
    caption.textContent = places[shown].text;
  }

  function point(event) {
    const pixel = event.clientX - picture.getBoundingClientRect().left;
    const distances = places.map((place) => Math.abs(place.pixel - pixel));
    show(distances.indexOf(Math.min(...distances)));
  }

  picture.addEventListener("pointermove", point);
  picture.addEventListener("pointerdown", point);
  picture.addEventListener("keydown", (event) => {
    const next = { ArrowLeft: shown - 1, ArrowRight: shown + 1, Home: 0, End: Infinity }[event.key];
    if (next === undefined) return;
    event.preventDefault();
    show(next);
  });
  container.replaceChildren(html("figure", {}, heading, picture, caption));
  if (!hadFocus) return;
  picture.focus({ preventScroll: true });
  if (shown >= 0) show(shown);
}
