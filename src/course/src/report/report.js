"use strict";

// What is open, sorted and filtered lives in the address, so Back, Forward and reload keep it.

/**
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} kind
 * @returns {T}
 */
function find(selector, kind) {
  const found = document.querySelector(selector);
  if (!(found instanceof kind)) throw new Error(`the page lacks ${selector}`);
  return found;
}

const PRINTED_COLUMNS = 6;

const grid = find("#grid", HTMLTableElement);
const search = find("#search", HTMLInputElement);
const result = find("#result", HTMLSelectElement);
const dialog = find("dialog", HTMLDialogElement);
const body = grid.tBodies[0];
const byName = new Intl.Collator(undefined, { numeric: true });
const rows = [...body.rows];
const headings = [...grid.rows[0].cells];
const marks = [...body.querySelectorAll("button")];

const collator = new Intl.Collator("en", { sensitivity: "base" });
const spellings = [..."abcdefghijklmnopqrstuvwxyz", "ae", "oe"];

/** @type {(row: HTMLTableRowElement) => string} */
const nameIn = (row) => row.cells[0].firstChild?.textContent ?? "";
/** @type {() => URLSearchParams} */
const state = () => new URLSearchParams(location.hash.slice(1));

/**
 * As it is typed on a plain keyboard. Letters such as ø, ł and đ have no accent to drop, but they sort
 * with a plain one.
 * @param {string} text
 * @returns {string}
 */
function folded(text) {
  const bare = text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").normalize().toUpperCase().toLowerCase();
  return bare.replace(/[^ -~]/gu, (letter) => spellings.find((it) => collator.compare(it, letter) === 0) ?? letter);
}

rows.sort((a, b) => byName.compare(nameIn(a), nameIn(b)));
const searched = new Map(rows.map((row) => [row, folded(`${row.cells[0].textContent} ${row.dataset.ids ?? ""}`)]));

/**
 * @param {Record<string, string>} changes An empty value takes its key away.
 * @param {boolean} isStep Whether Back undoes it.
 * @returns {void}
 */
function go(changes, isStep) {
  const next = state();
  for (const [key, value] of Object.entries(changes)) {
    if (value === "") next.delete(key);
    else next.set(key, value);
  }
  history[isStep ? "pushState" : "replaceState"](null, "", `#${next}`);
  show();
}

/**
 * @param {string} name
 * @param {string} wanted
 * @returns {void}
 */
function filter(name, wanted) {
  if (search.value !== name) search.value = name;
  result.value = wanted;
  if (result.selectedIndex < 0) result.value = "";

  /** @type {(mark: HTMLButtonElement) => boolean} */
  const fits = (mark) => [mark.dataset.result, mark.dataset.kind, ""].includes(result.value);
  const words = folded(name).split(/[\s,]+/);
  for (const row of rows) {
    const isFound = words.every((word) => searched.get(row)?.includes(word));
    row.hidden = !(isFound && [...row.querySelectorAll("button")].some(fits));
  }

  const shown = rows.filter((row) => !row.hidden).length;
  find("#count", HTMLOutputElement).value = `${shown} of ${rows.length}`;
  find("#nobody", HTMLElement).hidden = shown > 0;
}

/**
 * @param {number} column
 * @param {boolean} isDescending
 * @returns {void}
 */
function sort(column, isDescending) {
  const order = isDescending ? "descending" : "ascending";
  if (headings[column].ariaSort === order) return;
  for (const heading of headings) heading.ariaSort = null;
  headings[column].ariaSort = order;

  // A row without a mark is last either way.
  const keyed = rows.map((row, place) => ({ row, key: column === 0 ? place : Number(row.cells[column].dataset.value) }));
  const marked = keyed.filter(({ key }) => !Number.isNaN(key));
  marked.sort((a, b) => (isDescending ? b.key - a.key : a.key - b.key));
  body.append(...[...marked, ...keyed.filter(({ key }) => Number.isNaN(key))].map(({ row }) => row));
}

/**
 * Makes a mark the grid's one stop for Tab. The arrow keys reach the others.
 * @param {HTMLButtonElement | null | undefined} stop
 * @returns {void}
 */
function stopAt(stop) {
  for (const mark of marks) mark.tabIndex = mark === stop ? 0 : -1;
}

/** @type {HTMLButtonElement | null | undefined} */
let opened;

/**
 * @param {string | null} student
 * @param {string | null} problem
 * @returns {void}
 */
function reveal(student, problem) {
  const row = rows.find((row) => row.dataset.student === student);
  const mark = row?.cells[headings.findIndex((it, at) => at > 0 && it.textContent === problem)]?.querySelector("button");
  if (mark === opened) return;

  const last = opened;
  opened = mark;
  if (!row || !mark) {
    dialog.close();
    last?.focus();
    return;
  }

  find("#who", HTMLElement).textContent = nameIn(row);
  // Markup that the grader wrote, in which everyone else's text is already escaped.
  find("#opened", HTMLElement).innerHTML = find(`#${mark.dataset.open}`, HTMLScriptElement).text;
  find("#opened", HTMLElement).append(row.querySelector("template")?.content.cloneNode(true) ?? "");
  if (!dialog.open) dialog.showModal();
  dialog.scrollTop = 0;
}

/** @returns {void} */
function show() {
  const now = state();
  filter(now.get("find") ?? "", now.get("show") ?? "");
  const column = Number(now.get("sort"));
  sort(column in headings ? column : 0, now.get("order") === "down");

  /** @type {HTMLButtonElement | null} */
  const first = body.querySelector("tr:not([hidden]) button");
  stopAt(first);
  reveal(now.get("student"), now.get("problem"));
}

/**
 * The nearest shown row's button in the same column, or a neighbour in the same row.
 * @param {HTMLTableCellElement} cell
 * @param {string} key
 * @returns {HTMLButtonElement | null | undefined}
 */
function neighbour(cell, key) {
  const shown = [...grid.rows].filter((row) => !row.hidden);
  const row = shown.findIndex((other) => other.contains(cell));
  const down = Number(key === "ArrowDown") - Number(key === "ArrowUp");
  const right = Number(key === "ArrowRight") - Number(key === "ArrowLeft");
  return shown[row + down]?.cells[cell.cellIndex + right]?.querySelector("button");
}

for (const word of [...new Set(marks.map((mark) => mark.dataset.result ?? ""))].sort()) result.add(new Option(word));
search.addEventListener("input", () => go({ find: search.value }, false));
result.addEventListener("change", () => go({ show: result.value }, true));
headings.forEach((heading, column) => {
  heading.addEventListener("click", () => {
    go({ sort: String(column), order: heading.ariaSort === "ascending" ? "down" : "" }, true);
  });
});

body.addEventListener("click", ({ target }) => {
  const cell = target instanceof Element ? target.closest("button")?.closest("td") : null;
  const row = cell?.closest("tr");
  if (cell && row) go({ student: row.dataset.student ?? "", problem: headings[cell.cellIndex].textContent ?? "" }, true);
});
body.addEventListener("focusin", ({ target }) => {
  if (target instanceof HTMLButtonElement) stopAt(target);
});
dialog.addEventListener("close", () => {
  if (opened && !dialog.open) go({ student: "", problem: "" }, true);
});

grid.addEventListener("keydown", (event) => {
  const cell = event.target instanceof Element ? event.target.closest("td, th") : null;
  // With Alt, an arrow is Back or Forward.
  if (!(cell instanceof HTMLTableCellElement) || !event.key.startsWith("Arrow") || event.altKey || event.metaKey) return;
  event.preventDefault();
  neighbour(cell, event.key)?.focus();
});

// Paper does not scroll, so the table is cut into parts that each have the names.
addEventListener("beforeprint", () => {
  const parts = [];
  for (let first = 1; first < headings.length - 1; first += PRINTED_COLUMNS) {
    const part = document.createElement("table");
    part.append(...[...grid.children].map((child) => child.cloneNode(true)));
    for (const row of part.rows) {
      const cells = [...row.cells].slice(0, -1);
      for (const cell of [...cells.slice(1, first), ...cells.slice(first + PRINTED_COLUMNS)]) cell.remove();
    }
    parts.push(part);
  }
  find("#printed", HTMLElement).replaceChildren(...parts);
});
addEventListener("afterprint", () => find("#printed", HTMLElement).replaceChildren());

addEventListener("popstate", show);
show();
