/* Opens the case that the address names, puts a fault's script together, lets it be copied, and spells out marks. */
(() => {
  "use strict";

  function reveal() {
    const target = document.getElementById(location.hash.slice(1));
    if (!target?.matches(".oc-operator :is(details, li)")) return;
    for (let details = target.closest("details"); details; details = details.parentElement.closest("details")) details.open = true;
    target.scrollIntoView({ behavior: "instant" });
  }

  let facts;

  /** A derived case lists its facts by number, since a page's cases share most of them. */
  function fill({ target }) {
    if (!target.dataset.facts || target.querySelector("dl")) return;
    facts ??= JSON.parse(document.getElementById("oc-facts").textContent);
    const name = target.querySelector("summary").innerHTML;
    const html = target.dataset.facts.split(" ").map((number) => `<dt>${facts[number]}`).join("");
    target.insertAdjacentHTML("beforeend", `<dl>${html.replaceAll("<name>", () => name)}</dl>`);
  }

  /** A fault's script is its runtime's head and ending, around a snippet that runtimes share. */
  function assemble({ target }) {
    if (!target.dataset.snippet) return;
    const snippets = JSON.parse(target.closest(".oc").querySelector("script").textContent);
    const [head, ending] = JSON.parse(target.parentElement.dataset.pieces);
    target.querySelector("pre").textContent = head + snippets[target.dataset.snippet] + ending;
  }

  function offerCopy({ target }) {
    const command = target.querySelector(":scope > dl .oc-command, :scope > .oc-command");
    if (!command || command.nextElementSibling) return;
    const button = Object.assign(document.createElement("button"), { type: "button", textContent: "Copy" });
    button.addEventListener("click", async () => {
      getSelection().selectAllChildren(command);
      // A page served over plain HTTP has no clipboard; the command is then left selected.
      await navigator.clipboard?.writeText(command.textContent).then(() => (button.textContent = "Copied"), () => {});
    });
    command.after(button);
  }

  for (const cell of document.querySelectorAll(".oc-grid td[class]")) {
    const mark = cell.firstElementChild ?? cell;
    mark.title = cell.className.slice(3).replace("-", " ");
    mark.ariaLabel = `${mark.title} ${mark.textContent}`;
  }
  document.addEventListener("toggle", fill, true);
  document.addEventListener("toggle", assemble, true);
  document.addEventListener("toggle", offerCopy, true);
  addEventListener("hashchange", reveal);
  reveal();
})();
