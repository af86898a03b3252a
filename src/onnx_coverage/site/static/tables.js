/* The case tables: a tab for each domain, which share their filters, search, order and page. */
(() => {
  "use strict";

  if (!window.DataTable) {
    // Its CDN is out of reach: show the plain tables.
    for (const root of document.querySelectorAll(".oc-tables")) root.classList.add("oc-plain");
    return;
  }

  const { View, element } = window.onnxCoverage;
  const LENGTHS = [25, 100, 500, -1];
  const FIRST_COLUMN = 2; // of verdicts

  // Cells sort by how bad they are. Those that have no figure come last in both directions.
  const bySeverity = (sign) => (a, b) => (a === "") - (b === "") || sign * ((+a > +b) - (+a < +b));
  DataTable.type("oc-severity", { order: { asc: bySeverity(1), desc: bySeverity(-1) } });

  /** What the filters ask of a row as the page came. Most rows are never asked, so each fact is read when needed. */
  class Case {
    constructor(row) {
      this.row = row;
    }

    status(column) {
      return this.row.cells[FIRST_COLUMN + column].className.slice(3).replace("-", " ");
    }

    cause(column) {
      return this.row.cells[FIRST_COLUMN + column].getAttribute("data-cause");
    }

    order(index) {
      const cell = this.row.cells[index];
      return index < FIRST_COLUMN ? cell.textContent : cell.getAttribute("data-order") ?? "";
    }

    get text() {
      return (this.lowered ??= Array.from(this.row.cells, (cell) => cell.textContent).join(" ").toLowerCase());
    }
  }

  /** A name may be broken between its words, and so need not be within one. */
  function allowBreaks(cell) {
    const holder = cell.querySelector("a") ?? cell;
    const words = holder.textContent.split(/(?<=_)(?=[^_])|(?<=[a-z]{3})(?=[A-Z][a-z])/);
    holder.replaceChildren(...words.flatMap((word, index) => (index ? [element("wbr"), word] : [word])));
  }

  class CaseView extends View {
    extras = {
      search: () => true,
      cause: (id) => Object.hasOwn(this.causes, id),
      domain: (name) => this.panels.some((panel) => panel.dataset.domain === name),
      sort: (label) => this.labels.includes(label),
      order: (way) => ["asc", "desc"].includes(way),
      page: (number) => /^[1-9]\d*$/.test(number),
      rows: (number) => LENGTHS.includes(Number(number)),
    };

    constructor(root) {
      super(root);
      this.causes = JSON.parse(root.querySelector("script[type='application/json']").textContent);
      this.tabs = [...root.querySelectorAll("[role=tab]")];
      this.panels = [...root.querySelectorAll(".oc-panel")];
      this.heads = [...(this.panels[0]?.querySelectorAll("thead th") ?? [])];
      this.labels = this.heads.map((head) => head.dataset.label);
      this.columns = this.heads.slice(FIRST_COLUMN)
        .map((head) => ({ label: head.dataset.label, isRuntime: head.classList.contains("oc-runtime") }));
      // Each table that is started in sight would have the whole page laid out again.
      for (const panel of this.panels) panel.hidden = true;
      this.tables = this.panels.map((panel) => this.start(panel.querySelector("table")));
      this.tabs.forEach((tab, index) => {
        this.panels[index].role = "tabpanel";
        this.panels[index].setAttribute("aria-labelledby", tab.id);
        tab.addEventListener("click", () => this.choose(index));
        tab.addEventListener("keydown", (event) => {
          const next = { ArrowLeft: index - 1, ArrowRight: index + 1, Home: 0, End: -1 }[event.key];
          if (next === undefined) return;
          event.preventDefault();
          event.stopPropagation();
          this.choose((next + this.tabs.length) % this.tabs.length);
        });
      });
    }

    start(table) {
      // DataTables would read every cell before it showed any, so it gets the rows as data, and copies those it shows.
      const cases = Array.from(table.tBodies[0].rows, (row) => new Case(row));
      table.tBodies[0].replaceWith(element("tbody"));
      const api = new DataTable(table, {
        data: cases,
        createdRow: (row, found) => this.fill(row, found.row),
        autoWidth: false,
        order: [],
        pageLength: LENGTHS[0],
        lengthMenu: LENGTHS.map((value) => ({ value, label: value < 0 ? "All" : `${value}` })),
        layout: { topStart: "search", topEnd: "pageLength" },
        language: { lengthMenu: "_MENU_ rows", zeroRecords: "Nothing matches here" },
        columns: this.heads.map((_, index) => ({
          data: null,
          render: (_data, purpose, found) => (purpose === "sort" ? found.order(index) : ""),
          searchable: false,
          type: index < FIRST_COLUMN ? "string" : "oc-severity",
          orderSequence: index < FIRST_COLUMN ? ["asc", "desc", ""] : ["desc", "asc", ""],
        })),
      });
      table.classList.add("oc-ready");
      Object.assign(table.parentElement, { tabIndex: 0, role: "group", ariaLabel: "Table" }).classList.add("oc-sticky");
      api.search.fixed("filters", (_text, _data, index) => this.keep(cases[index]));
      // DataTables would search markup too, so its box only feeds our own filter.
      const box = api.table().container().querySelector("input[type=search]");
      box.replaceWith(Object.assign(box.cloneNode(), { oninput: ({ target }) => this.change({ search: target.value }) }));
      api.on("draw", () => this.follow(api));
      api.on("page", () => this.isDrawing || api.table().container().scrollIntoView({ behavior: "instant" }));
      return api;
    }

    fill(row, source) {
      Object.assign(row.dataset, source.dataset);
      [...row.cells].forEach((cell, index) => {
        cell.className = source.cells[index].className;
        cell.replaceChildren(...source.cells[index].cloneNode(true).childNodes);
        if (index < FIRST_COLUMN) {
          allowBreaks(cell);
          return;
        }
        cell.firstChild.replaceWith(element("b", { textContent: cell.firstChild.textContent }));
        cell.dataset.heading = this.heads[index].dataset.heading; // for a phone, where each row is a card
      });
    }

    keep(found) {
      const { state } = this;
      const any = (test) => this.columns.some((column, k) => (!state.column || column.label === state.column) && test(k));
      const counts = (k) => this.columns[k].isRuntime && !["skipped", "not measured"].includes(found.status(k));
      const passes = (k) => found.status(k) === "pass";
      const disagrees = (k) => counts(k) && this.columns.some((_, other) => counts(other) && passes(other) !== passes(k));
      return (!state.suite || found.row.dataset.suite === state.suite)
        && (!state.op || found.row.cells[0].textContent === state.op)
        && !(state.unexpanded && "expanded" in found.row.dataset)
        && (!state.status || any((k) => found.status(k) === state.status))
        && (!state.cause || any((k) => found.cause(k) === state.cause))
        && (!state.failing || any((k) => !passes(k)))
        && (!state.disagree || any(disagrees))
        && this.words.every((word) => found.text.includes(word));
    }

    filters() {
      return super.filters().filter((name) => !["domain", "sort", "order", "page", "rows"].includes(name));
    }

    choose(index) {
      this.change({ domain: this.panels[index].dataset.domain });
      this.tabs[index].focus();
    }

    /** A link that names no tab opens the first one that has matches. */
    open(search) {
      super.open(search);
      const first = this.counts().findIndex(Boolean);
      if (!this.state.domain && first > 0) this.show({ ...this.state, domain: this.panels[first].dataset.domain });
      this.showChosenColumn();
    }

    counts() {
      return this.tables.map((table) => table.page.info().recordsDisplay);
    }

    get current() {
      return Math.max(0, this.panels.findIndex((panel) => panel.dataset.domain === this.state.domain));
    }

    /** From the state to the tables. */
    draw() {
      const { search = "", sort, order = "asc", rows = LENGTHS[0], page = 1 } = this.state;
      this.words = search.toLowerCase().match(/"[^"]+"|[^\s"]+/g)?.map((word) => word.replaceAll('"', "")) ?? [];
      this.isDrawing = true;
      this.tables.forEach((table, index) => {
        const box = table.table().container().querySelector("input[type=search]");
        if (box.value !== search) box.value = search;
        table.order(sort ? [[this.labels.indexOf(sort), order]] : []).page.len(Number(rows)).draw();
        if (index === this.current && page > 1) table.page(Math.min(page, table.page.info().pages) - 1).draw("page");
      });
      this.isDrawing = false;
      this.drawTabs();
    }

    /** From a table that the visitor has sorted or paged to the state. */
    follow(table) {
      for (const row of table.table().body().rows) this.setAside(row);
      if (!table.table().node().closest("[hidden]")) table.table().node().parentElement.scrollTop = 0;
      if (this.isDrawing) return;
      const [column, order] = table.order()[0] ?? [];
      const { page, length } = table.page.info();
      const changes = { sort: order && this.labels[column], order, page: page && page + 1, rows: length !== LENGTHS[0] && length };
      this.state = Object.fromEntries(Object.entries({ ...this.state, ...changes }).filter(([, value]) => value));
      this.remember();
    }

    /** On a phone, a card shows only the chosen column. */
    setAside(row) {
      const { column, disagree } = this.state;
      this.columns.forEach(({ label }, k) =>
        row.cells[FIRST_COLUMN + k]?.toggleAttribute("data-aside", Boolean(column) && !disagree && label !== column));
    }

    showChosenColumn() {
      const index = this.labels.indexOf(this.state.column, FIRST_COLUMN);
      const head = this.panels[this.current]?.querySelectorAll("thead th")[index];
      if (!head) return;
      const box = head.closest(".oc-sticky");
      box.scrollLeft += Math.max(0, head.getBoundingClientRect().right - box.getBoundingClientRect().right);
    }

    drawTabs() {
      const button = (textContent, onclick) => element("button", { type: "button", textContent, onclick });
      const counts = this.counts();
      const elsewhere = [];
      this.tabs.forEach((tab, index) => {
        tab.ariaSelected = String(index === this.current);
        tab.tabIndex = index === this.current ? 0 : -1;
        tab.lastElementChild.textContent = counts[index];
        this.panels[index].hidden = index !== this.current;
        if (index === this.current || !counts[index] || this.clear.hidden) return;
        elsewhere.push(button(`${counts[index]} in ${this.panels[index].dataset.domain}`, () => this.choose(index)));
      });
      if (this.state.cause) {
        this.hint.append(`Cause: ${this.causes[this.state.cause]} `, button("Show every cause", () => this.change({ cause: "" })), " ");
      }
      if (elsewhere.length) {
        this.hint.append(counts[this.current] ? "More matches in other tabs:" : "The matches are in other tabs:", ...elsewhere);
      }
    }
  }

  CaseView.start(".oc-tables");
})();
