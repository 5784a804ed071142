// The ends, ticks and labels of an axis.

/** A generous width of one character of a label, in pixels. */
export const CHARACTER = 7;
const GAP = 12;

/** The ends of an axis that holds these values. */
export function extent(values, padding) {
  const finite = values.filter(Number.isFinite);
  const [low, high] = finite.length ? [Math.min(...finite), Math.max(...finite)] : [0, 0];
  const margin = padding * (high - low) || Math.abs(high) / 10 || 1;
  return [low - margin, high + margin];
}

/** Up to about `most` round values between the ends, as [value, label]. */
export function ticks([low, high], most) {
  const rough = (high - low) / most;
  const unit = 10 ** Math.floor(Math.log10(rough));
  const step = unit * [1, 2, 5, 10].find((factor) => factor * unit >= rough);
  const notation = step < 1e-6 || step >= 1e14 ? "scientific" : step >= 1e4 ? "compact" : "standard";
  const { format } = new Intl.NumberFormat("en", { notation, maximumSignificantDigits: 12, signDisplay: "negative" });
  const first = Math.ceil(low / step);
  const values = Array.from({ length: Math.floor(high / step) - first + 1 }, (_, at) => (first + at) * step);
  return values.map((value) => [value, format(value)]);
}

/** Every n-th of these [pixel, label], with the smallest n at which all lie inside `width` and none touch. */
export function spaced(labels, width) {
  const reach = (CHARACTER * Math.max(...labels.map(([, text]) => text.length))) / 2;
  const inside = labels.filter(([at]) => at >= reach && at <= width - reach);
  if (!inside.length) return labels.slice(0, 1).map(([at, text]) => [Math.min(Math.max(at, reach), width - reach), text]);
  const pitch = Math.min(...inside.slice(1).map(([at], before) => at - inside[before][0]));
  const every = Math.max(1, Math.ceil((2 * reach + GAP) / pitch));
  return inside.filter((_, at) => at % every === 0);
}
