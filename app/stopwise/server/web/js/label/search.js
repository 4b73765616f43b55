// Finds classes by what is typed, whatever their case, accents and separators.

const words = (text) =>
  text
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .toLowerCase()
    .split(/[\s_]+|(?<=\p{L})-/u)
    .filter(Boolean);

/** How well a class fits, best first. */
export const FIT = { exact: 0, same: 1, start: 2, wordStarts: 3, inside: 4 };

function fit(name, typed) {
  const [parts, wanted] = [words(name.replace(/(?<=\p{Ll})(?=\p{Lu})/gu, " ")), words(typed)];
  const whole = parts.join("");
  const startsWord = (word) => parts.some((_, at) => parts.slice(at).join("").startsWith(word));
  if (name === typed) return FIT.exact;
  if (whole === wanted.join("")) return FIT.same;
  if (whole.startsWith(wanted.join(""))) return FIT.start;
  if (wanted.every(startsWord)) return FIT.wordStarts;
  return wanted.every((word) => whole.includes(word)) ? FIT.inside : null;
}

/** The `name` and `fit` of each class that holds every word typed. */
export const search = (classes, typed) =>
  classes
    .map((name) => ({ name, fit: fit(name, typed) }))
    .filter((match) => match.fit !== null)
    .sort((a, b) => a.fit - b.fit || a.name.length - b.name.length);
