/* The support table. Its answers and their words are worked out in Python; this only looks them up. */
(() => {
  "use strict";

  const { View, element } = window.onnxCoverage;

  class SupportView extends View {
    extras = {
      type: (name) => this.typeNamed(name),
      sort: (label) => this.labels.includes(label),
      order: (way) => ["asc", "desc"].includes(way),
    };

    constructor(root) {
      super(root);
      this.data = JSON.parse(root.querySelector("script[type='application/json']").textContent);
      const table = root.querySelector(".oc-matrix");
      this.body = table.tBodies[0];
      this.heads = [...table.tHead.rows[0].cells];
      this.labels = this.heads.map((head) => head.dataset.label);
      this.rows = Array.from(this.body.rows, (row, index) => ({
        row,
        head: row.cells[0],
        name: row.cells[0].textContent.toLowerCase(),
        page: row.querySelector("a")?.getAttribute("href"),
        answers: this.data.answers[index],
        note: row.cells[0].appendChild(element("small")),
      }));
      for (const head of this.heads) {
        head.firstElementChild.addEventListener("click", () => {
          const isAgain = this.state.sort === head.dataset.label && this.state.order !== "desc";
          this.change({ sort: head.dataset.label, order: isAgain ? "desc" : "" });
        });
      }
    }

    typeNamed(word) {
      const name = word.toLowerCase().replaceAll("_", "");
      return this.data.types.find((type) => type === name || type === this.data.aliases[name]);
    }

    isOpset(word) {
      return [...this.form.elements.opset.options].some((option) => option.value === word);
    }

    /** Choosing a type or an opset takes the place of one that was typed. */
    change(changes) {
      const isReplaced = (word) => (changes.type && this.typeNamed(word)) || (changes.opset && this.isOpset(word));
      const words = (this.state.search ?? "").split(" ");
      super.change({ search: words.filter((word) => !isReplaced(word)).join(" "), ...changes });
    }

    /** The search may name a type and an opset, as in "Conv double 17". Its other words are parts of a name. */
    question() {
      const { opset, type } = this.form.elements;
      const names = [];
      if (this.state.type) type.value = this.typeNamed(this.state.type);
      for (const word of (this.state.search ?? "").toLowerCase().split(/\s+/).filter(Boolean)) {
        if (this.typeNamed(word)) type.value = this.typeNamed(word);
        else if (this.isOpset(word)) opset.value = word;
        else if (word !== "opset") names.push(word);
      }
      return { opset: Number(opset.value), type: this.data.types.indexOf(type.value), names };
    }

    lookUp({ row, answers }, column, { opset, type }) {
      const own = Number(row.dataset.opset ?? opset);
      const [, timeline = []] = answers[column - 1].find(([types]) => types.includes(type)) ?? [];
      const [, , phrase = 0] = timeline.find(([first, last]) => first <= own && own <= last) ?? [];
      return this.data.phrases[phrase];
    }

    cell(entry, phrase, column, hasRoom) {
      const cell = element("td", { className: `oc-${phrase.answer}`, title: hasRoom ? "" : phrase.reason });
      const words = element("b");
      const hasLimits = phrase.words !== phrase.answer;
      words.append(hasLimits && entry.page ? element("a", { textContent: phrase.words, href: `${entry.page}#support` }) : phrase.words);
      const notes = [phrase.history, hasRoom && phrase.reason].filter(Boolean);
      cell.append(words, ...notes.flatMap((textContent) => [" ", element("small", { textContent })]));
      cell.dataset.heading = this.heads[column].dataset.heading;
      cell.toggleAttribute("data-limits", hasLimits);
      return cell;
    }

    draw() {
      const { runtime, domain, failing, sort, order } = this.state;
      const question = this.question();
      const sorted = this.labels.indexOf(sort);
      this.heads.forEach((head, index) => {
        head.hidden = index > 0 && (runtime ? head.dataset.label !== runtime : "older" in head.dataset);
        head.ariaSort = index === sorted ? (order === "desc" ? "descending" : "ascending") : null;
      });
      const columns = [...this.heads.keys()].filter((index) => index > 0 && !this.heads[index].hidden);
      const entries = this.rows.filter((entry) => (!domain || entry.row.dataset.domain === domain)
        && question.names.every((name) => entry.name.includes(name))
        && (!failing || columns.some((column) => this.lookUp(entry, column, question).answer === "no")));
      if (sorted > 0) entries.sort((a, b) => this.lookUp(a, sorted, question).order - this.lookUp(b, sorted, question).order);
      if (order === "desc") entries.reverse();
      const isAbsent = (entry) => columns.every((column) => this.lookUp(entry, column, question) === this.data.phrases[0]);
      if (sorted !== 0) entries.sort((a, b) => isAbsent(a) - isAbsent(b));
      for (const entry of entries) {
        const cells = columns.map((column) => this.cell(entry, this.lookUp(entry, column, question), column, columns.length < 4));
        entry.note.textContent = isAbsent(entry) ? " no case in this type at this opset" : "";
        entry.row.replaceChildren(entry.head, ...cells);
      }
      this.body.replaceChildren(...entries.map((entry) => entry.row));
      const type = this.form.elements.type.selectedOptions[0].textContent;
      this.root.querySelector(".oc-shown").textContent =
        `${entries.length} of ${this.rows.length} operators, in their everyday use in ${type} at opset ${question.opset}.`;
    }
  }

  SupportView.start(".oc-support");
})();
