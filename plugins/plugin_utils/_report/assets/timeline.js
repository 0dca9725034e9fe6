// A timeline's buttons, search, tooltip, pointer and keys. Users' text goes only through textContent.
// Nothing here scrolls by itself, so the wheel and a swipe always move the page.
const PRINTED_WIDTH = 700;
const FORMAT_OF_UNIT = {
  seconds: formatSeconds,
  bytes: value => `${(value / 2 ** 20).toFixed(1)} MiB`,
  count: value => value.toLocaleString("en"),
};

function add(parent, tag, attributes = {}, text = "") {
  const child = parent.appendChild(document.createElement(tag));
  for (const [name, value] of Object.entries(attributes)) child.setAttribute(name, value);
  child.textContent = text;
  return child;
}

class Timeline {
  constructor(element, data) {
    this.element = element;
    this.data = data;
    element.className = "timeline";
    const toolbar = add(element, "div", {class: "tools"});
    this.addLegend();
    this.canvas = add(element, "canvas", {tabindex: 0, role: "application", "aria-label": "Timeline"});
    this.view = new TimelineView(this.canvas, data);
    this.canvas.style.height = `${this.view.height}px`;
    this.tooltip = add(element, "div", {role: "tooltip", hidden: ""});
    this.spoken = add(element, "div", {class: "spoken", "aria-live": "polite"});
    this.addButtons(toolbar);
    this.addSearch(toolbar);
    const footer = add(element, "div", {class: "tools"});
    this.timesLabel = add(footer, "output");
    this.lanesLabel = add(footer, "span", {class: "rows"});
    const help = add(element, "p", {class: "note help", id: `${element.id}-help`},
      "Drag to move, and double-click or turn the wheel with Ctrl held to zoom. " +
      "On the keyboard, the arrows go from bar to bar, + and - zoom, and 0 shows all.");
    this.canvas.setAttribute("aria-describedby", help.id);

    this.followPointer();
    this.canvas.onkeydown = event => this.handleKey(event);
    this.canvas.onblur = () => { this.tooltip.hidden = true; };
    addEventListener("beforeprint", () => this.view.paint(PRINTED_WIDTH, 2));
    addEventListener("afterprint", () => this.draw());
    new ResizeObserver(() => this.canvas.clientWidth === this.view.width || this.draw()).observe(this.canvas);
    this.draw();
  }

  addLegend() {
    const legend = add(this.element, "div", {class: "tools legend"});
    for (const {name, colour, mark} of this.data.kinds) {
      add(legend, "span", {}, `${mark} ${name}`.trim()).style.borderColor = colour;
    }
  }

  addButtons(toolbar) {
    const {view} = this;
    const addButton = (text, change) => {
      add(toolbar, "button", {}, text).onclick = () => {
        change();
        this.drawSoon();
      };
    };
    addButton("Zoom in", () => view.zoom(0.5));
    addButton("Zoom out", () => view.zoom(2));
    addButton("Show all", () => view.showAll());
    if (view.fittedHeight < view.readableHeight) addButton("Taller rows", () => view.stretchLanes(4));
    if (view.readableHeight * view.lanes.length > MOST_LANES_HEIGHT) {
      addButton("Rows above", () => view.showLanesFrom(view.firstLane - view.lanesShown));
      addButton("Rows below", () => view.showLanesFrom(view.firstLane + view.lanesShown));
    }
  }

  addSearch(toolbar) {
    const label = "Find in the timeline";
    const box = add(toolbar, "input", {type: "search", placeholder: label, "aria-label": label});
    const status = add(toolbar, "span", {role: "status"});
    box.oninput = () => {
      const wanted = box.value.trim().toLowerCase();
      const matches = this.search(wanted);
      status.textContent = wanted ? `Bars found: ${matches.length.toLocaleString("en")}` : "";
    };
    box.onkeydown = event => {
      if (event.key !== "Enter") return;
      this.canvas.focus();
      this.describeSelected();
    };
  }

  // Fades the bars whose name, lane and kind all lack the text, and goes to the best match.
  search(wanted) {
    const {view, data} = this;
    const holdsWanted = name => name.toLowerCase().includes(wanted);
    const names = data.names.map(holdsWanted);
    const lanes = data.lanes.map(holdsWanted);
    const kinds = data.kinds.map(kind => holdsWanted(kind.name));
    view.isMatch = span => names[span.name] || lanes[span.lane] || kinds[span.kind];
    view.selected = null;
    const matches = wanted ? view.lanes.flatMap(lane => lane.spans.filter(view.isMatch)) : [];
    const isExact = span => [data.names[span.name], data.lanes[span.lane]].some(name => name.toLowerCase() === wanted);
    const exactMatches = matches.filter(isExact).sort((a, b) => (b.end - b.start) - (a.end - a.start));
    // Of the bars of one task or host, the best is one that went wrong, or else the longest.
    const best = exactMatches.find(span => data.kinds[span.kind].mark) ?? exactMatches[0] ?? matches[0];
    if (best) view.select(best);
    this.drawSoon();
    return matches;
  }

  draw() {
    const {view} = this;
    cancelAnimationFrame(this.pendingFrame);
    if (!this.canvas.clientWidth) return;
    view.paint(this.canvas.clientWidth, devicePixelRatio);
    this.timesLabel.textContent = `${formatSeconds(view.from)} to ${formatSeconds(view.to)}`;
    const [first, last, all] = [view.firstLane + 1, view.firstLane + view.lanesShown, view.lanes.length].map(FORMAT_OF_UNIT.count);
    this.lanesLabel.textContent = view.lanesShown < view.lanes.length ? `Rows ${first} to ${last} of ${all}` : "";
  }

  drawSoon() {
    this.tooltip.hidden = true;
    cancelAnimationFrame(this.pendingFrame);
    this.pendingFrame = requestAnimationFrame(() => this.draw());
  }

  // Shows the tooltip of a span, below a point of the canvas.
  describe(span, x, y) {
    const {data, tooltip} = this;
    const lines = [
      data.names[span.name],
      `${data.lanes[span.lane]}: ${data.kinds[span.kind].name}`,
      `${formatSeconds(span.end - span.start)}, from ${formatSeconds(span.start)}`,
    ];
    data.details.forEach(([label, unit, step], index) => {
      if (span.figures[index] !== null) lines.push(`${label}: ${FORMAT_OF_UNIT[unit](span.figures[index] * step)}`);
    });
    tooltip.textContent = lines.join("\n");
    tooltip.hidden = false;
    tooltip.style.left = `${clamp(x + 12, 0, this.view.width - tooltip.offsetWidth)}px`;
    tooltip.style.top = `${this.canvas.offsetTop + y + 16}px`;
  }

  describeSelected() {
    const {view} = this;
    if (!view.selected) return;
    this.draw();
    const {x, y} = view.boxOf(view.selected);
    this.describe(view.selected, x, y + view.laneHeight - 10);
    this.spoken.textContent = this.tooltip.textContent;
  }

  describePoint({offsetX, offsetY}) {
    const {view} = this;
    this.tooltip.hidden = true;
    const lane = view.laneAt(offsetY);
    const laneIndex = Math.floor(lane);
    if (offsetY <= AXIS_HEIGHT || offsetX < view.left - 2 || !view.lanes[laneIndex]) return;
    const time = view.timeAt(offsetX);
    let spans = view.spansAt(laneIndex, time, 0);
    if (!spans.length) spans = view.spansAt(laneIndex, time, 4 / view.pixelsPerSecond);  // A span may be under a pixel wide.
    if (!spans.length) return;
    const isOverNested = lane % 1 > 0.65;  // Nested spans are drawn along the bottom of a lane.
    this.describe(isOverNested ? spans.at(-1) : spans[0], offsetX, offsetY);
  }

  followPointer() {
    const {canvas, view} = this;
    let held = null;
    canvas.onpointerdown = event => {
      held = {time: view.timeAt(event.offsetX), lane: view.laneAt(event.offsetY)};
      canvas.setPointerCapture(event.pointerId);
    };
    canvas.onpointerup = canvas.onpointercancel = () => { held = null; };
    canvas.onpointermove = event => {
      if (!held) return this.describePoint(event);
      view.showTimes(view.from + held.time - view.timeAt(event.offsetX), view.to - view.from);
      if (event.pointerType === "mouse") view.showLanesFrom(view.firstLane + held.lane - view.laneAt(event.offsetY));
      this.drawSoon();
    };
    canvas.onclick = event => this.describePoint(event);  // A finger cannot hover.
    canvas.onpointerleave = () => { this.tooltip.hidden = true; };
    canvas.ondblclick = event => {
      view.zoom(0.25, view.timeAt(event.offsetX));
      this.drawSoon();
    };
    canvas.onwheel = event => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      view.zoom(event.deltaY < 0 ? 0.8 : 1.25, view.timeAt(event.offsetX));
      this.drawSoon();
    };
  }

  handleKey(event) {
    const {view} = this;
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const factor = {"+": 0.5, "=": 0.5, "-": 2}[event.key];
    if (factor) view.zoom(factor, view.selected ? clamp(view.selected.start, view.from, view.to) : undefined);
    else if (event.key === "0") view.showAll();
    else if (event.key === "Escape") view.selected = null;
    else if (event.key.startsWith("Arrow")) return this.followArrow(event);
    else return;
    this.drawSoon();
  }

  // Past the last bar, the key is left to the browser, which scrolls the page.
  followArrow(event) {
    const span = this.neighbour(event.key);
    if (!span) return;
    event.preventDefault();
    this.view.select(span);
    this.describeSelected();
  }

  neighbour(key) {
    const {lanes, selected, firstLane, from} = this.view;
    if (!selected) return this.nearestSpan(firstLane, 1, from);
    if (key === "ArrowUp") return this.nearestSpan(selected.lane - 1, -1, selected.start);
    if (key === "ArrowDown") return this.nearestSpan(selected.lane + 1, 1, selected.start);
    const {spans} = lanes[selected.lane];
    return spans[spans.indexOf(selected) + (key === "ArrowRight" ? 1 : -1)];
  }

  // Finds the span that starts nearest to a time, in the first lane that has any.
  nearestSpan(firstLane, step, time) {
    const {lanes} = this.view;
    const nearer = (best, span) => Math.abs(span.start - time) < Math.abs(best.start - time) ? span : best;
    for (let index = firstLane; lanes[index]; index += step) {
      if (lanes[index].spans.length) return lanes[index].spans.reduce(nearer);
    }
    return null;
  }
}
