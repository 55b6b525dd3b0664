// Draws one stretch of the timeline.

/** @typedef {ReturnType<typeof drawAxes>} Plot */

const stripHeight = 42;

/**
 * @param {SVGSVGElement} svg @param {Chart} chart @param {number} low @param {number} high
 * @returns {Plot & {floor: number}} floor is the foot of the last strip.
 */
function drawTimeline(svg, chart, low, high) {
  const first = indexAt(chart.times, low), last = Math.min(indexAt(chart.times, high) + 1, chart.times.length - 1);
  const shown = Array.from({ length: last - first + 1 }, (_, i) => first + i);
  const highest = (/** @type {(i: number) => number} */ value) => Math.max(...shown.map(value));
  const peak = highest((i) => chart.layers.reduce((sum, layer) => sum + layer.values[i], 0));
  // A limit far above the use would flatten it.
  const ceiling = Math.max(peak, 1, ...chart.lines.map((line) => highest((i) => line.values[i])).filter((top) => top <= peak * 8));

  const height = svg.clientWidth < 560 ? 230 : 300;
  const plot = drawAxes(svg, height, { low, high, ticks: (from, to, count) => timeTicks(chart, from, to, count) },
    { low: 0, high: ceiling * 1024 * 1.06, ticks: sizeTicks });
  const floor = height + chart.strips.length * stripHeight;
  svg.setAttribute("height", String(floor + 2));
  add(add(svg, "clipPath", { id: "inside" }), "rect", { x: plot.left, y: plot.top, width: Math.max(plot.right - plot.left, 0), height: floor });
  const inside = add(svg, "g", { "clip-path": "url(#inside)" });
  const x = (/** @type {number} */ i) => plot.x(chart.times[i]).toFixed(1);
  const trace = (/** @type {(i: number) => number} */ y) => shown.map((i) => `${x(i)},${y(i).toFixed(1)}`);

  const sums = chart.times.map(() => 0);
  let below = trace(() => plot.bottom);
  for (const layer of chart.layers) {
    const above = trace((i) => plot.y((sums[i] += layer.values[i]) * 1024));
    add(inside, "polygon", { points: [...above, ...below.reverse()].join(" "), fill: `var(--${layer.colour})`, "fill-opacity": 0.9 });
    below = above;
  }
  for (const { values, colour, name } of chart.lines) {
    const y = (/** @type {number} */ i) => plot.y(Math.min(values[i], ceiling * 2) * 1024).toFixed(1);
    const d = shown.map((i) => (!values[i] ? "" : i > first && values[i - 1] ? `H${x(i)}V${y(i)}` : `M${x(i)},${y(i)}`)).join("");
    add(inside, "path", { d, fill: "none", stroke: `var(--${colour})`, "stroke-width": name === "limit" ? 1.5 : 1, "stroke-dasharray": "5 4" });
    const known = shown.find((i) => values[i]);
    if (name === "limit" && known !== undefined) {
      const size = values[known] * 1024, beyond = values[known] > ceiling;
      mark(svg, plot.left + 6, beyond ? plot.top - 6 : plot.y(size) - 6, "start", colour, `limit ${formatSize(size)}${beyond ? ", far above" : ""}`);
    }
  }
  chart.strips.forEach((strip, row) => {
    const foot = height + (row + 1) * stripHeight, top = highest((i) => strip.values[i]);
    const y = linearScale(0, top, foot, foot - stripHeight + 20), line = trace((i) => y(strip.values[i])).join(" ");
    add(inside, "polygon", { points: `${x(first)},${foot} ${line} ${x(last)},${foot}`, fill: `var(--${strip.colour})`, "fill-opacity": 0.2 });
    add(inside, "polyline", { points: line, fill: "none", stroke: `var(--${strip.colour})` });
    mark(svg, plot.left, foot - stripHeight + 15, "start", "muted", `${strip.name}, up to ${formatStrip(strip, top)}`);
  });
  drawMoments(svg, inside, chart, plot, shown);
  return { ...plot, floor };
}

/**
 * Draws what happened: collections, pressure, kills and the end.
 * @param {SVGSVGElement} svg @param {SVGGElement} inside @param {Chart} chart @param {Plot} plot @param {number[]} shown
 */
function drawMoments(svg, inside, chart, plot, shown) {
  const visible = (/** @type {number} */ x) => x >= plot.left - 0.5 && x <= plot.right + 0.5;
  const collections = new Set(chart.collections.map((time) => Math.round(plot.x(time) / 2) * 2).filter(visible));
  add(inside, "path", { class: "collections", d: [...collections].map((x) => `M${x - 0.5},${plot.bottom}v-6`).join(""), stroke: "var(--ink)", opacity: 0.55 });

  ["amber", "bad"].forEach((colour, level) => {
    const d = shown.slice(0, -1).filter((i) => chart.pressure[i] === level + 1)
      .map((i) => `M${plot.x(chart.times[i]).toFixed(1)},${plot.bottom + 2}H${plot.x(chart.times[i + 1]).toFixed(1)}`).join("");
    add(inside, "path", { d, stroke: `var(--${colour})`, "stroke-width": 4 });
  });

  for (const event of [...chart.events.filter((e) => e.kind === "kill"), chart.end]) {
    if (!event || !visible(plot.x(event.time))) continue;
    const x = plot.x(event.time), colour = event.kind === "kill" ? "bad" : "muted";
    add(svg, "line", { class: event.kind, x1: x, x2: x, y1: 3, y2: plot.bottom, stroke: `var(--${colour})`, "stroke-width": 1.5 });
    if (event === chart.end) mark(svg, x - 6, 13, "end", colour, event.text).style.fontWeight = "600";
  }
}

/**
 * Writes a label that can be read over the chart.
 * @param {SVGSVGElement} svg @param {number} x @param {number} y @param {string} anchor @param {string} colour @param {string} text
 * @returns {SVGTextElement}
 */
function mark(svg, x, y, anchor, colour, text) {
  return add(svg, "text", { class: "mark", x, y, "text-anchor": anchor, style: `--colour: var(--${colour})` }, text);
}
