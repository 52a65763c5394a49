// <data-grid src="URL" label="NAME">: a table of any length, of which only the rows in view exist.
// server/grid.py answers `src`, and describes the use.
const ROW_HEIGHT = 36;
const PAGE_ROWS = 100;
const SPARE_ROWS = 12;
const KEPT_PAGES = 30;
const TALLEST = 8_000_000; // browsers cut off taller elements, so a longer table scrolls faster instead
const TYPING_PAUSE = 200;
const SCROLLING_PAUSE = 40;

function make(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

async function fetchPage(url, signal) {
  const response = await fetch(url, { signal }).catch(() => {
    throw new Error("The server does not answer. Is it still running?");
  });
  if (response.ok) return response.json();
  const { detail } = await response.json().catch(() => ({}));
  throw new Error(typeof detail === "string" ? detail : `The server could not give the rows (${response.status}).`);
}

class DataGrid extends HTMLElement {
  static observedAttributes = ["src"];

  #view = null; // sort, direction, search and filters; null until the server has named the initial ones
  #columns = [];
  #matching = 0;
  #pages = new Map(); // a page's rows, or null while they are on their way
  #drawn = new Map();
  #requests = new AbortController();
  #isOutdated = false;
  #typing;
  #scrolling;

  #search = make("input", { type: "search", placeholder: "Search", "aria-label": "Search the table", maxlength: 200 });
  #status = make("span", { class: "grid-status", role: "status" });
  #retry = make("button", { class: "grid-retry", type: "button", hidden: "" }, "Try again");
  #head = make("div", { class: "grid-head", role: "rowgroup" });
  #body = make("div", { class: "grid-body", role: "rowgroup" });
  #table = make("div", { class: "grid-table", role: "table", tabindex: 0 }, this.#head, this.#body);

  constructor() {
    super();
    this.#retry.addEventListener("click", () => this.reload());
    this.#search.addEventListener("input", () => this.#typed());
    this.#head.addEventListener("input", () => this.#typed());
    this.#table.addEventListener("scroll", () => this.#draw(), { passive: true });
    // A form around the grid is neither changed nor sent by these fields.
    for (const type of ["input", "change"]) this.addEventListener(type, (event) => event.stopPropagation());
    this.addEventListener("keydown", (event) => {
      if (event.key === "Enter" && event.target.matches("input")) event.preventDefault();
    });
    new ResizeObserver(() => this.#draw()).observe(this.#table);
  }

  connectedCallback() {
    this.style.setProperty("--grid-row", `${ROW_HEIGHT}px`);
    this.#table.ariaLabel = this.getAttribute("label") ?? "Table";
    this.replaceChildren(make("div", { class: "grid-bar" }, this.#search, this.#status, this.#retry), this.#table);
    this.reload();
  }

  disconnectedCallback() {
    this.#requests.abort();
  }

  attributeChangedCallback(name, old, src) {
    if (!this.contains(this.#table)) return;
    if (old?.split("?")[0] !== src?.split("?")[0]) this.#forgetTable();
    this.reload();
  }

  // One table's sorting and filters mean nothing to the next.
  #forgetTable() {
    clearTimeout(this.#typing);
    [this.#view, this.#columns, this.#search.value] = [null, [], ""];
    this.#head.replaceChildren();
    this.#body.replaceChildren();
    this.#table.scrollTo(0, 0);
  }

  get src() {
    return this.getAttribute("src");
  }

  set src(url) {
    this.setAttribute("src", url);
  }

  // The old rows stay, dimmed, until the new ones have come.
  reload() {
    this.#requests.abort();
    this.#requests = new AbortController();
    this.#pages.clear();
    this.#isOutdated = true;
    this.#table.ariaBusy = true;
    if (!this.#view) this.#status.textContent = "Loading…";
    if (this.src) this.#load(Math.floor(this.#top() / ROW_HEIGHT / PAGE_ROWS));
  }

  #change(view) {
    this.#view = { sort: "", direction: "ascending", ...this.#view, ...view };
    this.#table.scrollTop = 0;
    this.reload();
  }

  #typed() {
    clearTimeout(this.#typing);
    this.#typing = setTimeout(() => {
      const fields = [...this.#head.querySelectorAll("input")];
      const filters = Object.fromEntries(fields.map((field, place) => [this.#columns[place].name, field.value]));
      this.#change({ search: this.#search.value, filters });
    }, TYPING_PAUSE);
  }

  // Ascending, then descending, then the file's order.
  #sortBy(name) {
    const { sort, direction } = this.#view;
    if (sort !== name) this.#change({ sort: name, direction: "ascending" });
    else this.#change(direction === "ascending" ? { direction: "descending" } : { sort: "" });
  }

  #url(page) {
    const url = new URL(this.src, document.baseURI);
    const { filters = {}, ...view } = this.#view ?? {};
    const query = { ...view, offset: page * PAGE_ROWS, limit: PAGE_ROWS };
    for (const [key, value] of Object.entries(query)) url.searchParams.set(key, value);
    for (const [name, text] of Object.entries(filters)) if (text) url.searchParams.append("filters", `${name}\n${text}`);
    return url;
  }

  async #load(page) {
    const { signal } = this.#requests;
    this.#pages.set(page, null);
    try {
      const answer = await fetchPage(this.#url(page), signal);
      if (signal.aborted) return;
      this.#pages.set(page, answer.rows);
      if (this.#pages.size > KEPT_PAGES) this.#pages.delete(this.#pages.keys().next().value);
      if (this.#isOutdated) this.#begin(answer);
      this.#draw();
    } catch (error) {
      if (!signal.aborted) this.#report(error.message, true);
    }
  }

  #report(message, isFailure) {
    this.#status.textContent = message;
    this.#retry.hidden = !isFailure;
    this.toggleAttribute("failed", isFailure);
  }

  #begin({ columns, total, matching, view, rows, highest_number }) {
    const isNew = JSON.stringify(columns) !== JSON.stringify(this.#columns);
    if (!this.#view) this.#search.value ||= view.search; // what was typed meanwhile stays
    [this.#view, this.#columns, this.#matching, this.#isOutdated] = [view, columns, matching, false];
    if (isNew) this.#drawHead(rows);
    this.style.setProperty("--grid-numbers", `${Math.max(String(highest_number).length + 3, 6)}ch`);
    this.#head.querySelectorAll(".grid-sort").forEach((button, place) => {
      button.parentElement.ariaSort = columns[place].name === view.sort ? view.direction : null;
    });
    this.#drawn.clear();
    this.#body.replaceChildren();
    this.#body.style.height = `${Math.min(matching * ROW_HEIGHT, TALLEST)}px`;
    this.#table.ariaRowCount = matching + 2;
    this.#table.ariaBusy = false;
    const all = `${total.toLocaleString("en")} ${total === 1 ? "row" : "rows"}`;
    this.#report(matching === total ? all : `${matching ? matching.toLocaleString("en") : "None"} of ${all}`, false);
  }

  #drawHead(rows) {
    const headers = this.#columns.map(({ name, kind }) => {
      const button = make("button", { class: "grid-sort", type: "button", title: name }, make("bdi", {}, name));
      button.addEventListener("click", () => this.#sortBy(name));
      return make("div", { role: "columnheader", class: `grid-${kind}` }, button);
    });
    const filters = this.#columns.map(({ name, kind }) => {
      const placeholder = kind === "number" ? "e.g. >10" : "Filter";
      const value = Object.hasOwn(this.#view.filters, name) ? this.#view.filters[name] : "";
      const field = make("input", { placeholder, value, "aria-label": `Filter ${name}`, maxlength: 200, dir: "auto" });
      return make("div", { role: "cell" }, field);
    });
    const corner = make("div", { role: "columnheader", class: "grid-number" }, "Row");
    this.#head.replaceChildren(
      make("div", { role: "row", "aria-rowindex": 1 }, corner, ...headers),
      make("div", { role: "row", "aria-rowindex": 2 }, make("div", { role: "cell" }), ...filters),
    );

    // Widths are fixed from the first rows, so that columns hold still while scrolling.
    const widths = this.#columns.map(({ name }, place) => {
      const longest = Math.max(name.length, ...rows.map((row) => row.cells[place].length));
      return Math.min(Math.max(longest + 3, 12), 40);
    });
    const tracks = widths.map((width) => `minmax(min(${width}ch, 35vw), ${width}fr)`);
    this.style.setProperty("--grid-columns", tracks.join(" "));
  }

  // How far the view is below the first row, were the table at its full height.
  #top() {
    const { scrollTop, scrollHeight, clientHeight } = this.#table;
    const cutOff = Math.max(this.#matching * ROW_HEIGHT - TALLEST, 0);
    return Math.max(scrollTop + (cutOff * scrollTop) / (scrollHeight - clientHeight || 1), 0);
  }

  #draw() {
    if (this.#isOutdated) return;
    const top = this.#top();
    const first = Math.max(Math.floor(top / ROW_HEIGHT) - SPARE_ROWS, 0);
    const end = Math.min(Math.ceil((top + this.#table.clientHeight) / ROW_HEIGHT) + SPARE_ROWS, this.#matching);
    const [drawn, absent] = [new Map(), new Set()];
    for (let index = first; index < end; index++) {
      const page = Math.floor(index / PAGE_ROWS);
      const row = this.#pages.get(page)?.[index % PAGE_ROWS];
      if (row) drawn.set(index, this.#drawn.get(index) ?? this.#row(row, index));
      else absent.add(page);
    }
    const shift = this.#table.scrollTop - top;
    for (const [index, element] of drawn) element.style.top = `${index * ROW_HEIGHT + shift}px`;
    this.#place(drawn);

    // A dragged scroll bar passes many pages that nobody reads.
    clearTimeout(this.#scrolling);
    const load = () => absent.forEach((page) => this.#pages.has(page) || this.#load(page));
    this.#scrolling = setTimeout(load, SCROLLING_PAUSE);
  }

  // Rows that stay are not touched, which keeps a selection. All are in reading order.
  #place(drawn) {
    for (const [index, element] of this.#drawn) if (!drawn.has(index)) element.remove();
    let next = this.#body.firstChild;
    for (const element of drawn.values()) {
      if (element === next) next = next.nextSibling;
      else this.#body.insertBefore(element, next);
    }
    this.#drawn = drawn;
  }

  #row({ number, cells }, index) {
    const filled = cells.map((text, place) => {
      const { kind } = this.#columns[place];
      return make("div", { role: "cell", class: `grid-${kind}`, dir: "auto", title: text }, text);
    });
    const header = make("div", { role: "rowheader", class: "grid-number" }, number ?? "");
    return make("div", { role: "row", "aria-rowindex": index + 3 }, header, ...filled);
  }
}

customElements.define("data-grid", DataGrid);
