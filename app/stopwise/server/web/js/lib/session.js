// The token. Each tab has its own, so an admin can try an invitation link and stay signed in elsewhere.

const TOKEN = "stopwise.token";
const ROLE = "stopwise.role";
const ADMIN_NAME = "stopwise.annotator";

export const token = () => sessionStorage.getItem(TOKEN) ?? localStorage.getItem(TOKEN);

export function useToken(secret) {
  sessionStorage.setItem(TOKEN, secret);
}

/** Keeps this tab's token for later visits, unless that would displace an admin's. */
export function remember(role) {
  useToken(token());
  if (role !== "admin" && localStorage.getItem(ROLE) === "admin") return;
  localStorage.setItem(TOKEN, token());
  localStorage.setItem(ROLE, role);
}

export function forget() {
  if (localStorage.getItem(TOKEN) === token()) {
    localStorage.removeItem(TOKEN);
    localStorage.removeItem(ROLE);
  }
  // Empty rather than absent, so that this tab does not fall back on another's token.
  useToken("");
}

export const signInLink = (secret) => `${location.origin}${location.pathname}#token=${secret}`;

/** The name that answers are logged under. Only an admin's token leaves a choice. */
export const ownName = (me) => (me.role === "admin" && localStorage.getItem(ADMIN_NAME)) || me.name;
export const chooseName = (name) => localStorage.setItem(ADMIN_NAME, name);
