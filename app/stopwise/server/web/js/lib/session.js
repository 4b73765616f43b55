// Who is signed in. The browser keeps every link that was opened in it, and each tab uses one of them.

const ACCOUNTS = "stopwise.accounts";
const TOKEN = "stopwise.token";
const ADMIN_NAME = "stopwise.annotator";

/** Each has a `token` and, once the server has said whose that is, a `role`, a `name` and a `queue`. */
export const accounts = () => JSON.parse(localStorage.getItem(ACCOUNTS)) ?? [];
const keep = (list) => localStorage.setItem(ACCOUNTS, JSON.stringify(list));
const others = (secret) => accounts().filter((account) => account.token !== secret);
const own = () => accounts().find((account) => account.token === sessionStorage.getItem(TOKEN));

/** Nothing once it has been signed out, in whichever tab. */
export const token = () => own()?.token;

export function useToken(secret) {
  sessionStorage.setItem(TOKEN, secret);
  if (!own()) keep([...accounts(), { token: secret }]);
}

export const remember = (secret, me) =>
  keep(accounts().map((account) => (account.token === secret ? { ...me, token: secret } : account)));

/** Takes the token that opens `queue`, if it is clear whose that must be. A tab never changes person. */
export function settleOn(queue) {
  const [mine, isNewTab] = [own(), sessionStorage.getItem(TOKEN) === null];
  const opens = (account) => !queue || !account.queue || account.queue === queue;
  if (mine ? opens(mine) : !isNewTab) return;
  const fitting = accounts().filter((account) => opens(account) && (!mine || account.name === mine.name));
  if (fitting.length === 1) useToken(fitting[0].token);
}

export const forget = (secret) => keep(others(secret));

/** With all their invitations, so that the next person at this browser finds none of them. */
export const forgetPerson = (me) => keep(others(token()).filter(({ name }) => name !== me.name));

export const signInLink = (secret) => `${location.origin}${location.pathname}#token=${secret}`;

/** The name that answers are logged under. Only an admin's token leaves a choice. */
export const ownName = (me) => (me.role === "admin" && localStorage.getItem(ADMIN_NAME)) || me.name;
export const chooseName = (name) => localStorage.setItem(ADMIN_NAME, name);

// Version 0.1 kept one token.
if (localStorage.getItem(TOKEN)) {
  useToken(localStorage.getItem(TOKEN));
  localStorage.removeItem(TOKEN);
}
