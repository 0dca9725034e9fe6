// Returns what is wrong with the page as it is laid out now, with each table's first row open.
() => {
  const LONGEST_WHOLE_WORD = 20;
  const width = document.documentElement.clientWidth;
  const all = (selector, within = document) => [...within.querySelectorAll(selector)];
  const isShown = (element) => element.getClientRects().length > 0;
  const faults = [];

  const lead = document.querySelector("main > .answer:first-child .lead");
  if (!lead?.textContent || lead.getBoundingClientRect().bottom > innerHeight) faults.push("answer: not first");

  for (const table of all("table")) table.querySelector("button.opens")?.click();
  if (document.documentElement.scrollWidth > width) faults.push("sideways: the page");
  for (const table of all("table")) {
    const title = table.caption?.textContent || table.rows[0].textContent;
    if (table.parentElement.scrollWidth > table.parentElement.clientWidth + 1) faults.push(`sideways: ${title}`);
    const main = all("th:not(.minor), td.text:not(.minor), td.figure:not(.minor)", table);
    const isOffScreen = (cell) => !isShown(cell) || cell.getBoundingClientRect().right > width;
    const hasNoMainColumn = table.rows[0].cells.length > 1 && all("th:not(.minor)", table).length < 2;
    if (hasNoMainColumn || main.some(isOffScreen)) faults.push(`main figure: ${title}`);
  }

  const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  const range = document.createRange();
  while (texts.nextNode()) {
    const text = texts.currentNode;
    if (text.parentElement.closest("script, style, svg")) continue;
    // Only a name too long for a phone may break. A line may also end at a hyphen or a slash.
    for (const run of text.data.matchAll(/\S+/g)) {
      if (run[0].length > LONGEST_WHOLE_WORD) continue;
      for (const word of run[0].matchAll(/[\p{L}\p{N}_]{2,}/gu)) {
        range.setStart(text, run.index + word.index);
        range.setEnd(text, run.index + word.index + word[0].length);
        const boxes = [...range.getClientRects()].filter((box) => box.width > 0);
        if (new Set(boxes.map((box) => Math.round(box.top))).size > 1) faults.push(`broken word: ${word[0]}`);
      }
    }
  }

  const rows = allTables.flatMap((table) => table.rows);
  const labels = all(".js-plotly-plot").flatMap((chart) => chart.data.flatMap((trace) => [trace.name, trace.x]));
  const wording = [
    document.body.innerText,
    ...rows.flatMap((row) => row.cells.map(textOf)),
    ...labels.flat().filter((label) => typeof label === "string"),
  ].join("\n");
  for (const [found] of wording.matchAll(/\([\d,]+ others?\)|[-–]1,?000,?000\b|\bNaN\b|\bundefined\b/g)) {
    faults.push(`wording: ${found}`);
  }
  // The tests call whatever cannot be priced "unpriced".
  const isFree = (cell) => /^\$0(\.0+)?$/.test(textOf(cell));
  for (const row of rows) {
    if (row.name.includes("unpriced") && row.cells.some(isFree)) faults.push(`unknown as zero: ${row.name}`);
  }
  return faults;
}
