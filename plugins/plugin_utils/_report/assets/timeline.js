// Draws the data of timeline.py. Users' text goes only through fillText and textContent.
function (element, data) {
  const AXIS_HEIGHT = 24;
  const MAX_HEIGHT = 560;
  const LABEL_HEIGHT = 14;
  const FONT = "12px system-ui, sans-serif";
  const TICK_SECONDS = [0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600];

  // Read the spans into their lanes. A span's name and kind are indices into data.names and data.kinds.
  const lanes = data.lanes.map(name => ({name, spans: []}));
  let totalSeconds = 0.001;
  let mostRows = 1;
  for (const row of data.spans ? data.spans.split(";") : []) {
    const cells = row.split(",").map(cell => cell === "" ? null : Number(cell));
    const [lane, name, kind, startTicks, lengthTicks, ...figures] = cells;
    const start = startTicks / data.ticksPerSecond;
    const end = (startTicks + lengthTicks) / data.ticksPerSecond;
    const rows = figures[data.details.length] ?? 1;
    lanes[lane].spans.push({name, kind, start, end, figures, rows});
    mostRows = Math.max(mostRows, rows);
    totalSeconds = Math.max(totalSeconds, end);
  }
  for (const lane of lanes) {
    lane.spans.sort((a, b) => a.start - b.start || b.end - a.end);
    let latestEnd = -Infinity;
    for (const span of lane.spans) {
      span.nested = !data.fit && span.start < latestEnd && span.end <= latestEnd;
      latestEnd = Math.max(latestEnd, span.end);
    }
  }

  function add(parent, tag, style, text = "") {
    const child = parent.appendChild(document.createElement(tag));
    child.style.cssText = style;
    child.textContent = text;
    return child;
  }

  function addButton(text, action) {
    add(toolbar, "button", "font:inherit;padding:2px 10px", text).onclick = action;
  }

  // Build the toolbar, the canvas and the tooltip.
  element.className = "timeline";
  element.style.position = "relative";
  const toolbar = add(element, "div", "display:flex;flex-wrap:wrap;gap:6px 10px;align-items:center;font-size:13px;margin:8px 0");
  addButton("Zoom in", () => zoom(0.5));
  addButton("Zoom out", () => zoom(2));
  addButton("Show all", () => showRange(0, totalSeconds));
  const roomPerLane = (MAX_HEIGHT - AXIS_HEIGHT) / lanes.length;
  const readableHeight = Math.max(LABEL_HEIGHT, Math.min(28, Math.floor(roomPerLane)));
  const fittedHeight = Math.min(readableHeight, roomPerLane);
  if (data.fit && fittedHeight < readableHeight) {
    addButton("Taller rows", () => stretchLanes(4));
    addButton("Thinner rows", () => stretchLanes(0.25));
  }
  const search = add(toolbar, "input", "font:inherit;padding:2px 6px;width:12em");
  search.type = "search";
  search.placeholder = "Find by name";
  search.setAttribute("aria-label", "Find by name");
  for (const [kind, colour] of data.kinds) {
    add(toolbar, "span", `border-left:12px solid ${colour};padding-left:4px;line-height:12px`, kind);
  }
  const rangeLabel = add(toolbar, "output", "margin-left:auto;color:#566270");

  let laneHeight = data.fit ? fittedHeight : readableHeight;
  const fullHeight = AXIS_HEIGHT + laneHeight * lanes.length;
  const height = Math.min(MAX_HEIGHT, fullHeight);
  // The canvas is only as tall as what shows. It stays in place while an empty box of the full height scrolls.
  const scroller = add(element, "div", `height:${height}px;overflow:hidden auto;border:1px solid #d9dfe6`);
  const scrolledBox = add(scroller, "div", `height:${fullHeight}px`);
  const canvas = add(scrolledBox, "canvas", `display:block;position:sticky;top:0;width:100%;height:${height}px;cursor:grab;touch-action:pan-y`);
  canvas.tabIndex = 0;
  canvas.setAttribute("aria-label", "Timeline. Plus and minus zoom, and the arrow keys move.");
  const tooltip = add(element, "div",
    "position:absolute;pointer-events:none;white-space:pre-wrap;overflow-wrap:anywhere;width:max-content;" +
    "max-width:340px;background:#1c2530;color:#fff;font-size:12px;padding:6px 9px;border-radius:4px;z-index:1");
  tooltip.setAttribute("role", "tooltip");
  tooltip.hidden = true;
  add(element, "p", "", "Drag to move. To zoom, double-click, or turn the wheel with Ctrl held.").className = "note";

  const context = canvas.getContext("2d");
  context.font = FONT;
  const widestLabel = lanes.reduce((widest, lane) => Math.max(widest, context.measureText(lane.name).width), 0);
  // The view shows the seconds between these two.
  let from = 0;
  let to = totalSeconds;
  let matchesSearch = null;
  let isDrawPending = false;
  const labelWidth = () => Math.min(widestLabel + 14, canvas.clientWidth / 4);
  const pixelsPerSecond = () => (canvas.clientWidth - labelWidth() - 6) / (to - from);
  const timeAt = x => from + (x - labelWidth()) / pixelsPerSecond();

  function formatSeconds(value, decimals = value < 10 ? 3 : 1) {
    if (value < 120) return `${value.toFixed(decimals)} s`;
    const [whole, fraction] = value.toFixed(decimals).split(".");
    const twoDigits = number => String(Math.floor(number)).padStart(2, "0");
    const clock = `${Math.floor(whole / 3600)}:${twoDigits(whole / 60 % 60)}:${twoDigits(whole % 60)}`;
    return fraction ? `${clock}.${fraction}` : clock;
  }

  const formatOfUnit = {
    seconds: formatSeconds,
    bytes: value => `${(value / 2 ** 20).toFixed(1)} MiB`,
    count: value => value.toLocaleString("en"),
  };

  function drawClippedText(text, x, y, width, boxHeight) {
    context.save();
    context.beginPath();
    context.rect(x, y, width, boxHeight);
    context.clip();
    context.fillText(text, x + 4, y + boxHeight / 2 + 1);
    context.restore();
  }

  function drawLane(lane, top, left, scale, width) {
    const gap = laneHeight >= 6 ? 1 : 0;
    for (const span of lane.spans) {
      const spanHeight = span.rows * laneHeight;
      if (span.end < from || top + spanHeight < AXIS_HEIGHT) continue;
      if (span.start > to) break;
      const x = Math.max(left, left + (span.start - from) * scale);
      const length = Math.min(width, left + (span.end - from) * scale) - x;
      const drawnLength = length > 3 ? length - 1 : Math.max(1, length);
      context.globalAlpha = matchesSearch && !matchesSearch[span.name] ? 0.15 : 1;
      if (span.nested) {
        context.fillStyle = "#1c2530";
        context.fillRect(x, top + laneHeight * 0.75, drawnLength, laneHeight * 0.25 - 1);
        continue;
      }
      context.fillStyle = data.kinds[span.kind][1];
      context.fillRect(x, top + gap, drawnLength, Math.max(0.25, spanHeight - 2 * gap));
      if (length > 30 && spanHeight >= LABEL_HEIGHT) {
        context.fillStyle = "#fff";
        drawClippedText(data.names[span.name], x, top, length - 3, spanHeight - (laneHeight > 20 ? 4 : 0));
      }
    }
    context.globalAlpha = 1;
  }

  function drawLanes(left, scale, width) {
    const firstShown = Math.floor(scroller.scrollTop / laneHeight);
    const end = Math.min(lanes.length, firstShown + Math.ceil(height / laneHeight));
    const lanesPerLabel = Math.ceil(LABEL_HEIGHT / laneHeight);
    // A span of several rows may reach down from a lane that has scrolled away.
    for (let index = Math.max(0, firstShown - mostRows + 1); index < end; index++) {
      const top = AXIS_HEIGHT + index * laneHeight - scroller.scrollTop;
      context.fillStyle = "#1c2530";
      if (index % lanesPerLabel === 0) {
        drawClippedText(lanes[index].name, 0, top, left - 4, Math.max(LABEL_HEIGHT, laneHeight));
      }
      drawLane(lanes[index], top, left, scale, width);
    }
  }

  // Ticks lie at round times, at least 90 pixels apart.
  function axisTicks(left, scale) {
    const step = TICK_SECONDS.find(seconds => seconds * scale >= 90) || 3600 * Math.ceil(90 / scale / 3600);
    const decimals = Math.max(0, Math.ceil(-Math.log10(step) - 1e-9));
    const ticks = [];
    for (let count = Math.ceil(from / step); count * step <= to; count++) {
      ticks.push({text: formatSeconds(count * step, decimals), x: left + (count * step - from) * scale});
    }
    return ticks;
  }

  function drawAxis(ticks, width) {
    context.fillStyle = "#f2f6fa";
    context.fillRect(0, 0, width, AXIS_HEIGHT);
    context.fillStyle = "#566270";
    for (const {text, x} of ticks) {
      context.fillRect(x, AXIS_HEIGHT - 8, 1, 8);
      if (x + 3 + context.measureText(text).width < width) context.fillText(text, x + 3, AXIS_HEIGHT / 2);
    }
  }

  function draw() {
    isDrawPending = false;
    const width = canvas.clientWidth;
    const left = labelWidth();
    const scale = pixelsPerSecond();
    canvas.width = width * devicePixelRatio;
    canvas.height = height * devicePixelRatio;
    context.scale(devicePixelRatio, devicePixelRatio);
    context.font = FONT;
    context.textBaseline = "middle";
    const ticks = axisTicks(left, scale);
    context.fillStyle = "#e6ebf0";
    for (const {x} of ticks) context.fillRect(x, AXIS_HEIGHT, 1, height);
    drawLanes(left, scale, width);
    drawAxis(ticks, width);
    rangeLabel.textContent = `${formatSeconds(from)} to ${formatSeconds(to)}`;
  }

  function redraw() {
    tooltip.hidden = true;
    if (!isDrawPending) requestAnimationFrame(draw);
    isDrawPending = true;
  }

  function showRange(start, wantedSeconds) {
    const seconds = Math.min(totalSeconds, Math.max(0.001, wantedSeconds));
    from = Math.max(0, Math.min(start, totalSeconds - seconds));
    to = from + seconds;
    redraw();
  }

  function zoom(factor, around = (from + to) / 2) {
    showRange(around - (around - from) * factor, (to - from) * factor);
  }

  function stretchLanes(factor) {
    const topLane = scroller.scrollTop / laneHeight;
    laneHeight = Math.max(fittedHeight, Math.min(readableHeight, laneHeight * factor));
    scrolledBox.style.height = `${AXIS_HEIGHT + laneHeight * lanes.length}px`;
    scroller.scrollTop = topLane * laneHeight;
    redraw();
  }

  // Lists the spans that cover a lane within `slack` seconds of a time, the outer ones first.
  function spansAt(laneIndex, time, slack) {
    const spans = [];
    for (let index = Math.max(0, laneIndex - mostRows + 1); index <= laneIndex; index++) {
      for (const span of lanes[index].spans) {
        const reachesLane = index + span.rows > laneIndex;
        if (reachesLane && span.start - slack <= time && time <= span.end + slack) spans.push(span);
      }
    }
    return spans;
  }

  function tooltipText(span, lane) {
    const lines = [
      data.names[span.name],
      `${lane.name}: ${data.kinds[span.kind][0]}`,
      `${formatSeconds(span.end - span.start)}, from ${formatSeconds(span.start)}`,
    ];
    data.details.forEach(([label, unit, step], index) => {
      if (span.figures[index] !== null) lines.push(`${label}: ${formatOfUnit[unit](span.figures[index] * step)}`);
    });
    return lines.join("\n");
  }

  function showTooltip(event) {
    tooltip.hidden = true;
    const y = event.offsetY - AXIS_HEIGHT + scroller.scrollTop;
    const laneIndex = Math.floor(y / laneHeight);
    if (event.offsetY <= AXIS_HEIGHT || event.offsetX < labelWidth() - 2 || !lanes[laneIndex]) return;
    const time = timeAt(event.offsetX);
    let spans = spansAt(laneIndex, time, 0);
    if (!spans.length) spans = spansAt(laneIndex, time, 2 / pixelsPerSecond());  // A span may be under a pixel wide.
    if (!spans.length) return;

    const isOverNested = y % laneHeight > laneHeight * 0.65;  // Nested spans are drawn along the bottom of a lane.
    tooltip.textContent = tooltipText(isOverNested ? spans.at(-1) : spans[0], lanes[laneIndex]);
    tooltip.hidden = false;
    const box = element.getBoundingClientRect();
    tooltip.style.left = `${Math.max(0, Math.min(event.clientX - box.left + 12, box.width - tooltip.offsetWidth))}px`;
    tooltip.style.top = `${event.clientY - box.top + 16}px`;
  }

  let draggedTime = null;
  canvas.onpointerdown = event => {
    draggedTime = timeAt(event.offsetX);
    canvas.setPointerCapture(event.pointerId);
  };
  canvas.onpointerup = canvas.onpointercancel = () => { draggedTime = null; };
  canvas.onpointermove = event => {
    if (draggedTime === null) showTooltip(event);
    else showRange(from + draggedTime - timeAt(event.offsetX), to - from);
  };
  canvas.onpointerleave = () => { tooltip.hidden = true; };
  canvas.ondblclick = event => zoom(0.25, timeAt(event.offsetX));
  canvas.onwheel = event => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    zoom(event.deltaY < 0 ? 0.8 : 1.25, timeAt(event.offsetX));
  };
  canvas.onkeydown = event => {
    const shift = {ArrowLeft: -0.2, ArrowRight: 0.2}[event.key];
    const factor = {"+": 0.5, "=": 0.5, "-": 2}[event.key];
    if (shift) showRange(from + shift * (to - from), to - from);
    if (factor) zoom(factor);
  };
  search.oninput = () => {
    const wanted = search.value.toLowerCase();
    matchesSearch = wanted ? data.names.map(name => name.toLowerCase().includes(wanted)) : null;
    redraw();
  };
  scroller.onscroll = redraw;
  new ResizeObserver(redraw).observe(scroller);
  draw();
}
