// What every page's script starts with: its data, elements made safely, and a chart's scales and axes.

/** @type {any} The Page's Data. */
const data = JSON.parse(document.getElementById("data").textContent);

/** @typedef {Record<string, string|number>} Attributes */
/** @typedef {{value: number, label: string}} Tick */
/** @typedef {((value: number) => number) & {invert: (place: number) => number}} Scale */

/**
 * Adds an element to parent, as SVG if that is. Text is never read as markup.
 * @param {Element} parent @param {string} tag @param {Attributes} [attributes] @param {string} [text]
 * @returns {any}
 */
function add(parent, tag, attributes = {}, text = "") {
  const element = document.createElementNS(parent.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.textContent = text;
  return parent.appendChild(element);
}

/** Prints a size as bytesize.Format does. @param {number} bytes @returns {string} */
function formatSize(bytes) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
  for (; Math.abs(bytes) >= 1023.5 && units.length > 1; units.shift()) bytes /= 1024;
  const digits = units[0] === "B" || Math.abs(bytes) >= 100 ? 0 : Math.abs(bytes) < 10 ? 2 : 1;
  return `${Number(bytes.toFixed(digits))} ${units[0]}`;
}

/**
 * Maps the values from low to high onto the places from start to end.
 * @param {number} low @param {number} high @param {number} start @param {number} end @returns {Scale}
 */
function linearScale(low, high, start, end) {
  const slope = (end - start) / (high - low || 1);
  return Object.assign((/** @type {number} */ value) => start + (value - low) * slope,
    { invert: (/** @type {number} */ place) => low + (place - start) / slope });
}

/**
 * Returns the multiples of step from low to high.
 * @param {number} low @param {number} high @param {number} step @param {(value: number) => string} format
 * @returns {Tick[]}
 */
function ticksEvery(low, high, step, format) {
  const first = Math.ceil(low / step - 1e-9), count = Math.floor(high / step + 1e-9) - first + 1;
  return Array.from({ length: Math.min(count, 100) || 0 }, (_, i) => {
    const value = Number(((first + i) * step).toPrecision(15));
    return { value, label: format(value) };
  });
}

/** Returns the first of 1, 2, 5, 10, 20... that is not under least. @param {number} least @returns {number} */
function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least || 1));
  return power * ([1, 2, 5].find((m) => m * power >= least) ?? 10);
}

/**
 * Returns up to about count round numbers.
 * @param {number} low @param {number} high @param {number} count @param {(value: number) => string} [format]
 * @returns {Tick[]}
 */
function numberTicks(low, high, count, format = (value) => value.toLocaleString("en-US")) {
  return ticksEvery(low, high, roundStep((high - low) / count), format);
}

/** Returns up to about count round sizes. @param {number} low @param {number} high @param {number} count @returns {Tick[]} */
function sizeTicks(low, high, count) {
  return ticksEvery(low, high, 2 ** Math.ceil(Math.log2(Math.max((high - low) / count, 1))), formatSize);
}

/**
 * Empties an <svg class="chart">, and draws its grid and labels at its width on the screen, one unit to a pixel.
 * @param {SVGSVGElement} svg
 * @param {number} height
 * @param {{low: number, high: number, ticks: (low: number, high: number, count: number) => Tick[]}} across
 * @param {typeof across} up
 * @returns {{x: Scale, y: Scale, left: number, right: number, top: number, bottom: number}}
 */
function drawAxes(svg, height, across, up) {
  const width = svg.clientWidth, left = 62, right = width - 12, top = 20, bottom = height - 26;
  const x = linearScale(across.low, across.high, left, right), y = linearScale(up.low, up.high, bottom, top);
  svg.replaceChildren();
  svg.setAttribute("height", String(height));
  for (const { value, label } of up.ticks(up.low, up.high, Math.max((bottom - top) / 36, 2))) {
    const at = Math.round(y(value)) + 0.5;
    add(svg, "line", { class: "grid", x1: left, x2: right, y1: at, y2: at });
    add(svg, "text", { x: left - 8, y: at + 4, "text-anchor": "end" }, label);
  }
  for (const { value, label } of across.ticks(across.low, across.high, Math.max((right - left) / 84, 4))) {
    const at = Math.round(x(value)) + 0.5;
    add(svg, "line", { class: "grid", x1: at, x2: at, y1: bottom, y2: bottom + 5 });
    add(svg, "text", { x: Math.min(at, width - label.length * 3.8), y: bottom + 19, "text-anchor": "middle" }, label);
  }
  return { x, y, left, right, top, bottom };
}

/** Calls draw now, and whenever the element's width changes. @param {Element} element @param {() => void} draw */
function drawToFit(element, draw) {
  let width = element.clientWidth;
  draw();
  new ResizeObserver(() => {
    if (element.clientWidth === width) return;
    width = element.clientWidth;
    requestAnimationFrame(draw);
  }).observe(element);
}
