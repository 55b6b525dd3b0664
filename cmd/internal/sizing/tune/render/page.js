// Draws the curve of time against the container's size.

/**
 * @typedef {object} Point
 * @property {number} size @property {number} median @property {number} min @property {number} max
 * @property {string} series @property {string} kind @property {string} label @property {boolean} finished
 */
/** @type {{points: Point[], baseline: number, allowed: number, recommended: number}} */
const curve = data;

const seriesColours = ["--grey", "--blue", "--violet", "--teal", "--amber", "--olive"];

/** @param {number} seconds @returns {string} */
function formatSeconds(seconds) {
  return seconds > 0 && seconds < 1 ? `${Number((seconds * 1000).toPrecision(3))} ms` : `${Number(seconds.toPrecision(3))} s`;
}

/** @param {Element} element @param {number} index of a series */
function paint(element, index) {
  /** @type {HTMLElement} */ (element).style.setProperty("--colour", `var(${seriesColours[index % seriesColours.length]})`);
}

/** @param {SVGSVGElement} svg @param {Point[][]} series */
function drawCurve(svg, series) {
  const sizes = [...curve.points.map((p) => p.size), curve.recommended].filter((size) => size > 0);
  const least = Math.min(...sizes), most = Math.max(...sizes), pad = Math.max((most - least) * 0.05, most * 0.02);
  // One thrashing run would flatten the knee, so a point that is far slower is drawn at the top, with its figure.
  const slowest = Math.min(Math.max(curve.allowed, ...series.flat().map((p) => p.max)), 4 * curve.allowed);
  const { x, y: scale, left, right, top, bottom } = drawAxes(svg, 320,
    { low: Math.max(least - pad, 0), high: most + pad, ticks: sizeTicks },
    { low: 0, high: slowest * 1.15, ticks: (low, high, count) => numberTicks(low, high, count, formatSeconds) });
  const y = (/** @type {number} */ seconds) => Math.max(scale(seconds), top);

  add(svg, "rect", { class: "allowed", x: left, width: right - left, y: y(curve.allowed), height: Math.max(y(curve.baseline) - y(curve.allowed), 1) });
  if (curve.recommended > 0) {
    const at = x(curve.recommended), onRight = at < (left + right) / 2;
    add(svg, "line", { class: "recommended", x1: at, x2: at, y1: top - 14, y2: bottom });
    add(svg, "text", { class: "recommended", x: at + (onRight ? 6 : -6), y: top - 5, "text-anchor": onRight ? "start" : "end" },
      `Recommended: ${formatSize(curve.recommended)}`);
  }
  series.forEach((points, index) => {
    const group = add(svg, "g");
    paint(group, index);
    add(group, "polyline", { class: "line", points: points.map((p) => `${x(p.size)},${y(p.median)}`).join(" ") });
    for (const p of points) {
      add(group, "line", { class: "range", x1: x(p.size), x2: x(p.size), y1: y(p.min), y2: y(p.max) });
      const dot = add(group, "circle", { class: `point ${p.kind}`, cx: x(p.size), cy: y(p.median), r: p.kind === "chosen" ? 6.5 : 5 });
      add(dot, "title", {}, p.label);
      if (scale(p.median) < top) add(group, "text", { x: x(p.size) + 9, y: top + 4 }, `↑ ${formatSeconds(p.median)}`);
    }
  });
  for (const p of curve.points.filter((p) => !p.finished)) {
    add(add(svg, "path", { class: "cross", d: `M${x(p.size) - 5},${top + 6}l10,10m0,-10l-10,10` }), "title", {}, p.label);
  }
}

if (curve.baseline > 0) {
  const section = document.getElementById("curve"), svg = section.querySelector("svg"), legend = section.querySelector(".legend");
  const finished = curve.points.filter((p) => p.finished), names = [...new Set(finished.map((p) => p.series))];
  section.hidden = false;
  names.forEach((name, index) => {
    const item = add(legend, "li");
    paint(add(item, "span", { class: "swatch" }), index);
    item.append(name);
  });
  const band = add(legend, "li");
  add(band, "span", { class: "swatch" }).style.setProperty("--colour", "color-mix(in srgb, var(--good) 25%, transparent)");
  band.append("Slowdown allowed");
  drawToFit(svg.parentElement, () => drawCurve(svg, names.map((name) => finished.filter((p) => p.series === name).sort((a, b) => a.size - b.size))));
}
