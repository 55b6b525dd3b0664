// The timeline's controls: its range, its cursor, and the figures under the cursor.

/** @param {HTMLElement} section @param {Chart} chart */
function showTimeline(section, chart) {
  const svg = section.querySelector("svg"), { times } = chart;
  const start = times[0], end = Math.max(endOf(chart), start + 0.001);
  let low = start, high = end, cursor = chart.focus, plot, rule, selection, dragged = null;

  /** @type {[string, number][]} */
  const lasts = [["Last day", 86400], ["Last hour", 3600], ["Last 10 min", 600], ["Last minute", 60], ["Last 10 s", 10], ["Last second", 1]];
  const ranges = chart.labels ? [] : lasts.filter(([, span]) => span * 1.5 < end - start && times.at(-5) >= end - span);
  const buttons = [["All", end - start], ...ranges].map(([/** @type {any} */ name, /** @type {any} */ span]) => {
    const button = add(section.querySelector(".choices"), "button", {}, name);
    button.onclick = () => zoom(name === "All" ? start : end - span, end);
    return { button, span };
  });

  function draw() {
    plot = drawTimeline(svg, chart, low, high);
    selection = add(svg, "rect", { y: plot.top, height: plot.floor - plot.top, fill: "var(--accent)", opacity: 0.15 });
    rule = add(svg, "line", { y1: plot.top, y2: plot.floor, stroke: "var(--ink)", opacity: 0.35 });
    for (const { button, span } of buttons) button.setAttribute("aria-pressed", high === end && Math.abs(high - low - span) < 1e-6);
    point(cursor);
  }

  /** @param {number} from @param {number} to */
  function zoom(from, to) {
    const span = Math.min(Math.max(to - from, chart.labels ? 1 : 0.01), end - start);
    high = Math.min(Math.max(from + span, start + span), end);
    if (end - high < 1e-6) high = end;
    low = high - span < start + 1e-6 ? start : high - span;
    if (times[cursor] < low || times[cursor] > high) cursor = indexAt(times, high);
    draw();
  }

  /** Moves the cursor, and the range with it if need be. @param {number} index */
  function step(index) {
    cursor = Math.min(Math.max(index, 0), times.length - 1);
    const beyond = Math.max(times[cursor] - high, 0) + Math.min(times[cursor] - low, 0), wanted = cursor;
    if (beyond) zoom(low + beyond, high + beyond);
    point(wanted);
  }

  /** @param {number} index */
  function point(index) {
    cursor = index;
    for (const name of ["x1", "x2"]) rule.setAttribute(name, Math.min(Math.max(plot.x(times[index]), plot.left), plot.right));
    readOut(section, chart, index);
  }

  const timeOf = (/** @type {PointerEvent} */ event) =>
    Math.min(Math.max(plot.x.invert(event.clientX - svg.getBoundingClientRect().left), low), high);
  svg.onpointermove = (event) => {
    const time = timeOf(event), before = indexAt(times, time);
    point(times[before + 1] - time < time - times[before] ? before + 1 : before);
    if (dragged === null) return;
    selection.setAttribute("x", plot.x(Math.min(dragged, time)));
    selection.setAttribute("width", Math.abs(plot.x(time) - plot.x(dragged)));
  };
  svg.onpointerdown = (event) => {
    if (event.button !== 0) return;
    dragged = timeOf(event);
    svg.setPointerCapture(event.pointerId);
    svg.onpointermove(event);
  };
  svg.onpointerup = svg.onpointercancel = (event) => {
    const from = dragged, to = timeOf(event);
    dragged = null;
    selection.setAttribute("width", 0);
    if (from !== null && event.type === "pointerup" && Math.abs(plot.x(to) - plot.x(from)) > 8) zoom(Math.min(from, to), Math.max(from, to));
  };
  svg.onkeydown = (event) => {
    const at = times[cursor], stride = (high - low) / (event.shiftKey ? 10 : 100);
    const closer = () => zoom((at + low) / 2, (at + high) / 2);
    const action = {
      ArrowLeft: () => step(Math.min(indexAt(times, at - stride), cursor - 1)),
      ArrowRight: () => step(Math.max(indexAt(times, at + stride), cursor + 1)),
      Home: () => step(0),
      End: () => step(times.length - 1),
      "+": closer,
      "=": closer,
      "-": () => zoom(2 * low - at, 2 * high - at),
      Escape: () => zoom(start, end),
    }[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  };

  for (const event of chart.events) {
    const row = add(section.querySelector("tbody"), "tr");
    add(row, "td", { class: "number muted", title: formatMoment(chart, event.time) }, formatSpan(event.time));
    add(row, "td", { class: "muted" }, event.kind);
    add(row, "td", {}, event.text);
  }
  drawToFit(svg, draw);
}

/** Writes the figures of one point, as the legend. @param {HTMLElement} section @param {Chart} chart @param {number} i */
function readOut(section, chart, i) {
  const moment = section.querySelector(".moment"), legend = section.querySelector(".legend");
  const use = chart.layers.reduce((sum, layer) => sum + (layer.name === "cache" ? 0 : layer.values[i]), 0);
  const limit = chart.lines.find((line) => line.name === "limit")?.values[i], ago = endOf(chart) - chart.times[i];
  moment.replaceChildren();
  add(moment, "b", {}, `${formatSize(use * 1024)} in use${limit ? `, ${Math.round(100 * use / limit)}% of the limit` : ""}`);
  if (chart.pressure[i] > 0) {
    add(moment, "span", { class: chart.pressure[i] > 1 ? "bad" : "warn" }, ` · ${chart.pressure[i] > 1 ? "critical" : "high"} pressure`);
  }
  add(moment, "span", { class: "muted" }, " · " + (chart.labels?.[i] ??
    `${formatMoment(chart, chart.times[i])} · ${ago < 0.001 ? "the last sample" : formatSpan(ago < 60 ? ago : Math.round(ago)) + " before the end"}`));

  legend.replaceChildren();
  const entry = (/** @type {Partial<Column>} */ column, /** @type {string} */ shape, /** @type {string} */ figure) => {
    const item = add(legend, "li", { title: column.about ?? "" });
    add(item, "span", { class: "swatch " + shape, style: `--colour: var(--${column.colour})` });
    add(item, "span", {}, column.name);
    add(item, "span", {}, figure);
  };
  for (const layer of chart.layers.filter((layer) => layer.values[i] > 0)) entry(layer, "", formatSize(layer.values[i] * 1024));
  for (const line of chart.lines) entry(line, "line", line.values[i] ? formatSize(line.values[i] * 1024) : "none");
  for (const strip of chart.strips) entry(strip, "thin", formatStrip(strip, strip.values[i]));
  if (chart.collections.length) entry({ name: "a collection", colour: "ink" }, "tick", "");
  if (chart.pressure.some(Boolean)) entry({ name: "high, critical pressure", colour: "amber" }, "band", "");
}

if (data.chart) showTimeline(document.getElementById("timeline"), data.chart);
