// Numbers and times as people read them.

const number = (value, options) => value.toLocaleString("en", options);

export const count = (value) => number(Math.round(value));
export const counted = (value, noun, plural = `${noun}s`) => `${count(value)} ${value === 1 ? noun : plural}`;
export const rounded = (value, digits = 2) => Number(value.toPrecision(digits));
export const exact = (value) => number(value, { maximumSignificantDigits: 6 });
export const compact = (value) => number(value, { notation: "compact", maximumSignificantDigits: 3 });

export const capitalised = (text) => text[0].toUpperCase() + text.slice(1);

/** Only none is written as 0%, and only all as 100%. */
export function percent(share) {
  const gap = Math.min(share, Math.abs(1 - share));
  const digits = gap > 0 && gap < 0.001 ? Math.min(-Math.floor(Math.log10(gap)) - 1, 10) : 1;
  return number(share, { style: "percent", maximumFractionDigits: digits });
}

/** Unlike an estimate, a promise is never rounded. */
export const exactPercent = (share) => number(share, { style: "percent", maximumFractionDigits: 8 });

/** Prices have no currency, so neither has this. */
export function money(amount) {
  if (amount && Math.abs(amount) < 0.01) return number(amount, { maximumSignificantDigits: 2 });
  const digits = Math.abs(amount) < 1000 ? 2 : 0;
  return number(amount, { minimumFractionDigits: digits, maximumFractionDigits: digits });
}

/** Unlike a sum, a price is never rounded. */
export const priceText = (amount) => (rounded(amount * 100, 9) % 1 ? exact(amount) : money(amount));

export function duration(seconds) {
  if (seconds < 90) return `${seconds < 10 ? seconds.toFixed(1) : Math.round(seconds)} s`;
  if (seconds < 5400) return `${Math.round(seconds / 60)} min`;
  return seconds < 129_600 ? `${Math.round(seconds / 3600)} h` : `${Math.round(seconds / 86_400)} days`;
}

export function ago(time) {
  const seconds = (Date.now() - new Date(time)) / 1000;
  return seconds < 90 ? "just now" : `${duration(seconds)} ago`;
}
