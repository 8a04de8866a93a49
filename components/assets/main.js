// The entry point: connects Dash's controls, and elements with data-edit, data-action or data-copy.
import { isNews, mounted, noteCell, onThemeChange, showProblem } from "./display.js";
import { acceptFiles, chooseFile, exportAs, uploadText } from "./files.js";
import { share } from "./lessons.js";
import { chooseTool } from "./plot.js";
import { edit, redo, request, root, settledLink, stopTyping, type, undo } from "./session.js";

const actions = {
  undo,
  redo,
  chooseFile,
  share,
  export: exportAs,
  dismiss: () => showProblem(""),
  copyLink: () => settledLink().then(() => copy(location.href, "Link copied")),
  usePasted: () => uploadText(document.getElementById("pasted").value),
  fetchChart(_, button) {
    edit("owid", document.getElementById("chart").value);
    button.closest("dialog").close();
  },
  dialog: (id) => document.getElementById(id).showModal(),
  closeDialog: (_, button) => button.closest("dialog").close(),
  projector: () => (sessionStorage.projector = document.documentElement.classList.toggle("projector") || ""),
  tool(name, button) {
    for (const other of button.parentElement.children) other.ariaPressed = String(other === button);
    document.getElementById("tool-hint").textContent = button.title;
    chooseTool(name);
  },
};

async function copy(text, message = "Copied with all digits") {
  const toast = document.getElementById("toast");
  // Browsers offer no clipboard on a plain http address, such as a lecturer's laptop has.
  if (!navigator.clipboard) return prompt("Copy this:", text);
  await navigator.clipboard.writeText(text);
  toast.textContent = message;
  toast.animate([{ opacity: 1 }, { opacity: 1, offset: 0.8 }, { opacity: 0 }], 1800);
}

document.addEventListener("click", ({ target }) => {
  if (target.matches("dialog")) return target.close();
  // The way back from the lessons leads to the study that was left.
  const home = target.closest(".top a");
  if (home?.pathname === root.pathname) home.hash = sessionStorage.workbench ?? "";
  const element = target.closest("button, [role=button]");
  const { edit: name, action, value, copy: text, reveal } = element?.dataset ?? {};
  if (name) edit(name, value ? JSON.parse(value) : null);
  if (action) actions[action](value && JSON.parse(value), element);
  if (text) copy(text);
  if (reveal) setTimeout(() => document.getElementById(reveal).scrollIntoView({ behavior: "smooth" }), 200);
});

// Plain inputs inside panels. Their data-value, if any, says which parameter or option they set.
for (const kind of ["input", "change"]) {
  document.addEventListener(kind, ({ target }) => {
    const { edit: name, value: which } = target.dataset;
    if (!name || (kind === "input") !== (target.type === "range")) return;
    const value = target.type === "checkbox" ? target.checked : target.value;
    edit(name, which ? [JSON.parse(which), value] : value, kind === "input");
  });
}

// Text fields are heard directly, since Dash's own delay cannot be cut short by a click on Save.
document.addEventListener("input", ({ target }) => {
  const name = target.dataset.typed;
  if (name && isNews(name, "value", target.value)) type(name, target.value);
});

document.addEventListener("keydown", (event) => {
  if (event.key === "Enter") stopTyping();
  if (!(event.ctrlKey || event.metaKey) || event.target.matches("textarea, [data-typed], .ag-text-field-input")) return;
  const step = { z: event.shiftKey ? redo : undo, y: redo }[event.key.toLowerCase()];
  if (step) event.preventDefault();
  step?.();
});

new MutationObserver((changes) => {
  for (const slider of new Set(changes.map(({ target }) => target.closest("[data-slider]")))) {
    const thumbs = [...(slider?.querySelectorAll("[role=slider]") ?? [])].map((thumb) => Number(thumb.ariaValueNow));
    const value = thumbs.length === 1 ? thumbs[0] : thumbs;
    // A thumb also moves when its range changes, but then it is not the one in the person's hand.
    if (slider?.contains(document.activeElement) && isNews(slider.dataset.slider, "value", value)) {
      edit(slider.dataset.slider, value, true);
    }
  }
}).observe(document.body, { subtree: true, attributeFilter: ["aria-valuenow"] });

// Called by the client-side callback in components/shell.py.
window.leastwise = {
  changed(triggered) {
    for (const { prop_id: path, value } of triggered) {
      const dot = path.lastIndexOf(".");
      if (dot < 1) continue;
      const [{ control: name }, property] = [JSON.parse(path.slice(0, dot)), path.slice(dot + 1)];
      if (property === "cellValueChanged") {
        for (const { data, colId, value: typed = null } of value ?? []) {
          noteCell(name, data.row, colId, typed);
          edit("cell", [data.row, colId, typed]);
        }
      } else if (!document.querySelector(`[data-typed="${name}"]`) && isNews(name, property, value)) {
        edit(name, value ?? null);
      }
    }
  },
};

document.documentElement.classList.toggle("projector", Boolean(sessionStorage.projector) && location.pathname.includes("/lessons"));
onThemeChange(async () => (await mounted) && request());
// The first reply is asked for now, while Dash is still building the page.
if (!/\/lessons\/?$/.test(location.pathname)) request();
if (!(await mounted)) document.body.classList.add("ready");
if (document.getElementById("upload-progress")) acceptFiles();
