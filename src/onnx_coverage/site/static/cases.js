/* Opens the case that the address names, and lets its command be copied. */
(() => {
  "use strict";

  function reveal() {
    const target = document.getElementById(location.hash.slice(1));
    if (!target?.matches(".oc-operator details")) return;
    for (let details = target; details; details = details.parentElement.closest("details")) details.open = true;
    target.scrollIntoView({ behavior: "instant" });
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

  document.addEventListener("toggle", offerCopy, true);
  addEventListener("hashchange", reveal);
  reveal();
})();
