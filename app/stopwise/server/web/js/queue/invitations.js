// The links that let people in.

import { get, post, remove } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { ask, dialog, field, mistake, select, textInput } from "../lib/forms.js";
import { ownName, signInLink } from "../lib/session.js";
import { button, notice, quoted, toast } from "../lib/widgets.js";
import { lookalike } from "../parts/actions.js";

const ROLES = [
  ["annotator", "Label items"],
  ["viewer", "See the dashboard and download results"],
];

export function invitation(token, done) {
  const confirm = () =>
    ask(
      "Revoke this link?",
      h("p", "The link of ", quoted(token.name), " stops working at once. Their answers stay."),
      {
        action: "Revoke",
        tone: "danger",
        submit: () => remove(`/v1/tokens/${token.id}`).then(done),
      },
    );
  return h(
    "li",
    h(
      "span.clip",
      quoted(token.name),
      h("span.soft", ` has a link to ${token.role === "viewer" ? "watch" : "label"}`),
    ),
    button("Revoke", confirm, { class: "quiet small", "aria-label": `Revoke the link of ${token.name}` }),
  );
}

export function invite(queue, done) {
  const fields = [
    field("Name", textInput("name"), "Their answers are logged under it, so give each person their own"),
    field("They may", select("role", ROLES)),
  ];
  ask("Invite someone", fields, {
    action: "Make a link",
    async submit({ name, role }) {
      await refuseNamesake(queue, name.trim());
      const made = await post("/v1/tokens", { name: name.trim(), role, queue: queue.name });
      done();
      // After this dialog has closed and handed the focus back.
      setTimeout(showLink, 0, made);
    },
  });
}

/** Two people of one name would be given the same items, and overwrite each other's answers. */
async function refuseNamesake(queue, name) {
  const [{ tokens }, me] = await Promise.all([get("/v1/tokens"), get("/v1/me")]);
  const taken = tokens.filter((token) => [null, queue.name].includes(token.queue)).map((token) => token.name);
  const twin = lookalike(name, taken);
  if (twin)
    throw mistake(`“${twin}” has a link to this queue already. Use another name, or revoke that link first.`);
  if (lookalike(name, [me.name, ownName(me)]))
    throw mistake("That is the name that you label under. Use another.");
}

function showLink({ name, token }) {
  const address = h("input", { readonly: true, value: signInLink(token), onfocus: () => address.select() });
  async function copy() {
    address.select();
    // The clipboard's newer interface is missing on plain HTTP.
    toast(document.execCommand("copy") ? "The link is copied." : "Copy the selected link by hand.");
  }
  const isLocal = /^(localhost|127\..*|\[::1\])$/.test(location.hostname);
  dialog(
    "The link is ready",
    field(["Send this to ", quoted(name)], address, "It is shown only now, and opens this queue alone."),
    isLocal &&
      notice(
        "warn",
        "This address works only on this computer. To let others in, start Stopwise with ",
        h("code", "--host 0.0.0.0"),
        " and put this computer's name in the link.",
      ),
    h("div.row.end", button("Copy the link", copy, { class: "primary" })),
  );
}
