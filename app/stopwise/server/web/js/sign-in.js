// The way in: a link that this browser has kept, or a new one.

import { h } from "./lib/dom.js";
import { field, form, mistake, submitButton, textInput } from "./lib/forms.js";
import { accounts } from "./lib/session.js";
import { button, notice, quoted } from "./lib/widgets.js";

const RIGHTS = { admin: "manage", annotator: "label", viewer: "watch" };

const describe = ({ name, role, queue }) =>
  role ? h("span", quoted(name), `: ${RIGHTS[role]} ${queue ?? "every queue"}`) : "A link that did not open";

/** Calls `proceed` with the token. */
export function signInPage({ root }, complaint, proceed) {
  const input = textInput("token", { type: "password", maxlength: null });
  const kept = accounts().map((account) => button(describe(account), () => proceed(account.token)));
  function submit({ token }) {
    const secret = token.trim().replace(/^.*#token=/, "");
    if (!/^[ -~]+$/.test(secret)) throw mistake("That is not a token or a sign-in link.");
    return proceed(secret);
  }
  root.append(
    h(
      "section.card.stack.sign-in",
      h("h1", kept.length ? "Go on as" : "Sign in"),
      complaint && notice("bad", complaint),
      kept.length ? h("div.stack.tight", kept) : h("p.soft", "Open your invitation link."),
      form(field("Or paste the link or token", input), submitButton("Sign in"), submit),
      h(
        "small",
        "No link? Ask an admin to invite you. If you run Stopwise, ",
        h("code", "stopwise link"),
        " on its server prints yours.",
      ),
    ),
  );
  if (!kept.length) input.focus();
}
