// Draws one line of times over the runs, with a list from which to choose it. Each bar leads to its run.
function (element, data) {
  const choice = element.appendChild(document.createElement("select"));
  choice.setAttribute("aria-label", "What to draw");
  choice.style.cssText = "max-width:100%;font:inherit;padding:.3em";
  data.lines.forEach(([name], index) => choice.add(new Option(name, index)));
  const add = (style, text = "") => {
    const part = element.appendChild(document.createElement("div"));
    part.style.cssText = style;
    part.textContent = text;
    return part;
  };
  const scale = add("margin-top:.6em;border-bottom:1px dashed #7f8c99");
  const bars = add("display:flex;align-items:flex-end;gap:1px;height:200px;border-bottom:1px solid #7f8c99");
  add("margin-bottom:1em", `From ${data.runs[0][1]} to ${data.runs.at(-1)[1]}. A grey bar is a run that did not end well.`);

  function draw() {
    const times = data.lines[choice.value][1];
    const most = Math.max(...times.map(Number));
    scale.textContent = `${most.toFixed(2)} s`;
    bars.replaceChildren(...data.runs.map(([name, start, outcome], index) => {
      const bar = document.createElement("a");
      bar.href = `runs/${name}/profile.html`;
      bar.title = `${start}: ${times[index] === null ? "not run" : times[index].toFixed(2) + " s"}, ${outcome}`;
      bar.style.cssText = `flex:1;max-width:60px;print-color-adjust:exact;height:${(100 * times[index]) / most || 0}%`;
      bar.style.background = outcome === "ok" ? "#0072b2" : "#7f8c99";
      return bar;
    }));
  }
  choice.addEventListener("change", draw);
  draw();
}
