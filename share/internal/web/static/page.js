// Behaviour that markup asks for with data- attributes.
import { call, toast } from "./api.js";
import "./forms.js";

/** @type {[Intl.RelativeTimeFormatUnit, number][]} */
const units = [["year", 365 * 86400], ["day", 86400], ["hour", 3600], ["minute", 60]];

/**
 * @param {Date} date
 * @returns {string} such as "in 7 days"
 */
function fromNow(date) {
  const seconds = (date.getTime() - Date.now()) / 1000;
  const unit = units.find(([, length]) => Math.abs(seconds) >= 0.98 * length);
  if (!unit) return seconds > 5 ? "in under a minute" : "just now";
  return new Intl.RelativeTimeFormat("en").format(Math.round(seconds / unit[1]), unit[0]);
}

function showLocalTimes() {
  for (const time of document.querySelectorAll("time")) {
    const date = new Date(time.dateTime);
    time.title = date.toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
    time.textContent = "relative" in time.dataset ? fromNow(date) : time.title;
  }
}

/** Shows each data-when="FIELD=VALUE" only while its form's field has that value. */
function showDependentFields() {
  for (const element of /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll("[data-when]"))) {
    const [name, value] = String(element.dataset.when).split("=");
    element.hidden = element.closest("form")?.[name].value !== value;
    for (const input of element.querySelectorAll("input")) input.disabled = element.hidden;
  }
}

/** @param {string} text */
async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    // A page over plain HTTP has only the old way.
    const focused = /** @type {HTMLElement | null} */ (document.activeElement);
    const field = Object.assign(document.createElement("textarea"), { value: text, className: "offscreen", readOnly: true });
    document.body.append(field);
    field.select();
    const copied = document.execCommand("copy");
    field.remove();
    focused?.focus();
    if (!copied) return void prompt("Copy this:", text);
  }
  toast("Copied");
}

/** @param {HTMLButtonElement} button names a request in data-method and data-url */
async function act(button) {
  const { method = "", url = "", then, confirm: question } = button.dataset;
  if (question && !confirm(question)) return;
  button.disabled = true;
  try {
    await call(method, url);
    then ? location.assign(then) : location.reload();
  } catch (error) {
    toast(/** @type {Error} */ (error).message);
  }
  button.disabled = false;
}

/** @param {Element} live is replaced with its fresh content every two seconds */
async function keepFresh(live) {
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, 2000));
    if (document.hidden || getSelection()?.toString()) continue;
    const html = await fetch(location.href).then((response) => response.text()).catch(() => "");
    const fresh = new DOMParser().parseFromString(html, "text/html").querySelector("[data-live]");
    if (fresh) live.replaceChildren(...fresh.childNodes);
  }
}

document.addEventListener("click", (event) => {
  const button = /** @type {Element} */ (event.target).closest("button");
  if (button?.dataset.copy) copy(button.dataset.copy);
  if (button?.dataset.url) act(button);
});
document.addEventListener("change", showDependentFields);
document.querySelectorAll("[data-live]").forEach(keepFresh);
showDependentFields();
showLocalTimes();
setInterval(showLocalTimes, 30_000);
