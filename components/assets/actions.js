// What buttons, links and keys do in the browser alone. A button names its action in `data-action`.
import { toClipboard } from "../report/clipboard.js";
import { download, uploadText } from "./files.js";
import { edit, isUnanswered, redo, settledLink, undo } from "./gate.js";
import { keepFetching, root, showProblem } from "./network.js";

const element = (id) => document.getElementById(id);
const actions = {
  undo,
  redo,
  export: download,
  dismiss: () => showProblem(""),
  chooseFile: () => element("file").click(),
  usePasted: () => uploadText(element("pasted").value),
  fetchChart: () => (edit("owid", element("chart").value), actions.closeDialog()),
  async copyLink(url) {
    await settledLink();
    const isLoopback = /^((.+\.)?localhost|127\.[\d.]+|0\.0\.0\.0|\[::1?\])$/.test(location.hostname);
    const warning = `. It opens only on this computer, since ${location.hostname} is a loopback address. For other devices, start Leastwise with --host 0.0.0.0 and open it by its address on the network.`;
    await copy(url ?? location.href, `Link copied${isLoopback ? warning : ""}`);
  },
  async present() {
    const body = JSON.stringify({ link: await settledLink() });
    const { link } = await (await keepFetching(new URL("api/exercise", root), { method: "POST", body })).json();
    sessionStorage.projector = true;
    location.assign(new URL(`exercise#${link}`, root));
  },
  dialog: (id) => element(id).showModal(),
  closeDialog: () => document.querySelector("dialog[open]").close(),
  projector: () => (sessionStorage.projector = document.documentElement.classList.toggle("projector") || ""),
  share() { // The server draws the QR code, and is told the address for as long as the dialog is open.
    edit("share", location.origin + location.pathname);
    Object.assign(element("share"), { onclose: () => edit("share", null) }).showModal();
  },
};

function copy(text, message = "Copied with all digits", html = "") {
  if (!toClipboard(text, html)) return;
  const toast = Object.assign(element("toast"), { textContent: message, popover: "manual" });
  for (const shown of [false, true]) toast.togglePopover?.(shown); // The popover that was opened last lies on top.
  toast.animate([{ opacity: 1 }, { opacity: 1, offset: 0.8 }, { opacity: 0 }], Math.max(1800, 50 * message.length));
}

/** Scroll to an element as soon as it is shown. A section within another that has just opened takes a moment longer. */
function bringIntoView(target) {
  new ResizeObserver((_, observer) => {
    if (!target.offsetHeight) return;
    observer.disconnect();
    target.scrollIntoView({ behavior: "smooth" });
  }).observe(target);
}

addEventListener("click", async ({ target, detail: clicks }) => {
  if (target.matches("dialog")) return target.close();
  const button = target.closest("button:not([aria-busy=true])");
  const { edit: name, action, value = "null", copy: text, copied, html, reveal } = button?.dataset ?? {};
  // By the second click of a double click, another button may have moved under the pointer.
  if (name && clicks < 2) edit(name, JSON.parse(value));
  // The tabs of results share a panel, and each opens at its top.
  if (name === "tab" || button?.role === "tab") document.querySelector(".tab-panel:not(.setup)").scrollTop = 0;
  if (text) copy(text, copied, html);
  if (reveal) settledLink().then(() => bringIntoView(element(reveal)));
  if (!action) return;
  button.ariaBusy = "true";
  await Promise.resolve(actions[action](JSON.parse(value))).catch((error) => showProblem(error.message));
  button.ariaBusy = "false";
}, true);

// A link leads on from the state that the person sees, so it waits for the answer to their last change.
for (const type of ["click", "auxclick"]) {
  addEventListener(type, async (event) => {
    const [link, waits] = [event.button < 2 && event.target.closest("a[href]:not([target])"), isUnanswered()];
    if (!link) return;
    if (waits) await (event.preventDefault(), settledLink());
    // The way back from the lessons leads to the study that was left.
    if (link.matches(".top a") && link.pathname === root.pathname) link.hash = sessionStorage.workbench ?? "";
    if (waits) window.open(link.href, event.button || event.ctrlKey || event.metaKey ? "_blank" : "_self");
  });
}

addEventListener("keydown", (event) => {
  const step = (event.ctrlKey || event.metaKey) && { z: event.shiftKey ? redo : undo, y: redo }[event.key.toLowerCase()];
  if (step && !event.target.matches("textarea, [data-field], input[type=text]")) event.preventDefault(), step();
});
