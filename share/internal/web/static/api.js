// What every page's script needs.

/** What every path of the server starts with: nothing, or a path such as /share. */
export const base = new URL("..", import.meta.url).pathname.slice(0, -1);

/**
 * Calls the server, and throws its message if it refuses.
 * @param {string} method
 * @param {string} url
 * @param {object} [body] is sent as JSON
 * @returns {Promise<void>}
 */
export async function call(method, url, body) {
  const headers = { "Content-Type": "application/json" };
  const response = await fetch(url, { method, headers, body: body && JSON.stringify(body) }).catch(() => {
    throw new Error("The server cannot be reached. Check the connection and try again.");
  });
  if (response.status === 401 && url !== `${base}/api/auth`) throw new Error(loggedOut);
  if (!response.ok) throw new Error(explain(response.status, response.headers.get("Content-Type"), await response.text()));
}

export const loggedOut = "You are logged out. Log in from another tab, and try again.";

/**
 * Returns the server's own message, but not a proxy's page.
 * @param {number} status
 * @param {string | null} type
 * @param {string} body
 * @returns {string}
 */
export function explain(status, type, body) {
  return (type?.startsWith("text/plain") && body.trim()) || `The server answered with status ${status}.`;
}

let toastTimer = 0;

/** @param {string} text is shown for a moment */
export function toast(text) {
  const element = /** @type {HTMLElement} */ (document.getElementById("toast"));
  element.textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (element.textContent = ""), 2000 + 50 * text.length);
}

/**
 * Returns what a form's "lifetime" and "date" fields ask for, as the API takes it.
 * @param {FormData} data
 * @returns {Record<string, string>}
 */
export function expiryOf(data) {
  if (data.get("lifetime") !== "custom") return { lifetime: String(data.get("lifetime")) };
  const date = new Date(String(data.get("date")));
  if (!(date.getTime() > Date.now() + 3600_000)) throw new Error("Choose a date of expiry at least an hour ahead.");
  return { expiration: date.toISOString() };
}
