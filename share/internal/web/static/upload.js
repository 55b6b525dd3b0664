// The upload page: files come from the picker, a drop or a paste, and wait their turn.
import { base, expiryOf, loggedOut, toast } from "./api.js";
import { Protections } from "./late.js";
import { Row } from "./row.js";
import { Failure, Upload } from "./tus.js";

const atOnce = 3;
const form = /** @type {HTMLFormElement} */ (document.getElementById("upload"));
const picker = /** @type {HTMLInputElement} */ (document.getElementById("picker"));
const list = /** @type {HTMLElement} */ (document.getElementById("uploads"));
const endpoint = String(form.dataset.endpoint);
const isOwner = !endpoint.startsWith(`${base}/api/guest/`);

/** @type {(() => Promise<void>)[]} */
const queue = [];
let running = 0;
/** The uploads on this page that have not ended, by what they send. @type {Set<string>} */
const unfinished = new Set();
/** The files in the list, each with what brings its link up to date. @type {Map<Protections, () => void>} */
const listed = new Map();
let typingTimer = 0;

function advance() {
  for (let job; running < atOnce && (job = queue.shift()); ) {
    running++;
    job().finally(() => {
      running--;
      advance();
    });
  }
}

/**
 * @param {File[]} files
 * @returns {boolean} whether the form's choices were valid
 */
function add(files) {
  if (!form.checkValidity()) {
    form.querySelector("details:has(:invalid)")?.setAttribute("open", "");
    return form.reportValidity();
  }
  const data = new FormData(form);
  try {
    const expiry = expiryOf(data);
    const rows = files.flatMap((file) => start(file, data, expiry) ?? []);
    list.prepend(...rows);
    rows[0]?.scrollIntoView({ block: "nearest" });
    return true;
  } catch (error) {
    toast(/** @type {Error} */ (error).message);
    return false;
  }
}

/**
 * @param {File} file
 * @param {FormData} data
 * @param {Record<string, string>} expiry
 * @returns {HTMLElement | undefined} its row, unless it is on its way already
 */
function start(file, data, expiry) {
  const [note, passphrase, maxDownloads] = ["note", "passphrase", "maxDownloads"].map((name) => String(data.get(name) ?? ""));
  // A later page resumes only with the same choices. A passphrase must not be stored, so its upload is not remembered.
  const key = JSON.stringify([endpoint, file.name, file.size, file.lastModified, data.get("lifetime"), data.get("date"), note, maxDownloads]);
  const identity = key + passphrase;
  if (unfinished.has(identity)) return void toast(`${file.name} is in the list already.`);
  unfinished.add(identity);

  const metadata = { filename: file.name, filetype: file.type, ...expiry, note, passphrase, maxDownloads };
  const upload = new Upload(file, endpoint, metadata, passphrase ? "" : key);
  const row = new Row(file);
  upload.onProgress = (bytes) => row.showProgress(bytes);
  upload.onPause = (failure) => row.show("waiting", `${failure.message} Trying again…`);
  const protections = new Protections({ passphrase, maxDownloads });
  const term = expiry.lifetime === "never" ? "never expires" : `expires ${expiry.lifetime ? `after ${form.lifetime.selectedOptions[0].text}` : `on ${new Date(expiry.expiration).toLocaleString()}`}`;
  let id = "";
  const send = async () => {
    try {
      id ||= await upload.send();
      // A link that is on show stays, since the click that ended the typing may be on its Copy button.
      if (protections.pending) row.part(".status").textContent = "Protecting it…";
      await protections.save(id).catch((error) => {
        throw new Error(`The file is uploaded, but not protected. ${error.message}`);
      });
      row.showLink(`${location.origin}${base}/-${id}`, [term, ...(isOwner ? protections.describe() : [])]);
      unfinished.delete(identity);
    } catch (error) {
      const expired = isOwner && error instanceof Failure && error.status === 401;
      row.show("failed", expired ? loggedOut : /** @type {Error} */ (error).message);
      row.part(".retry").hidden = error instanceof Failure && [400, 413].includes(error.status); // it would fail again
    }
  };
  const enqueue = () => {
    row.show("queued", "Waiting");
    queue.push(send);
    advance();
  };
  row.part(".retry").onclick = enqueue;
  row.part(".cancel").onclick = () => {
    upload.cancel();
    listed.delete(protections);
    unfinished.delete(identity);
    row.element.remove();
  };
  listed.set(protections, () => id && send());
  enqueue();
  return row.element;
}

/**
 * @param {string} text
 * @returns {File}
 */
function textFile(text) {
  const stamp = new Date().toISOString().slice(0, 19).replace(/[T:]/g, "-");
  return new File([text], `text-${stamp}.txt`, { type: "text/plain; charset=utf-8" });
}

/**
 * Gives a passphrase or a download limit to the listed files that lack one. An expiry is not passed on: one that is meant
 * for the next file must not delete an earlier one.
 * @param {Event} event
 */
function passOn(event) {
  const field = /** @type {HTMLInputElement} */ (event.target);
  if (["", "text"].includes(field.name) || !field.validity.valid || listed.size === 0) return;
  const final = event.type === "change";
  const taken = [...listed.keys()].filter((protections) => protections.offer(field.name, field.value, final)).length;
  clearTimeout(typingTimer);
  typingTimer = setTimeout(() => listed.forEach((update, protections) => protections.pending && update()), final ? 0 : 500);
  if (!final) return;
  toast(taken ? `This also applies to ${taken === 1 ? "the file" : `${taken} files`} in the list.` : "This applies to the files that you choose next.");
}

form.addEventListener("input", passOn);
form.addEventListener("change", passOn);
form.addEventListener("submit", (event) => event.preventDefault());
picker.addEventListener("change", () => {
  add([...(picker.files ?? [])]);
  picker.value = "";
});
document.getElementById("send-text")?.addEventListener("click", () => {
  if (!form.text.value) form.text.focus();
  else if (add([textFile(form.text.value)])) form.text.value = "";
});

document.addEventListener("paste", (event) => {
  const files = [...(event.clipboardData?.files ?? [])];
  const text = event.clipboardData?.getData("text/plain");
  const typing = /** @type {Element} */ (event.target).matches?.("input:not([type=file]), textarea");
  if (typing && text) return;
  event.preventDefault();
  if (files.length > 0) return void add(files);
  if (!text) return;
  // Text is shown before it is sent, since a clipboard often holds something other than was meant.
  form.text.closest("details").open = true;
  form.text.value += text;
  form.text.focus();
});

document.addEventListener("dragover", (event) => {
  if (!event.dataTransfer?.types.includes("Files")) return;
  event.preventDefault();
  document.body.classList.add("dragging");
});
document.addEventListener("dragleave", (event) => event.relatedTarget || document.body.classList.remove("dragging"));
document.addEventListener("drop", (event) => {
  if (!event.dataTransfer?.types.includes("Files")) return;
  event.preventDefault();
  document.body.classList.remove("dragging");
  const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
  const files = items.filter((item) => !item.webkitGetAsEntry()?.isDirectory);
  if (files.length < items.length) toast("A folder cannot be uploaded. Pack it into an archive first.");
  add(files.flatMap((item) => item.getAsFile() ?? []));
});

addEventListener("beforeunload", (event) => {
  if (running > 0 || [...listed.keys()].some((protections) => protections.pending)) event.preventDefault();
});
