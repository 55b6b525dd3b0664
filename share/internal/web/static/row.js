// One upload as the page shows it.

const template = /** @type {HTMLTemplateElement} */ (document.getElementById("upload-row"));

/**
 * @param {number} bytes
 * @returns {string} such as "1.5 MiB"
 */
function size(bytes) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB"];
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), units.length - 1);
  const value = bytes / 1024 ** power;
  return `${value.toFixed(power > 0 && value < 10 ? 1 : 0)} ${units[power]}`;
}

/**
 * @param {number} seconds
 * @returns {string}
 */
function duration(seconds) {
  if (seconds < 90) return `${Math.ceil(seconds)} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

export class Row {
  element = /** @type {HTMLElement} */ (template.content.children[0].cloneNode(true));
  /** Where this stretch of sending began, for the rate. */
  #start = { time: 0, bytes: 0 };

  /** @param {File} file */
  constructor(file) {
    this.file = file;
    this.part(".name").textContent = file.name;
  }

  /**
   * @param {string} selector
   * @returns {HTMLElement}
   */
  part(selector) {
    return /** @type {HTMLElement} */ (this.element.querySelector(selector));
  }

  /**
   * @param {"queued" | "sending" | "waiting" | "failed" | "done"} state
   * @param {string} status
   */
  show(state, status) {
    this.element.dataset.state = state;
    this.part(".status").textContent = status;
    this.part("progress").hidden = state === "done" || state === "failed";
    this.part(".retry").hidden = state !== "failed";
    this.part(".cancel").hidden = state === "done";
    this.part(".cancel").textContent = state === "failed" ? "Remove" : "Cancel";
    this.part(".copy").hidden = this.part(".link").hidden = state !== "done";
  }

  /** @param {number} bytes sent so far */
  showProgress(bytes) {
    if (this.element.dataset.state !== "sending") this.#start = { time: performance.now(), bytes };
    const seconds = (performance.now() - this.#start.time) / 1000;
    const rate = (bytes - this.#start.bytes) / seconds;
    const pace = seconds > 1 && rate > 0 ? ` · ${size(rate)}/s · ${duration((this.file.size - bytes) / rate)} left` : "";
    this.show("sending", `${size(bytes)} of ${size(this.file.size)}${pace}`);
    this.part("progress").setAttribute("value", String(bytes / this.file.size));
  }

  /**
   * @param {string} url
   * @param {string[]} terms on which the file is shared
   */
  showLink(url, terms) {
    Object.assign(this.part(".link"), { href: url, textContent: url });
    this.part(".copy").dataset.copy = url;
    this.show("done", [size(this.file.size), ...terms].join(" · "));
  }
}
