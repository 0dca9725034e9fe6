"use strict";
// Makes the page's tables searchable, sortable and paged. table.py describes the data.
// Users' text only ever goes into text nodes.

const MOST_PRINTED_ROWS = 500;
const MOST_ROWS_OPENED_BY_SEARCH = 3;
const MOST_DETAILS_BESIDE_A_MATCH = 200;
const NARROW_SCREEN = matchMedia("screen and (max-width: 640px)");
const IN_NATURAL_ORDER = new Intl.Collator("en", {numeric: true});
const allTables = [];

function make(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element[name] = value;
    else element.setAttribute(name, value);
  }
  element.append(...children);
  return element;
}

const textOf = (cell) => (typeof cell === "string" ? cell : cell[0]);
const valueOf = (cell) => (typeof cell === "string" ? cell || null : cell[1]);
const addressOf = (kind, name) => `#${kind}=${encodeURIComponent(name.toWellFormed?.() ?? name)}`;
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

function linkTo(kind, name, text) {
  const href = addressOf(kind, name);
  // A browser reports no change if the address is already this one.
  const onclick = (event) => {
    if (event.currentTarget.href === location.href) followAddress();
  };
  return make("a", {href, onclick}, text);
}

function cellContent(cell) {
  if (typeof cell === "string") return cell;
  const [text, , level, linkKind, path] = cell;
  if (path) return make("a", {href: path}, text);
  if (level) return make("span", {class: `badge ${level}`}, text);
  if (linkKind) return linkTo(linkKind, text, text);
  return text;
}

function compare(first, second) {
  if (typeof first === "number" && typeof second === "number") return first - second;
  return IN_NATURAL_ORDER.compare(first, second);
}

function csvField(cell) {
  const isFigure = typeof cell !== "string" && cell.length === 2;
  if (isFigure) return cell[1] ?? "";
  // A spreadsheet must not run text as a formula.
  const text = textOf(cell).replace(/^[=+\-@\t\r]/, "'$&");
  return `"${text.replaceAll('"', '""')}"`;
}

function partElement([header, ...rows]) {
  const classOf = (column) => (column ? "figure" : "text long") + (column > 2 ? " minor" : "");
  const line = (tag, cells) => make("tr", {}, ...cells.map((cell, column) => make(tag, {class: classOf(column)}, cellContent(cell))));
  return make("table", {}, make("thead", {}, line("th", header)), make("tbody", {}, ...rows.map((cells) => line("td", cells))));
}

class DataTable {
  constructor(element, data) {
    this.element = element;
    this.data = data;
    this.rows = data.rows.map(([cells, details, name]) => ({cells, details, name: name ?? textOf(cells[0])}));
    for (const [index, keywords] of Object.entries(data.keywords)) this.rows[index].keywords = keywords;
    for (const [index, parts] of Object.entries(data.parts)) this.rows[index].parts = parts;
    this.matches = this.rows;
    this.query = "";
    this.firstShown = 0;
    this.openRows = new Set();
    this.isPaged = this.rows.length > data.pageRows;
    this.title = element.querySelector("caption")?.textContent || data.header[0] || "Table";
    element.classList.add("live");
    if (this.rows.length > 1) this.addSortButtons();
    if (this.isPaged) this.addSearchBox();
    this.addTools();
    this.draw();
    this.keepHeadingsInView();
    allTables.push(this);
  }

  // Headings can stick to the window only if their table does not scroll sideways.
  keepHeadingsInView() {
    const table = this.element.querySelector("table");
    this.fitHeadings = () => this.element.classList.toggle("fits", table.offsetWidth <= this.element.clientWidth);
    new ResizeObserver(this.fitHeadings).observe(table);
  }

  addSortButtons() {
    this.element.querySelectorAll("th").forEach((heading, column) => {
      if (!heading.textContent) return;
      heading.dataset.printed = heading.textContent; // A browser repeats no heading on later sheets that holds a button.
      heading.replaceChildren(make("button", {onclick: () => this.sortBy(column, heading)}, heading.textContent));
    });
  }

  addSearchBox() {
    this.searchBox = make("input", {type: "search", placeholder: "Search", "aria-label": `Search: ${this.title}`});
    this.searchBox.oninput = () => this.search(this.searchBox.value);
    this.element.querySelector("table").createCaption().append(this.searchBox);
  }

  addTools() {
    this.status = make("span", {role: "status"});
    this.previous = make("button", {onclick: () => this.turnPage(-1)}, "Previous");
    this.next = make("button", {onclick: () => this.turnPage(1)}, "Next");
    this.save = make("button", {onclick: () => this.saveAsCsv()});
    const pager = this.isPaged ? [this.previous, this.next] : [];
    this.element.querySelector(".tools")?.remove(); // The note for a reader without scripts.
    this.element.append(make("div", {class: "tools"}, this.status, ...pager, this.save));
  }

  detailsOf(row) {
    const pairs = [];
    for (let index = 0; index < row.details.length; index += 2) {
      pairs.push([this.data.texts[row.details[index]], this.data.texts[row.details[index + 1]]]);
    }
    return pairs;
  }

  search(query) {
    this.query = query.trim().toLowerCase();
    if (this.searchBox) this.searchBox.value = query;
    this.findMatches();
    // The row of exactly that name comes first: a search for user1 also finds user10 to user1999.
    if (this.query) this.matches.sort((first, second) => this.isExact(second) - this.isExact(first));
    const opensMatches = this.query && this.matches.length <= MOST_ROWS_OPENED_BY_SEARCH;
    this.openRows = new Set(opensMatches ? this.matches : []);
    this.draw();
  }

  isExact(row) {
    return row.name.toLowerCase() === this.query;
  }

  findMatches() {
    const holdsQuery = (text) => text.toLowerCase().includes(this.query);
    const detailMatches = this.data.texts.map(holdsQuery);
    this.matches = this.rows.filter(
      (row) =>
        holdsQuery(row.name) ||
        holdsQuery(row.keywords ?? "") ||
        row.cells.some((cell) => holdsQuery(textOf(cell))) ||
        row.details.some((number) => detailMatches[number]),
    );
    this.firstShown = 0;
  }

  sortBy(column, heading) {
    const current = heading.getAttribute("aria-sort");
    const hasNumbers = this.rows.some((row) => typeof valueOf(row.cells[column]) === "number");
    const descends = current ? current === "ascending" : hasNumbers;
    for (const other of heading.parentElement.children) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", descends ? "descending" : "ascending");
    this.rows.sort((firstRow, secondRow) => {
      const first = valueOf(firstRow.cells[column]);
      const second = valueOf(secondRow.cells[column]);
      if (first === null || second === null) return (first === null) - (second === null); // Unknown comes last.
      return descends ? compare(second, first) : compare(first, second);
    });
    this.findMatches();
    this.draw();
  }

  turnPage(step) {
    const first = this.firstShown + step * this.data.pageRows;
    if (first < 0 || first >= this.matches.length) return;
    this.firstShown = first;
    this.draw();
  }

  // Opens the row of that name and scrolls to it. Returns whether there is one.
  reveal(name) {
    const row = this.rows.find((candidate) => candidate.name === name);
    if (!row) return false;
    this.search("");
    const index = this.matches.indexOf(row);
    this.firstShown = index - (index % this.data.pageRows);
    this.openRows.add(row);
    this.draw();
    this.fitHeadings();
    row.element.style.scrollMarginTop = `${this.element.querySelector("thead").offsetHeight}px`;
    row.element.scrollIntoView();
    row.element.querySelector("button").focus({preventScroll: true});
    return true;
  }

  toggle(row) {
    if (!this.openRows.delete(row)) this.openRows.add(row);
    this.draw();
    row.element.querySelector("button").focus({preventScroll: true});
  }

  draw(first = this.firstShown, count = this.data.pageRows) {
    const shown = this.matches.slice(first, first + count);
    this.element.querySelector("tbody").replaceChildren(...shown.flatMap((row) => this.rowElements(row)));
    this.previous.setAttribute("aria-disabled", first === 0);
    this.next.setAttribute("aria-disabled", first + count >= this.matches.length);
    this.status.textContent = this.statusText(first, shown.length);
    this.save.textContent = this.query ? "Save the matches as CSV" : "Save as CSV";
  }

  statusText(first, shown) {
    const rows = counted(this.matches.length, this.query ? "matching row" : "row");
    if (shown < this.matches.length) {
      return `${(first + 1).toLocaleString("en")} to ${(first + shown).toLocaleString("en")} of ${rows}`;
    }
    return this.query || this.isPaged ? rows : "";
  }

  rowElements(row) {
    const {classes, link} = this.data;
    const cells = row.cells.map((cell, column) => {
      const isLong = /\S{21}/.test(textOf(cell));
      return make("td", {class: classes[column] + (isLong ? " long" : "")}, cellContent(cell));
    });
    row.element = make("tr", {}, ...cells);
    const hidesColumns = NARROW_SCREEN.matches && classes.some((name) => name.includes("minor"));
    if (!row.details.length && !row.parts && !link && !hidesColumns) return [row.element];

    const isOpen = this.openRows.has(row);
    // A link cannot stand inside a button.
    const label = cells[0].querySelector("a") ? [] : [...cells[0].childNodes];
    const button = make("button", {class: "opens", "aria-expanded": isOpen}, ...label);
    if (!button.textContent) button.setAttribute("aria-label", `Details of ${row.name}`);
    cells[0].prepend(button);
    row.element.onclick = (event) => {
      const isSelecting = !event.target.closest("button") && !getSelection().isCollapsed;
      if (!event.target.closest("a") && !isSelecting) this.toggle(row);
    };
    row.element.classList.toggle("open", isOpen);
    return isOpen ? [row.element, this.detailsElement(row)] : [row.element];
  }

  detailsElement(row) {
    const {header, classes, link} = this.data;
    const list = (pairs, name) => {
      const element = make("dl", {class: name});
      for (const [label, text] of pairs) element.append(make("dt", {}, label), make("dd", {}, text));
      return element;
    };
    const isMinor = (_, column) => classes[column].includes("minor");
    const hiddenColumns = row.cells.map((cell, column) => [header[column], cellContent(cell)]).filter(isMinor);
    const shownColumns = NARROW_SCREEN.matches ? header.length - hiddenColumns.length : header.length;
    const cell = make("td", {colspan: shownColumns}, list(hiddenColumns, "from-columns"));
    cell.append(list(this.matchingFirst(this.detailsOf(row)), ""));
    if (row.parts) cell.append(make("div", {class: "parts"}, ...row.parts.map(partElement)));
    if (link) cell.append(make("a", {href: addressOf(link, row.name)}, `Link to this ${link}`));
    return make("tr", {class: "details"}, cell);
  }

  // Among the thousand hosts of a finding, the one that was searched for must be in sight.
  matchingFirst(pairs) {
    if (pairs.length <= this.data.pageRows) return pairs;
    const matches = ([label]) => this.query && label.toLowerCase().includes(this.query);
    const found = pairs.filter(matches);
    const others = pairs.filter((pair) => !matches(pair));
    if (!found.length || others.length <= MOST_DETAILS_BESIDE_A_MATCH) return [...found, ...others];
    return [...found, [counted(others.length, "other line"), "Clear the search to see them."]];
  }

  saveAsCsv() {
    const lines = [this.data.header, ...this.matches.map((row) => row.cells)].map((cells) => cells.map(csvField).join(","));
    // Excel needs the byte order mark to read UTF-8.
    const file = new Blob(["\uFEFF", lines.join("\r\n"), "\r\n"], {type: "text/csv"});
    const name = this.title.toLowerCase().replace(/[^a-z0-9]+/g, "-").replace(/^-|-$/g, "").slice(0, 60);
    make("a", {href: URL.createObjectURL(file), download: `${name || "table"}.csv`}).click();
  }
}

// One box that searches every table, and says where it found something.
function addFinder(element) {
  const kinds = element.dataset.kinds.split(",");
  const label = `Find a ${new Intl.ListFormat("en", {type: "disjunction"}).format(kinds.slice(0, 2))}`;
  const box = make("input", {type: "search", placeholder: label, "aria-label": label});
  const found = make("span", {role: "status"});
  box.oninput = () => {
    const hidesText = (table) => table.data.texts.length || Object.keys(table.data.keywords).length;
    const tables = allTables.filter((table) => table.data.link || table.isPaged || hidesText(table));
    for (const table of tables) table.search(box.value);
    for (const table of tables) if (!table.matches.length) table.search(""); // It stays whole, also in print.
    // A user named 24 comes before the instance types with 24 in their names, and before a row for 24 cores.
    const rank = (table) => (table.isExact(table.matches[0]) ? 1 + Boolean(table.data.link) : 0);
    const places = tables
      .filter((table) => table.query)
      .sort((first, second) => rank(second) - rank(first))
      .map((table) => make("a", {href: `#${table.element.id}`}, `${table.title}: ${counted(table.matches.length, "row")}`));
    found.replaceChildren(...places);
    if (box.value.trim() && !places.length) found.append(" Nothing was found.");
  };
  box.onkeydown = (event) => {
    if (event.key === "Enter") found.querySelector("a")?.click();
  };
  element.append(box, found);
}

function followAddress() {
  const [, kind, encodedName] = location.hash.match(/^#([^=]+)=(.*)$/s) ?? [];
  if (!kind) return;
  const name = new URLSearchParams(`name=${encodedName.replaceAll("+", "%2B").replaceAll("&", "%26")}`).get("name");
  const status = document.querySelector("#finder [role=status]");
  if (!status?.querySelector("a")) status?.replaceChildren();
  if (allTables.some((table) => table.data.link === kind && table.reveal(name))) return;
  status?.replaceChildren(` This page has no ${kind} named ${name}.`);
  status?.scrollIntoView({block: "center"});
}

addEventListener("DOMContentLoaded", () => {
  const finder = document.getElementById("finder");
  if (finder) addFinder(finder);
  followAddress();
});
addEventListener("hashchange", followAddress);
addEventListener("beforeprint", () => allTables.forEach((table) => table.draw(0, MOST_PRINTED_ROWS)));
addEventListener("afterprint", () => allTables.forEach((table) => table.draw()));
NARROW_SCREEN.addEventListener("change", () => {
  if (!matchMedia("print").matches) allTables.forEach((table) => table.draw());
});
