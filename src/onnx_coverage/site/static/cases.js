/* Opens the case that the address names, lets its command be copied, and spells out the grid's marks. */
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

  function offerCopy({ target }) {
    const command = target.querySelector(":scope > dl .oc-command");
    if (!command || command.nextElementSibling) return;
    const button = Object.assign(document.createElement("button"), { type: "button", textContent: "Copy" });
    button.addEventListener("click", async () => {
      getSelection().selectAllChildren(command);
      // A page served over plain HTTP has no clipboard; the command is then left selected.
      await navigator.clipboard?.writeText(command.textContent).then(() => (button.textContent = "Copied"), () => {});
    });
    command.after(button);
  }

  for (const mark of document.querySelectorAll(".oc-grid td a")) {
    mark.title = mark.parentElement.className.slice(3).replace("-", " ");
    mark.ariaLabel = `${mark.title} ${mark.textContent}`;
  }
  document.addEventListener("toggle", fill, true);
  document.addEventListener("toggle", offerCopy, true);
  addEventListener("hashchange", reveal);
  reveal();
})();
