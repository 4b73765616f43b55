// Numbers as people type them. A browser's own number field drops a comma, and takes 0,10 for 10.

const PLAIN = /^(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;
const GROUPED = /^[1-9]\d{0,2}([.,])\d{3}(\1\d{3})*$/;

/** NaN if it is no number, or if it could be two, as the price 1,250 could. */
export function readNumber(typed, { isWhole } = {}) {
  const text = typed.replace(/[\s'’]/g, "");
  const digits = text.replace(/[.,]/g, "");
  if (isWhole && GROUPED.test(text)) return Number(digits);
  if (PLAIN.test(text)) return Number(text);
  if (GROUPED.test(text)) return text.length - digits.length > 1 ? Number(digits) : NaN;
  const [, whole, mark, fraction] = /^(.*)([.,])(\d+)$/.exec(text) ?? [];
  if (!mark || whole.includes(mark) || !(/^\d*$/.test(whole) || GROUPED.test(whole))) return NaN;
  return Number(`${whole.replace(/[.,]/g, "")}.${fraction}`);
}

/** What is wrong with a typed number, or "". */
export function numberFault(typed, { isWhole, min = 0, max = Infinity, isPositive }) {
  const value = readNumber(typed, { isWhole });
  if (!typed.trim()) return "";
  if (!Number.isFinite(value)) return `Write a number such as ${isWhole ? "1250" : "1250 or 1.25"}.`;
  if (isWhole && !Number.isInteger(value)) return "Write a whole number.";
  if (isPositive && !value) return "This must be more than 0.";
  if (value < min) return `This must be at least ${min}.`;
  return value > max ? `This can be at most ${max}.` : "";
}
