/* Tabs, filters and search for the case tables and the support table. The view lives in the address. */
(() => {
  "use strict";

  if (!window.DataTable) {
    // Its CDN is out of reach: show the plain tables.
    document.documentElement.classList.remove("oc-js");
    return;
  }

  const element = (tag, properties) => Object.assign(document.createElement(tag), properties);

  // Discrepancies sort as numbers, and cells without one come last in both directions.
  const byNumber = (sign) => (a, b) => (a === "") - (b === "") || sign * (Number(a) - Number(b));
  DataTable.type("oc-number", { order: { asc: byNumber(1), desc: byNumber(-1) } });

  /** One table. `describe(row)` gives the facts that `keep(facts, state)` filters on. */
  function start(table, view, describe, keep) {
    const facts = Array.from(table.tBodies[0].rows, describe);
    const api = new DataTable(table, {
      autoWidth: false,
      order: [],
      pageLength: 25,
      lengthMenu: [25, 100, 500, { label: "All", value: -1 }],
      layout: { topStart: "search", topEnd: "pageLength" },
      language: { lengthMenu: "_MENU_ rows", zeroRecords: "Nothing matches here" },
      columns: Array.from(table.tHead.rows[0].cells, (head) => ({
        type: head.classList.contains("oc-runtime") ? "oc-number" : "html",
        orderSequence: ["asc", "desc", ""],
        searchable: !view.unsearched?.includes(head.cellIndex),
        orderable: !view.unordered?.includes(head.cellIndex),
      })),
    });
    table.classList.add("oc-ready");
    Object.assign(table.parentElement, { tabIndex: 0, role: "group", ariaLabel: "Table" });
    api.search.fixed("filters", (_text, _data, index) => keep(facts[index], view.state));
    api.on("search", () => api.search() !== (view.state.search ?? "") && view.change({ search: api.search() }, api));
    return api;
  }

  /** The filters of one part of the page, kept in step with its form and with the address. */
  class View {
    state = {};
    tables = [];

    constructor(root) {
      this.root = root;
      this.form = root.querySelector("form");
      this.clear = root.querySelector(".oc-clear");
      this.form.addEventListener("change", ({ target }) =>
        this.change({ [target.name]: target.type === "checkbox" ? (target.checked ? "1" : "") : target.value }));
      this.clear.addEventListener("click", () => {
        this.show({ domain: this.state.domain });
        this.remember();
        this.form.elements[0].focus();
      });
    }

    /** `drawing` is a table that is already redrawing for this change. */
    show(state, drawing) {
      this.state = Object.fromEntries(Object.entries(state).filter(([, value]) => value));
      for (const field of this.form.querySelectorAll("[name]")) {
        if (field.type === "checkbox") field.checked = field.name in this.state;
        else field.value = this.state[field.name] ?? "";
      }
      this.clear.hidden = Object.keys(this.state).every((name) => name === "domain");
      for (const table of this.tables) if (table !== drawing) table.search(this.state.search ?? "").draw();
    }

    change(changes, drawing) {
      this.show({ ...this.state, ...changes }, drawing);
      this.remember();
    }

    remember(method = "replaceState") {
      const query = new URLSearchParams(this.state).toString();
      history[method](null, "", `${location.pathname}${query && "?"}${query}#${this.root.id}`);
    }

    open(search) {
      const known = ["search", "domain", ...Array.from(this.form.elements, (field) => field.name)];
      this.show(Object.fromEntries([...new URLSearchParams(search)].filter(([name]) => known.includes(name))));
    }
  }

  class CaseView extends View {
    constructor(root) {
      super(root);
      this.tabs = [...root.querySelectorAll("[role=tab]")];
      this.panels = [...root.querySelectorAll(".oc-panel")];
      this.hint = root.querySelector(".oc-hint");
      this.columns = [...root.querySelectorAll(".oc-hint + .oc-panel th[data-label]")]
        .map((head) => ({ label: head.dataset.label, isRuntime: head.classList.contains("oc-runtime") }));
      const describe = (row) => {
        const cells = Array.from(row.cells).slice(2);
        return {
          op: row.cells[0].textContent,
          suite: row.getAttribute("data-suite"),
          expanded: row.hasAttribute("data-expanded"),
          statuses: cells.map((cell) => cell.className.slice(3).replace("-", " ")),
          causes: cells.map((cell) => cell.getAttribute("data-cause")),
        };
      };
      this.tables = this.panels.map((panel) => start(panel.querySelector("table"), this, describe, this.keep));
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

    keep = (row, state) => {
      const any = (test) => this.columns.some((column, k) => (!state.column || column.label === state.column) && test(k));
      const runtime = (test) => this.columns.some((column, k) => column.isRuntime && test(row.statuses[k]));
      const fails = (status) => !["pass", "skipped", "not measured"].includes(status);
      return (!state.suite || row.suite === state.suite)
        && (!state.op || row.op === state.op)
        && !(state.unexpanded && row.expanded)
        && (!state.status || any((k) => row.statuses[k] === state.status))
        && (!state.cause || any((k) => row.causes[k] === state.cause))
        && (!state.failing || any((k) => row.statuses[k] !== "pass"))
        && (!state.disagree || (runtime((status) => status === "pass") && runtime(fails)));
    };

    counts() {
      return this.tables.map((table) => table.page.info().recordsDisplay);
    }

    choose(index) {
      this.state.domain = this.panels[index].dataset.domain;
      this.refresh();
      this.remember();
      this.tabs[index].focus();
    }

    open(search) {
      super.open(search);
      // A link that names no tab opens the first one that has matches.
      const first = this.counts().findIndex(Boolean);
      if (!this.state.domain && first > 0) this.state.domain = this.panels[first].dataset.domain;
      this.refresh();
    }

    show(state, drawing) {
      super.show(state, drawing);
      this.refresh();
    }

    refresh() {
      const counts = this.counts();
      const current = Math.max(0, this.panels.findIndex((panel) => panel.dataset.domain === this.state.domain));
      const hint = this.state.cause ? ["Showing the cases with one cause. "] : [];
      const elsewhere = [];
      this.tabs.forEach((tab, index) => {
        tab.ariaSelected = String(index === current);
        tab.tabIndex = index === current ? 0 : -1;
        tab.lastElementChild.textContent = counts[index];
        this.panels[index].hidden = index !== current;
        if (index === current || !counts[index] || this.clear.hidden) return;
        const textContent = `${counts[index]} in ${this.panels[index].dataset.domain}`;
        elsewhere.push(element("button", { type: "button", textContent, onclick: () => this.choose(index) }));
      });
      if (elsewhere.length) hint.push(counts[current] ? "More matches in other tabs:" : "The matches are in other tabs:");
      this.hint.replaceChildren(...hint, ...elsewhere);
    }
  }

  class SupportView extends View {
    unsearched = [2, 3];
    unordered = [2, 3];
    rows = [];

    constructor(root) {
      super(root);
      const describe = (row) => {
        // The answers of `Report.support`: groups of types, each with its stretches of opsets.
        const stretches = JSON.parse(row.dataset.answers).flatMap(([types, found]) =>
          found.map(([first, last, answer, reason]) => ({ types, first, last, answer, reason })));
        const { runtime, domain } = row.dataset;
        const limits = JSON.parse(row.dataset.limits);
        const page = row.querySelector("a")?.getAttribute("href");
        const facts = { runtime, domain, stretches, limits, page, cell: row.cells[2], prompt: [...row.cells[2].childNodes] };
        this.rows.push(facts);
        return facts;
      };
      const keep = (row, state) => (!state.runtime || row.runtime === state.runtime)
        && (!(state.opset || state.type || state.working)
          || this.matching(row, state).some((stretch) => !state.working || stretch.answer === "yes"));
      this.tables = [start(root.querySelector(".oc-matrix"), this, describe, keep)];
    }

    /** The chosen opset is the default domain's. Other domains count theirs apart, so their rows show them all. */
    opsetFor(row, state) {
      return row.domain ? undefined : state.opset;
    }

    matching(row, state) {
      const opset = this.opsetFor(row, state);
      return row.stretches.filter(({ first, last, types }) =>
        (!opset || (first <= opset && opset <= last)) && (!state.type || types.includes(state.type)));
    }

    show(state, drawing) {
      super.show(state, drawing);
      for (const row of this.rows) row.cell.replaceChildren(...this.answers(row, this.state));
    }

    /** A line for each answer that the choice covers, saying which types or opsets it is for unless they were chosen. */
    answers(row, state) {
      if (!state.opset && !state.type) return row.prompt;
      const opset = this.opsetFor(row, state);
      const lines = new Map();
      for (const { types, first, last, answer, reason } of this.matching(row, state)) {
        const opsets = first === last ? first : `${first}–${last}`;
        const where = opset ? "" : `at ${row.domain ?? "opset"} ${opsets}`;
        const key = `${answer} ${where} ${state.type ? reason : ""}`;
        if (!lines.has(key)) lines.set(key, { answer, where, reason, types: [] });
        lines.get(key).types.push(...types);
      }
      const shown = Array.from(lines.values(), ({ answer, where, reason, types }) => {
        const details = state.type ? [where, reason] : [where, `in ${types.join(", ")}`];
        const line = element("div", { className: `oc-${answer}` });
        const small = element("small", { textContent: details.filter(Boolean).join(": ") });
        line.append(element("b", { textContent: answer }), " ", small);
        return line;
      });
      for (const [first, last, count] of row.limits) {
        if (opset && (opset < first || last < opset)) continue;
        const textContent = `${count} limit${count === 1 ? "" : "s"}${opset ? "" : ` at ${first}–${last}`}`;
        shown.push(element("div"));
        shown.at(-1).append(row.page ? element("a", { textContent, href: `${row.page}#limits` }) : textContent);
      }
      return shown;
    }
  }

  const views = [...document.querySelectorAll(".oc-tables, .oc-support")]
    .filter((root) => root.querySelector("table.sphinx-datatable"))
    .map((root) => new (root.matches(".oc-tables") ? CaseView : SupportView)(root));
  const named = (hash) => views.find((view) => `#${view.root.id}` === hash);
  const openAddress = () => (named(location.hash) ?? views[0])?.open(location.search);

  for (const view of views) view.show({});
  if (location.search) openAddress();
  named(location.hash)?.root.scrollIntoView({ behavior: "instant" });
  addEventListener("popstate", openAddress);

  // A bar or a cause that leads to this page's own tables filters them without loading the page again.
  document.addEventListener("click", (event) => {
    const link = event.target.closest(".oc a[href]");
    const view = link?.pathname === location.pathname && named(link.hash);
    if (!view || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    view.open(link.search);
    view.remember("pushState");
    view.root.scrollIntoView();
    view.root.querySelector("[aria-selected=true]").focus({ preventScroll: true });
  });
})();
