// Calls to the public HTTP API. Paths are relative to the page, so it also works under a proxy's prefix.

import { token } from "./session.js";
import { plainly } from "./wording.js";

export class Problem extends Error {
  constructor(status, { code = "unreachable", detail = "Stopwise cannot be reached." } = {}) {
    super(plainly(detail));
    Object.assign(this, { status, code, detail });
  }

  /** Whether the same request may work later. */
  get passing() {
    return [0, 408, 429].includes(this.status) || this.status >= 500;
  }
}

export const queuePath = (name, rest = "") => `/v1/queues/${encodeURIComponent(name)}${rest}`;
export const datasetPath = (name, rest = "") => `/v1/datasets/${encodeURIComponent(name)}${rest}`;
export const itemPath = (queue, id) => queuePath(queue, `/items/${encodeURIComponent(id)}`);

export const get = (path, options) => call("GET", path, options);
export const post = (path, body, options) => call("POST", path, { body, ...options });
export const put = (path, body) => call("PUT", path, { body });
export const patch = (path, body) => call("PATCH", path, { body });
export const remove = (path) => call("DELETE", path);

/** `as: "file"` gives a File, named as the server suggests. `seconds` gives up on a silent connection. */
async function call(method, path, { body, query = {}, as, seconds, keepalive } = {}) {
  const secret = token();
  const search = new URLSearchParams(Object.entries(query).filter(([, value]) => value != null)).toString();
  let response, content;
  try {
    response = await fetch(`.${path}${search && "?"}${search}`, {
      method,
      headers: { Authorization: `Bearer ${secret}`, ...(body && { "Content-Type": "application/json" }) },
      body: body && JSON.stringify(body),
      keepalive,
      signal: seconds && AbortSignal.timeout(seconds * 1000),
    });
    content = await (as === "file" && response.ok ? response.blob() : response.text());
  } catch {
    throw new Problem(0);
  }
  if (typeof content === "string") return outcome(response.status, content, secret);
  const name = /filename="([^"]+)"/.exec(response.headers.get("Content-Disposition"))?.[1] ?? "download";
  return new File([content], name, { type: content.type });
}

/** Sends a file with form fields. This uses XMLHttpRequest because fetch does not report progress. */
export function sendFile(method, path, file, { fields = {}, onProgress = () => {}, signal } = {}) {
  const [form, secret] = [new FormData(), token()];
  for (const [name, values] of Object.entries(fields)) {
    for (const value of [values].flat()) form.append(name, value);
  }
  form.append("file", file);
  return new Promise((resolve) => {
    const request = new XMLHttpRequest();
    request.open(method, `.${path}`);
    request.setRequestHeader("Authorization", `Bearer ${secret}`);
    request.upload.onprogress = (event) => onProgress(event.loaded / event.total);
    request.onloadend = () => resolve(request);
    signal?.addEventListener("abort", () => request.abort());
    request.send(form);
  }).then(async ({ status, responseText }) => {
    if (!status) await requireUnchanged(file);
    return outcome(status, responseText, secret);
  });
}

/** A browser will not read a file that was saved after it was chosen, and reports that as a lost connection. */
const requireUnchanged = (file) =>
  file
    .slice(0, 1)
    .arrayBuffer()
    .catch(() => {
      throw new Problem(422, {
        code: "file_changed",
        detail: "The file has changed or moved since you chose it. Choose it again.",
      });
    });

function outcome(status, text, secret) {
  if (status === 401) dispatchEvent(new CustomEvent("stopwise:refused", { detail: secret }));
  if (status === 204) return null;
  let content;
  try {
    content = JSON.parse(text);
  } catch {
    // Not from Stopwise: a proxy's error page, or the sign-in page of a wireless network.
    if (status < 400) throw new Problem(0);
    throw new Problem(status, { detail: `A server on the way to Stopwise answered with status ${status}.` });
  }
  if (status >= 400) throw new Problem(status, content);
  return content;
}
