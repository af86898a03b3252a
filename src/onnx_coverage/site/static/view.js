/* What the case tables and the support table share: a form whose state lives in the address. */
(() => {
  "use strict";

  const element = (tag, properties) => Object.assign(document.createElement(tag), properties);
  const views = [];
  const named = (hash) => views.find((view) => `#${view.root.id}` === hash);

  /** A subclass has `draw()`, and `extras`: a test of the value of each key that is no field of the form. */
  class View {
    state = {};
    ignored = [];

    constructor(root) {
      this.root = root;
      this.form = root.querySelector("form");
      this.clear = root.querySelector(".oc-clear");
      this.hint = root.querySelector(".oc-hint");
      this.form.addEventListener("submit", (event) => event.preventDefault());
      this.form.addEventListener("input", ({ target }) =>
        this.change({ [target.name]: target.type === "checkbox" ? (target.checked ? "1" : "") : target.value }));
      this.clear.addEventListener("click", () => {
        this.change(Object.fromEntries(this.filters().map((name) => [name, ""])));
        this.form.elements[0].focus();
      });
    }

    /** The keys of the state that "Clear filters" takes off. */
    filters() {
      return Object.keys(this.state);
    }

    show(state) {
      this.state = Object.fromEntries(Object.entries(state).filter(([, value]) => value));
      for (const field of this.form.querySelectorAll("[name]")) {
        if (field.type === "checkbox") field.checked = field.name in this.state;
        else field.value = this.state[field.name] ?? field.querySelector("[selected]")?.value ?? "";
      }
      this.clear.hidden = !this.filters().length;
      const ignored = this.ignored.map((words) => `This page has no ${words}, so that was ignored. `);
      this.hint.replaceChildren(...ignored);
      this.draw();
    }

    /** Any change but of the page starts from the first page. */
    change(changes) {
      this.ignored = [];
      this.show({ ...this.state, page: "", ...changes });
      this.remember();
    }

    remember(method = "replaceState") {
      const query = new URLSearchParams(this.state).toString();
      history[method](null, "", `${location.pathname}${query && "?"}${query}#${this.root.id}`);
    }

    open(search) {
      const state = {};
      this.ignored = [];
      for (const [name, value] of new URLSearchParams(search)) {
        const field = this.form.querySelector(`[name="${CSS.escape(name)}"]`);
        const isOption = () => !field.options || [...field.options].some((option) => option.value === value);
        const accepts = Object.hasOwn(this.extras, name) ? this.extras[name] : field && isOption;
        if (!accepts || !value) continue;
        if (accepts(value)) state[name] = value;
        else this.ignored.push(`${name} “${value}”`);
      }
      this.show(state);
    }

    static start(selector) {
      for (const root of document.querySelectorAll(`${selector}:has(form)`)) {
        const view = new this(root);
        views.push(view);
        view.open(isAddressed(view) ? location.search : "");
      }
      // What the address names has moved, now that the tables have their size.
      document.getElementById(location.hash.slice(1))?.scrollIntoView({ behavior: "instant" });
    }
  }

  /** An address that names no view is for the page's first. */
  function isAddressed(view) {
    const target = document.getElementById(location.hash.slice(1))?.closest(".oc-tables, .oc-support");
    return view.root === (target ?? document.querySelector(".oc-tables, .oc-support"));
  }

  addEventListener("popstate", () => views.find(isAddressed)?.open(location.search));

  // A link to one of this page's own views filters it without loading the page again.
  document.addEventListener("click", (event) => {
    const link = event.target.closest(".oc a[href]");
    const view = link?.pathname === location.pathname && named(link.hash);
    if (!view || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    view.open(link.search);
    view.remember("pushState");
    view.root.scrollIntoView();
    view.form.querySelector("select").focus({ preventScroll: true });
  });

  document.documentElement.classList.add("oc-js");
  window.onnxCoverage = { View, element };
})();
