// Tells a screen reader which results have changed, once the page has come to rest. During a drag it says nothing.
import { isPointerDown } from "./gate.js";

const [RESULTS, PIECES] = [":is(#answer, .findings, .side:not(.shows-answer) + .stage #legend)", "tbody tr, dl > div, p, li, h3, [role=img], .legend-equation"];
const [MOST_PIECES, KEPT_MS] = [6, 5000];
let known = null; // What the results said when the page was last at rest.

export function announce(text) {
  const line = Object.assign(document.createElement("p"), { textContent: text });
  document.getElementById("announcements").append(line);
  setTimeout(() => line.remove(), KEPT_MS);
}

const textOf = (element) => (element.ariaLabel ?? element.querySelector("[role=img][aria-label]")?.ariaLabel ?? element.innerText ?? element.textContent).replace(/\s+/g, " ").trim();

/** A table's row is read with the heading of each column. */
function spoken(piece) {
  const headings = piece.matches("tr") && piece.closest("table").tHead?.rows[0].cells;
  if (!headings) return textOf(piece);
  return [...piece.cells].filter(textOf).map((cell) => `${cell.cellIndex && headings[cell.cellIndex] ? textOf(headings[cell.cellIndex]) : ""} ${textOf(cell)}`.trim()).join(", ");
}

function atRest() {
  const pieces = [...document.querySelectorAll(`${RESULTS} :is(${PIECES}):not(:is(${PIECES}, [role=alert], [role=status], .stale, details:not([open])) *, [role=alert], [role=status])`)];
  const warnings = pieces.filter((each) => each.matches(".refusal, .remark"));
  const said = new Set([...warnings, ...pieces].map(spoken));
  const news = known ? [...said].filter((each) => each && !known.has(each)) : [];
  known = said;
  if (news.length) announce(news.slice(0, MOST_PIECES).join(". "));
  dispatchEvent(new Event("rest"));
}

// Dash puts a reply on the page a moment after the gate has had it.
let timer = null;
new MutationObserver(() => {
  clearTimeout(timer);
  if (document.body.ariaBusy === "false" && !isPointerDown) timer = setTimeout(atRest, 100);
}).observe(document.body, { attributeFilter: ["aria-busy"] });
