// An item is kept for as long as its annotator is at work, and no longer.

const IDLE_MS = 120_000;

export function watchPresence(loop, leaseSeconds, signal) {
  let [lastUsed, lastRenewed] = [Date.now(), Date.now()];

  function check() {
    const now = Date.now();
    if (!loop.canAnswer) return;
    if (now - Math.max(lastUsed, loop.since) > IDLE_MS) return loop.rest();
    if (now - lastRenewed < leaseSeconds * 400) return;
    lastRenewed = now;
    loop.renew();
  }

  for (const kind of ["keydown", "pointermove", "pointerdown", "wheel"]) {
    document.addEventListener(kind, () => (lastUsed = Date.now()), { signal, passive: true });
  }
  const timer = setInterval(check, 1000);
  addEventListener("pagehide", () => loop.rest(), { signal });
  signal.addEventListener("abort", () => {
    clearInterval(timer);
    loop.release();
  });
}
