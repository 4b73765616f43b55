// A number key answers at once. Only the keys that follow show whether it began a word, such as 1990s.

/** Between two keys of a word. Reading an item takes longer. */
const GAP_MS = 500;

/** Gives a function that sees each key first, and says whether it has used it. */
export function wordsFromDigits(loop, picker) {
  let run = null;

  return ({ key, timeStamp }) => {
    if (key === "Shift") return false;
    const before = run && timeStamp - run.at < GAP_MS ? run : null;
    run = null;
    if (picker.answersAtOnce(key)) {
      run = { text: (before?.text ?? "") + key, at: timeStamp, actions: before?.actions ?? loop.actions };
      return false;
    }
    if (!before || !/^[\p{L}\d.,-]$/u.test(key)) return false;
    // After one digit, the first letter of a class is a quick annotator's next search.
    if (before.text.length === 1 && picker.beginsClass(key)) return false;
    loop.undoSince(before.actions);
    picker.type(before.text + key);
    return true;
  };
}
