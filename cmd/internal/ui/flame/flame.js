// The flame graph, drawn from the root down.

/** @typedef {{name: string, note: string, bytes: boolean, texts: string[], calls: number[][]}} Flame See flame.go. */
/**
 * @typedef {object} Call
 * @property {?Call} caller @property {Call[]} callees @property {number} depth
 * @property {number} start How much lies to its left.
 * @property {string} name @property {string} place @property {number} total @property {number} own
 */

const rowHeight = 24;

/** @param {Flame} flame @returns {Call[]} The root first, and a caller before its calls. */
function callsOf(flame) {
  /** @type {Call[]} */
  const calls = [];
  for (const [index, name, file, line, total, own] of flame.calls) {
    const caller = calls[index] ?? null, left = caller?.callees.at(-1);
    const call = {
      caller, callees: [], total, own, depth: caller ? caller.depth + 1 : 0,
      start: left ? left.start + left.total : caller?.start ?? 0,
      name: flame.texts[name], place: flame.texts[file] && flame.texts[file] + (line > 0 ? ":" + line : ""),
    };
    caller?.callees.push(call);
    calls.push(call);
  }
  return calls;
}

/** Drops the package's folders. Type arguments may have slashes of their own. @param {string} name @returns {string} */
function shortName(name) {
  return name.slice(name.split(/[[<]/)[0].lastIndexOf("/") + 1);
}

/** Gives each package one of a few quiet colours. @param {string} name @returns {string} */
function colourOf(name) {
  const pkg = shortName(name).split(".")[0], colours = ["blue", "teal", "violet"];
  if (pkg === "runtime" || name === "all") return "grey";
  return colours[[...pkg].reduce((sum, letter) => sum + letter.charCodeAt(0), 3) % colours.length];
}

/** @param {HTMLElement} section @param {Flame[]} flames @param {string} fault The function at fault. */
function showFlames(section, flames, fault) {
  /** @type {(selector: string) => any} */
  const part = (selector) => section.querySelector(selector);
  const graph = part(".graph"), canvas = graph.firstElementChild, search = part("input");
  /** @type {Map<Call, HTMLElement>} */
  const boxes = new Map();
  let flame, calls, zoomed, current;

  const buttons = flames.map((each) => Object.assign(add(part(".choices"), "button", {}, each.name), { onclick: () => open(each) }));
  const amount = (/** @type {number} */ n) => (flame.bytes ? formatSize(n) : n.toLocaleString("en-US"));
  const share = (/** @type {number} */ n) => `${amount(n)}, ${Number((100 * n / calls[0].total).toPrecision(3))}%`;

  /** @param {Flame} chosen */
  function open(chosen) {
    flame = chosen;
    calls = callsOf(flame);
    buttons.forEach((button, i) => button.setAttribute("aria-pressed", flames[i] === flame));
    part(".about").textContent = flame.note;
    zoomed = calls[0];
    current = calls.find((call) => call.name === fault) ?? zoomed;
    draw();
  }

  /** @returns {(call: Call) => boolean} */
  function matcher() {
    const wanted = search.value.trim().toLowerCase();
    return (call) => wanted !== "" && call.caller !== null && call.name.toLowerCase().includes(wanted);
  }

  function draw() {
    const matches = matcher(), width = graph.clientWidth, searching = search.value.trim() !== "";
    let rows = 0;
    const box = (/** @type {Call} */ call, /** @type {boolean} */ above) => {
      const left = above ? 0 : (call.start - zoomed.start) / zoomed.total, part = above ? 1 : call.total / zoomed.total;
      if (part * width < 3) return;
      const element = add(canvas, "div", {
        class: `call${above ? " above" : ""}${call.name === fault ? " guilty" : ""}${matches(call) ? " match" : ""}`,
        style: `left:${left * 100}%;width:${part * 100}%;top:${call.depth * rowHeight}px;--colour:var(--${colourOf(call.name)})`,
      }, part * width < 30 ? "" : shortName(call.name));
      element.onclick = () => zoom(call);
      element.onpointermove = () => describe(call);
      boxes.set(call, element);
      rows = Math.max(rows, call.depth + 1);
      if (!above) for (const callee of call.callees) box(callee, false);
    };
    canvas.replaceChildren();
    boxes.clear();
    for (let call = zoomed.caller; call; call = call.caller) box(call, true);
    box(zoomed, false);
    canvas.style.height = rows * rowHeight + "px";
    canvas.className = searching ? "searching" : "";
    boxes.get(current)?.classList.add("current");
    part(".out").disabled = !zoomed.caller;

    // A match below another is counted once.
    const found = (/** @type {Call} */ call) => (matches(call) ? call.total : call.callees.reduce((sum, c) => sum + found(c), 0));
    part(".found").textContent = !searching ? "" : found(calls[0]) ? `Found: ${share(found(calls[0]))}.` : "Nothing matches.";
    describe(current);
  }

  /** @param {Call} call */
  function describe(call) {
    const line = part(".chosen");
    line.replaceChildren();
    add(line, "b", {}, share(call.total) + " ");
    add(line, "code", {}, call.name);
    if (call.name === fault) add(line, "span", { class: "bad" }, " at fault");
    add(line, "br");
    add(line, "span", { class: "muted" }, [call.place, call.own && `${amount(call.own)} of its own`].filter(Boolean).join(" · "));
  }

  /** @param {Call} call */
  function zoom(call) {
    zoomed = current = call;
    draw();
  }

  /** Moves the keyboard's mark, and zooms out as far as it must. @param {?Call} [call] */
  function move(call) {
    if (!call) return;
    current = call;
    if (!boxes.has(call) || call.depth < zoomed.depth) zoomed = call.caller ?? call;
    draw();
    boxes.get(current)?.scrollIntoView({ block: "nearest" });
  }

  /** @param {number} offset @returns {Call|undefined} */
  function beside(offset) {
    const row = calls.filter((call) => call.depth === current.depth && (boxes.has(call) || call.caller === current.caller));
    return row.sort((a, b) => a.start - b.start)[row.indexOf(current) + offset];
  }

  graph.onkeydown = (/** @type {KeyboardEvent} */ event) => {
    const action = {
      ArrowUp: () => move(current.caller),
      ArrowDown: () => move(current.callees[0]),
      ArrowLeft: () => move(beside(-1)),
      ArrowRight: () => move(beside(1)),
      Enter: () => zoom(current),
      " ": () => zoom(current),
      Escape: () => zoom(calls[0]),
    }[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  };
  graph.onpointerleave = () => describe(current);
  part(".out").onclick = () => zoom(calls[0]);
  search.oninput = draw;
  search.onkeydown = (/** @type {KeyboardEvent} */ event) => {
    if (event.key !== "Enter") return;
    move(calls.find(matcher()));
    graph.focus();
  };
  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target === search) return;
    event.preventDefault();
    search.focus();
  });
  open(flames[0]);
  drawToFit(graph, draw);
}

if (data.flames.length) showFlames(document.getElementById("flame"), data.flames, data.fault);
