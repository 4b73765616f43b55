// Signs in, and shows the page that the address names.

import { datasetsPage } from "./datasets.js";
import { homePage } from "./home.js";
import { labelPage } from "./label/page.js";
import { get, post } from "./lib/api.js";
import { ignoreSecondClicks } from "./lib/clicks.js";
import { h, update } from "./lib/dom.js";
import { showTrouble } from "./lib/live.js";
import * as session from "./lib/session.js";
import { blank, button, explain, link, quoted } from "./lib/widgets.js";
import { labelLink, queueLink } from "./parts/status.js";
import { queuePage } from "./queue/page.js";
import { signInPage } from "./sign-in.js";
import { startPage } from "./start/page.js";

const ROUTES = [
  { pattern: /^#?\/?$/, show: homePage, title: "Queues", roles: ["admin", "annotator", "viewer"] },
  { pattern: /^#\/data$/, show: datasetsPage, title: "Data sets", roles: ["admin"] },
  { pattern: /^#\/new$/, show: startPage, title: "New queue", roles: ["admin"] },
  { pattern: /^#\/queues\/([\w.-]+)$/, show: queuePage, roles: ["admin", "viewer"] },
  {
    pattern: /^#\/queues\/([\w.-]+)\/label$/,
    show: labelPage,
    title: "Label",
    roles: ["admin", "annotator"],
  },
];

const SWITCH = "#/switch";

let me = null;
/** The token that `me` is known by. */
let known = null;
let visit = new AbortController();

async function route() {
  // First, so that the page gives its item back under the token that took it.
  visit.abort();
  const given = new URLSearchParams(location.hash.slice(1)).get("token");
  if (given) {
    // Out of the address at once, so that it is not bookmarked or copied by mistake.
    history.replaceState(null, "", "#/");
    session.useToken(given);
  }
  session.settleOn(/^#\/queues\/([\w.-]+)/.exec(location.hash)?.[1]);
  const secret = session.token();
  if (!secret || location.hash === SWITCH) return signIn();
  const page = newPage();
  try {
    if (secret !== known) {
      const caller = await get("/v1/me");
      session.remember(secret, caller);
      if (!page.signal.aborted) [me, known] = [caller, secret];
    }
    if (!page.signal.aborted) open(page);
  } catch (error) {
    page.fail(error);
  }
}

function open(page) {
  const home = me.queue && (me.role === "annotator" ? labelLink : queueLink)(me.queue);
  if (home && ROUTES[0].pattern.test(location.hash)) history.replaceState(null, "", home);
  const found = ROUTES.find(({ pattern }) => pattern.test(location.hash));
  if (!found?.roles.includes(me.role)) {
    drawBar();
    return deadEnd(found ? "This page is not open to you" : "There is no such page");
  }
  const name = found.pattern.exec(location.hash)[1];
  document.title = [found.title, name, "Stopwise"].filter(Boolean).join(" · ");
  drawBar(name, found.title);
  found.show({ ...page, me, name });
}

/** Ends the page on show. The new one draws in `root`, works until `signal` aborts, and can `fail` or `end`. */
function newPage() {
  visit.abort();
  const { signal } = (visit = new AbortController());
  const [main, root] = [document.getElementById("page"), h("div.stack")];
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  showTrouble("looking", null);
  main.replaceChildren(root);
  main.focus({ preventScroll: true });
  scrollTo(0, 0);
  function fail(error) {
    if (signal.aborted) return;
    if (error.code === "unknown_queue") deadEnd("There is no such queue", "It may have been deleted.");
    else deadEnd("This page cannot be shown", explain(error), button("Try again", route));
  }
  return { root, signal, fail, end: () => visit.abort() };
}

function deadEnd(title, detail, action) {
  const home = link("Go to the start", "#/", { class: "primary" });
  newPage().root.append(blank("alert", title, h("p", detail), h("div.row", action, home)));
}

function signIn(complaint) {
  me = known = null;
  document.title = "Sign in · Stopwise";
  drawBar();
  signInPage(newPage(), complaint, (secret) => {
    if (location.hash === SWITCH) history.replaceState(null, "", "#/");
    session.useToken(secret);
    return route();
  });
}

async function leave() {
  visit.abort();
  // If this fails, the items go to others when their leases end.
  if (me.role !== "viewer")
    await post("/v1/me/releases", { annotator: session.ownName(me) }, { seconds: 3 }).catch(() => {});
  session.forgetPerson(me);
  signIn();
}

function drawBar(queue, title) {
  const crumbs = [
    queue &&
      h(
        me.role === "annotator" ? "span" : "a",
        me.role === "annotator" ? {} : { href: queueLink(queue) },
        queue,
      ),
    title && title !== "Queues" && h("span", title),
  ];
  update(
    document.getElementById("bar"),
    h("nav", { "aria-label": "Breadcrumbs" }, h("a.brand", { href: "#/" }, "Stopwise"), crumbs),
    me &&
      h(
        "div.row",
        me.role === "admin" && link("API", "docs", { class: "quiet wide-only" }),
        h("span.who", quoted(session.ownName(me))),
        session.accounts().length > 1 && link("Switch", SWITCH, { class: "quiet" }),
        button("Sign out", leave, { class: "quiet" }),
      ),
  );
}

addEventListener("hashchange", route);
addEventListener("stopwise:refused", ({ detail: secret }) => {
  const isOwn = secret && secret === session.token();
  session.forget(secret);
  if (isOwn) signIn("That token is unknown, or has been revoked.");
});
// Another tab has signed out.
addEventListener("storage", () => me && !session.token() && signIn());
ignoreSecondClicks();
route();
