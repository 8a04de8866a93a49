// Attributes that assistive software needs, and that Mantine leaves out or that hang on the size of the window.
const all = (selector) => document.querySelectorAll(selector);

function markLists() {
  for (const box of all("input[role=combobox]")) box.ariaExpanded = String(box.hasAttribute("aria-controls"));
}
new MutationObserver(markLists).observe(document.body, { subtree: true, attributeFilter: ["aria-controls"] });

addEventListener("rest", () => {
  markLists();
  // A slider's own value may be only the number of a stop.
  for (const thumb of all("[data-slider] [role=slider]")) thumb.ariaValueText = thumb.closest("[data-slider]").querySelector("output").textContent;
  // Most tabs share one panel.
  for (const tab of all("[role=tab]")) if (!document.getElementById(tab.getAttribute("aria-controls"))) tab.setAttribute("aria-controls", "open-panel");
  // Safari's keyboard does not reach a box that only scrolls.
  for (const box of all(".scroll, pre, .prose, .typeset")) if (box.scrollWidth > box.clientWidth || box.scrollHeight > box.clientHeight) box.tabIndex = 0;
});
