function drawChart(element, figure) {
  // On a phone a swipe must scroll the page, so nothing zooms there.
  const isPhone = matchMedia("(pointer: coarse), (max-width: 640px)").matches;
  const layout = {
    colorway: COLOURS,
    font: {family: "system-ui, sans-serif", color: "#1c2530"},
    margin: {l: 60, r: 20, t: 30, b: 40},
    legend: {orientation: "h", y: 1, yanchor: "bottom"},
    ...figure.layout,
  };
  for (const axis of new Set(["xaxis", "yaxis", ...Object.keys(layout).filter((key) => /^[xy]axis/.test(key))])) {
    layout[axis] = {automargin: true, fixedrange: isPhone, ...layout[axis]};
  }
  if (isPhone) {
    layout.dragmode = false;
    layout.margin = {...layout.margin, l: 30, r: 5};
  }
  const buttons = [["zoom2d", "pan2d", "resetScale2d", "toImage"]];
  const config = {responsive: true, displaylogo: false, scrollZoom: false, modeBarButtons: buttons};
  if (isPhone) config.displayModeBar = false;
  Plotly.newPlot(element, figure.data, layout, config);
  addEventListener("beforeprint", () => Plotly.relayout(element, {width: 700}));
  addEventListener("afterprint", () => Plotly.relayout(element, {width: null, autosize: true}));
}
