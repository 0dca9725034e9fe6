// Draws the data of timeline.py. Users' text goes only through fillText and textContent.
function (element, data) {
  const AXIS = 24, TALLEST = 560, FONT = "12px system-ui, sans-serif";
  const lanes = data.lanes.map(name => ({name, spans: []}));
  let whole = 0.001, tallest = 1;
  for (const row of data.spans ? data.spans.split(";") : []) {
    const [lane, name, kind, from, length, ...figures] = row.split(",").map(cell => cell === "" ? null : +cell);
    const start = from / data.ticksPerSecond, end = (from + length) / data.ticksPerSecond;
    const rows = figures[data.details.length] ?? 1;
    lanes[lane].spans.push({name, kind, start, end, figures, rows});
    tallest = Math.max(tallest, rows);
    whole = Math.max(whole, end);
  }
  for (const lane of lanes) {
    lane.spans.sort((a, b) => a.start - b.start || b.end - a.end);
    let reached = -Infinity;
    for (const span of lane.spans) {
      span.nested = !data.fit && span.start < reached && span.end <= reached;
      reached = Math.max(reached, span.end);
    }
  }

  const add = (parent, tag, style, text = "") => {
    const child = parent.appendChild(document.createElement(tag));
    child.style.cssText = style;
    child.textContent = text;
    return child;
  };
  element.className = "timeline";
  element.style.position = "relative";
  const bar = add(element, "div", "display:flex;flex-wrap:wrap;gap:6px 10px;align-items:center;font-size:13px;margin:8px 0");
  const button = (text, action) => add(bar, "button", "font:inherit;padding:2px 10px", text).onclick = action;
  button("Zoom in", () => zoom(0.5));
  button("Zoom out", () => zoom(2));
  button("Show all", () => look(0, whole));
  const readable = Math.max(14, Math.min(28, Math.floor((TALLEST - AXIS) / lanes.length)));
  const fitted = Math.min(readable, (TALLEST - AXIS) / lanes.length);
  if (data.fit && fitted < readable) {
    button("Taller rows", () => stretch(4));
    button("Thinner rows", () => stretch(0.25));
  }
  const search = Object.assign(add(bar, "input", "font:inherit;padding:2px 6px;width:12em"), {type: "search", placeholder: "Find by name"});
  search.setAttribute("aria-label", "Find by name");
  for (const [kind, colour] of data.kinds) add(bar, "span", `border-left:12px solid ${colour};padding-left:4px;line-height:12px`, kind);
  const range = add(bar, "output", "margin-left:auto;color:#566270");

  let laneHeight = data.fit ? fitted : readable;
  const fullHeight = AXIS + laneHeight * lanes.length, height = Math.min(TALLEST, fullHeight);
  const scroller = add(element, "div", `height:${height}px;overflow:hidden auto;border:1px solid #d9dfe6`);
  const canvas = add(add(scroller, "div", `height:${fullHeight}px`), "canvas", `display:block;position:sticky;top:0;width:100%;height:${height}px;cursor:grab;touch-action:pan-y`);
  canvas.tabIndex = 0;
  canvas.setAttribute("aria-label", "Timeline. Plus and minus zoom, and the arrow keys move.");
  const tip = add(element, "div", "position:absolute;pointer-events:none;white-space:pre-wrap;overflow-wrap:anywhere;width:max-content;max-width:340px;background:#1c2530;color:#fff;font-size:12px;padding:6px 9px;border-radius:4px;z-index:1");
  tip.setAttribute("role", "tooltip");
  tip.hidden = true;
  add(element, "p", "", "Drag to move. To zoom, double-click, or turn the wheel with Ctrl held.").className = "note";

  const pen = canvas.getContext("2d");
  pen.font = FONT;
  const widest = lanes.reduce((most, lane) => Math.max(most, pen.measureText(lane.name).width), 0);
  let from = 0, to = whole, found = null, pending = false;
  const gutter = () => Math.min(widest + 14, canvas.clientWidth / 4);
  const scale = () => (canvas.clientWidth - gutter() - 6) / (to - from);
  const timeAt = x => from + (x - gutter()) / scale();

  function seconds(value, decimals = value < 10 ? 3 : 1) {
    if (value < 120) return `${value.toFixed(decimals)} s`;
    const [integer, fraction] = value.toFixed(decimals).split("."), two = n => String(Math.floor(n)).padStart(2, "0");
    return `${Math.floor(integer / 3600)}:${two(integer / 60 % 60)}:${two(integer % 60)}${fraction ? "." + fraction : ""}`;
  }
  const formats = {seconds, bytes: value => `${(value / 2 ** 20).toFixed(1)} MiB`, count: value => value.toLocaleString("en")};

  function clipped(text, x, y, width, boxHeight) {
    pen.save();
    pen.beginPath();
    pen.rect(x, y, width, boxHeight);
    pen.clip();
    pen.fillText(text, x + 4, y + boxHeight / 2 + 1);
    pen.restore();
  }

  function drawLane(lane, top, left, pixels, width) {
    for (const span of lane.spans) {
      const tall = span.rows * laneHeight, gap = laneHeight >= 6 ? 1 : 0;
      if (span.end < from || top + tall < AXIS) continue;
      if (span.start > to) break;
      const x = Math.max(left, left + (span.start - from) * pixels);
      const length = Math.min(width, left + (span.end - from) * pixels) - x;
      const drawn = length > 3 ? length - 1 : Math.max(1, length);
      pen.globalAlpha = found && !found[span.name] ? 0.15 : 1;
      pen.fillStyle = span.nested ? "#1c2530" : data.kinds[span.kind][1];
      if (span.nested) pen.fillRect(x, top + laneHeight * 0.75, drawn, laneHeight * 0.25 - 1);
      else pen.fillRect(x, top + gap, drawn, Math.max(0.25, tall - 2 * gap));
      if (length > 30 && tall >= 14 && !span.nested) {
        pen.fillStyle = "#fff";
        clipped(data.names[span.name], x, top, length - 3, tall - (laneHeight > 20 ? 4 : 0));
      }
    }
    pen.globalAlpha = 1;
  }

  function draw() {
    pending = false;
    const width = canvas.clientWidth, left = gutter(), pixels = scale();
    canvas.width = width * devicePixelRatio;
    canvas.height = height * devicePixelRatio;
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = FONT;
    pen.textBaseline = "middle";
    const steps = [0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600];
    const step = steps.find(s => s * pixels >= 90) || 3600 * Math.ceil(90 / pixels / 3600), ticks = [];
    for (let n = Math.ceil(from / step); n * step <= to; n++) ticks.push([n * step, left + (n * step - from) * pixels]);
    pen.fillStyle = "#e6ebf0";
    for (const [, x] of ticks) pen.fillRect(x, AXIS, 1, height);
    const first = Math.floor(scroller.scrollTop / laneHeight);
    const last = Math.min(lanes.length, first + Math.ceil(height / laneHeight)), named = Math.ceil(14 / laneHeight);
    for (let index = Math.max(0, first - tallest + 1); index < last; index++) {
      const top = AXIS + index * laneHeight - scroller.scrollTop;
      pen.fillStyle = "#1c2530";
      if (index % named === 0) clipped(lanes[index].name, 0, top, left - 4, Math.max(14, laneHeight));
      drawLane(lanes[index], top, left, pixels, width);
    }
    pen.fillStyle = "#f2f6fa";
    pen.fillRect(0, 0, width, AXIS);
    pen.fillStyle = "#566270";
    for (const [time, x] of ticks) {
      const text = seconds(time, Math.max(0, Math.ceil(-Math.log10(step) - 1e-9)));
      pen.fillRect(x, AXIS - 8, 1, 8);
      if (x + 3 + pen.measureText(text).width < width) pen.fillText(text, x + 3, AXIS / 2);
    }
    range.textContent = `${seconds(from)} to ${seconds(to)}`;
  }

  function redraw() {
    tip.hidden = true;
    if (!pending) requestAnimationFrame(draw);
    pending = true;
  }

  function look(start, length) {
    length = Math.min(whole, Math.max(0.001, length));
    from = Math.max(0, Math.min(start, whole - length));
    to = from + length;
    redraw();
  }

  function zoom(factor, around = (from + to) / 2) {
    look(around - (around - from) * factor, (to - from) * factor);
  }

  function stretch(factor) {
    const top = scroller.scrollTop / laneHeight;
    laneHeight = Math.max(fitted, Math.min(readable, laneHeight * factor));
    canvas.parentElement.style.height = `${AXIS + laneHeight * lanes.length}px`;
    scroller.scrollTop = top * laneHeight;
    redraw();
  }

  function explain(event) {
    const y = event.offsetY - AXIS + scroller.scrollTop, index = Math.floor(y / laneHeight);
    const lane = event.offsetY > AXIS && lanes[index], time = timeAt(event.offsetX);
    const near = slack => lanes.slice(Math.max(0, index - tallest + 1), index + 1).flatMap((each, at, above) =>
      each.spans.filter(s => s.rows >= above.length - at && s.start - slack <= time && time <= s.end + slack));
    const hits = lane && event.offsetX >= gutter() - 2 ? [near(0), near(2 / scale())].find(list => list.length) : null;
    tip.hidden = !hits;
    if (!hits) return;
    const span = y % laneHeight > laneHeight * 0.65 ? hits.at(-1) : hits[0];
    tip.textContent = [
      data.names[span.name], `${lane.name}: ${data.kinds[span.kind][0]}`,
      `${seconds(span.end - span.start)}, from ${seconds(span.start)}`,
      ...data.details.flatMap(([label, unit, step], i) => span.figures[i] === null ? [] : `${label}: ${formats[unit](span.figures[i] * step)}`),
    ].join("\n");
    const box = element.getBoundingClientRect();
    tip.style.left = `${Math.max(0, Math.min(event.clientX - box.left + 12, box.width - tip.offsetWidth))}px`;
    tip.style.top = `${event.clientY - box.top + 16}px`;
  }

  let grabbed = null;
  canvas.onpointerdown = event => { grabbed = timeAt(event.offsetX); canvas.setPointerCapture(event.pointerId); };
  canvas.onpointerup = canvas.onpointercancel = () => { grabbed = null; };
  canvas.onpointermove = event => grabbed === null ? explain(event) : look(from + grabbed - timeAt(event.offsetX), to - from);
  canvas.onpointerleave = () => { tip.hidden = true; };
  canvas.ondblclick = event => zoom(0.25, timeAt(event.offsetX));
  canvas.onwheel = event => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    zoom(event.deltaY < 0 ? 0.8 : 1.25, timeAt(event.offsetX));
  };
  canvas.onkeydown = event => {
    const shift = {ArrowLeft: -0.2, ArrowRight: 0.2}[event.key], factor = {"+": 0.5, "=": 0.5, "-": 2}[event.key];
    if (shift) look(from + shift * (to - from), to - from);
    if (factor) zoom(factor);
  };
  search.oninput = () => {
    found = search.value ? data.names.map(name => name.toLowerCase().includes(search.value.toLowerCase())) : null;
    redraw();
  };
  scroller.onscroll = redraw;
  new ResizeObserver(redraw).observe(scroller);
  draw();
}
