// Pages change so fast that the second half of a double click would act on something else.

const DOUBLE_CLICK_MS = 500;
const SAME_SPOT_PX = 12;

/** Makes a double click on any button count once. A click made by a key has no `detail`, and always counts. */
export function ignoreSecondClicks() {
  let last = null;
  // Not every touch screen counts its taps.
  const follows = ({ timeStamp, clientX, clientY }) =>
    last &&
    timeStamp - last.timeStamp < DOUBLE_CLICK_MS &&
    Math.hypot(clientX - last.clientX, clientY - last.clientY) < SAME_SPOT_PX;

  function onclick(event) {
    if (!event.detail || !event.target.closest("button")) last = null;
    else if (event.detail === 2 || follows(event)) {
      event.preventDefault();
      event.stopPropagation();
    } else last = event;
  }
  addEventListener("click", onclick, { capture: true });
  // Two clicks with anything between them are no double click.
  addEventListener("keydown", () => (last = null), { capture: true });
}
