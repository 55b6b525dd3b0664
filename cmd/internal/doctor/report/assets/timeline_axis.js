// The timeline's data, and how its times are written.

/** @typedef {{name: string, colour: string, about: string, unit: string, values: number[]}} Column */
/** @typedef {{time: number, kind: string, text: string}} ChartEvent */
/**
 * @typedef {object} Chart See chart.go.
 * @property {number} started @property {number[]} times @property {?string[]} labels @property {number} focus
 * @property {Column[]} layers @property {Column[]} lines @property {Column[]} strips @property {number[]} pressure
 * @property {number[]} collections @property {ChartEvent[]} events @property {?ChartEvent} end
 */

/** Writes a length of time, such as 1h 5m or 2.25s. @param {number} seconds @returns {string} */
function formatSpan(seconds) {
  const ms = Math.round(seconds * 1000);
  const parts = [[Math.floor(ms / 864e5), "d"], [Math.floor(ms / 36e5) % 24, "h"], [Math.floor(ms / 6e4) % 60, "m"], [ms % 6e4 / 1000, "s"]];
  return parts.filter(([count]) => count).map((part) => part.join("")).join(" ") || "0s";
}

/** Writes a moment by the clock in UTC, or else from the start. @param {Chart} chart @param {number} time @returns {string} */
function formatMoment(chart, time) {
  const date = new Date(chart.started + time * 1000);
  return chart.started && isFinite(+date) ? date.toISOString().replace("T", " ").replace("Z", " UTC") : formatSpan(time);
}

/** @param {Chart} chart @returns {number} The time of the last thing that is known. */
function endOf(chart) {
  return Math.max(chart.times.at(-1), chart.end?.time ?? 0);
}

/** Returns the index of the last of times that is not after time, or 0. @param {number[]} times @param {number} time @returns {number} */
function indexAt(times, time) {
  return Math.max(times.findLastIndex((t) => t <= time), 0);
}

/**
 * Returns the ticks of the time axis. A stretch that reaches the end counts back from it, and any other from the start.
 * @param {Chart} chart @param {number} low @param {number} high @param {number} count @returns {Tick[]}
 */
function timeTicks(chart, low, high, count) {
  const least = (high - low) / count, end = endOf(chart);
  if (chart.labels) {
    const label = (/** @type {number} */ time) => chart.labels[indexAt(chart.times, time)].slice(-18);
    return ticksEvery(low, high, Math.max(roundStep(least * 1.7), 1), label);
  }
  const steps = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200];
  const step = least <= 0.5 ? Math.max(roundStep(least), 0.001) : steps.find((s) => s >= least) ?? roundStep(least / 86400) * 86400;
  if (high < end || low <= chart.times[0]) return ticksEvery(low, high, step, formatSpan);
  return ticksEvery(0, end - low, step, (ago) => (ago ? "−" + formatSpan(ago) : "end"))
    .map(({ value, label }) => ({ value: end - value, label }));
}

/** @param {Column} strip @param {number} value @returns {string} */
function formatStrip(strip, value) {
  return strip.unit === "KiB/s" ? formatSize(value * 1024) + "/s" : value.toLocaleString("en-US") + strip.unit;
}
