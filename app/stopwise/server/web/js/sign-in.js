import { h } from "./lib/dom.js";
import { field, form, mistake, submitButton, textInput } from "./lib/forms.js";
import { useToken } from "./lib/session.js";
import { notice } from "./lib/widgets.js";

export function signInPage({ root }, complaint, proceed) {
  const input = textInput("token", { type: "password", maxlength: null });
  function submit({ token }) {
    const secret = token.trim().replace(/^.*#token=/, "");
    if (!/^[ -~]+$/.test(secret)) throw mistake("That is not a token or a sign-in link.");
    useToken(secret);
    return proceed();
  }
  root.append(
    h(
      "section.card.stack.sign-in",
      h("h1", "Sign in"),
      h("p.soft", "Open your invitation link, or the link that ", h("code", "stopwise serve"), " printed."),
      complaint && notice("bad", complaint),
      form(field("Or paste the link or token", input), submitButton("Sign in"), submit),
    ),
  );
  input.focus();
}
