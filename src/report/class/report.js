"use strict";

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

const grid = find("#grid", HTMLTableElement);
const search = find("#search", HTMLInputElement);
const result = find("#result", HTMLSelectElement);
const body = grid.tBodies[0];
const rows = [...body.rows];
const headings = [...grid.rows[0].cells];

/** @type {(row: HTMLTableRowElement) => string} */
const nameIn = (row) => row.cells[0].textContent ?? "";
/** @type {(row: HTMLTableRowElement) => string[]} */
const resultsIn = (row) => [...row.querySelectorAll("button")].map((mark) => mark.dataset.result ?? "");

/** @returns {void} */
function filter() {
  const wanted = search.value.trim().normalize().toLowerCase();
  for (const row of rows) {
    const hasResult = result.value === "" || resultsIn(row).includes(result.value);
    row.hidden = !(hasResult && nameIn(row).toLowerCase().includes(wanted));
  }
  const shown = rows.filter((row) => !row.hidden).length;
  find("#count", HTMLOutputElement).value = `${shown} of ${rows.length}`;
}

/**
 * @param {number} column
 * @returns {void}
 */
function sortBy(column) {
  const sign = headings[column].ariaSort === "ascending" ? -1 : 1;
  for (const heading of headings) heading.ariaSort = null;
  headings[column].ariaSort = sign > 0 ? "ascending" : "descending";
  // The rows come in the order of their names.
  const keyed = rows.map((row, place) => ({ row, key: Number(row.cells[column].dataset.value ?? place) }));
  body.append(...keyed.sort((a, b) => sign * (a.key - b.key)).map(({ row }) => row));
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

for (const word of [...new Set(rows.flatMap(resultsIn))].sort()) result.add(new Option(word));
search.addEventListener("input", filter);
result.addEventListener("change", filter);
headings.forEach((heading, column) => heading.addEventListener("click", () => sortBy(column)));
headings[0].ariaSort = "ascending";
filter();

const dialog = find("dialog", HTMLDialogElement);
body.addEventListener("click", ({ target }) => {
  const mark = target instanceof Element ? target.closest("button") : null;
  const row = mark?.closest("tr");
  if (!mark || !row) return;
  find("#who", HTMLElement).textContent = nameIn(row);
  // Markup that the grader wrote, in which everyone else's text is already escaped.
  find("#opened", HTMLElement).innerHTML = find(`#${mark.dataset.open}`, HTMLScriptElement).text;
  dialog.showModal();
  dialog.scrollTop = 0;
});

grid.addEventListener("keydown", (event) => {
  const cell = event.target instanceof Element ? event.target.closest("td, th") : null;
  if (!(cell instanceof HTMLTableCellElement) || !event.key.startsWith("Arrow")) return;
  event.preventDefault();
  neighbour(cell, event.key)?.focus();
});
