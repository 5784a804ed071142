// Numbers as text.

/** A function that writes numbers to about a hundredth of `spread`. */
export function formatFor(spread) {
  if (!(spread > 1e-6 && spread < 1e15)) return (value) => String(Number(value.toPrecision(6)));
  const digits = Math.max(0, 2 - Math.floor(Math.log10(spread)));
  const options = { minimumFractionDigits: digits, maximumFractionDigits: digits, signDisplay: "negative" };
  return new Intl.NumberFormat("en", options).format;
}

/** The format that suits the widest of these {lower, upper}. */
export const formatForIntervals = (rows) => formatFor(Math.max(...rows.map((row) => row.upper - row.lower)));

export const signed = (format, value) => (value > 0 && format(value) !== format(0) ? "+" : "") + format(value);

export const count = (value) => value.toLocaleString("en");

/** A level, with only the digits that it needs. */
export const percent = (level) => `${Number((100 * level).toPrecision(6))}%`;

/** A measured share. */
export const share = (value) => `${(100 * value).toFixed(1)}%`;
