// The keyboard: skip links, Escape back to the tabs, long steps on a slider, and a cursor that does on a plot what the pointer does.
import { announce } from "./announce.js";
import { edit, resend } from "./gate.js";
import { placeOf, valueAt } from "./points.js";

const [NUDGE_PIXELS, TURN_RADIANS] = [5, Math.PI / 12];
const numbers = new Intl.NumberFormat("en", { maximumSignificantDigits: 6, useGrouping: "min2" });
const tidy = (text) => new DOMParser().parseFromString(text, "text/html").body.textContent;
let cursor = null; // The point that the keys work on.
let nudged = null; // Where they have moved it to, which the plot shows only a round trip later.

// A fragment would be taken for a study's link, so a skip link moves the focus itself.
addEventListener("click", (event) => {
  if (!event.target.matches(".skip-links a")) return;
  event.preventDefault(), event.stopPropagation();
  const place = document.querySelector(event.target.hash);
  const target = place.querySelector("[role=tab][aria-selected=true]") ?? place;
  if (target.tabIndex < 0) target.tabIndex = -1;
  target.focus();
}, true);

addEventListener("keydown", ({ key, target }) => {
  if (key !== "Escape" || target.closest("dialog, .ag-root-wrapper, [data-expanded], [aria-expanded=true]")) return;
  document.querySelector("[role=tab][aria-selected=true]")?.focus();
}, true);

// Mantine's sliders know only the arrows, Home and End.
addEventListener("keydown", (event) => {
  const [sign, slider] = [{ PageUp: 1, PageDown: -1 }[event.key], event.target.closest("[data-slider]")];
  if (!sign || !slider) return;
  event.preventDefault();
  const id = { kind: "slider", name: slider.dataset.slider };
  const { value, min, max, step } = dash_component_api.getLayout(id).props;
  const [ends, thumb] = [[value].flat(), Number(event.target === slider.querySelectorAll("[role=slider]")[1])];
  const steps = Math.round((ends[thumb] - min) / step) + sign * Math.max(Math.round((max - min) / step / 10), 1);
  const to = Math.min(Math.max(Number((min + steps * step).toFixed(9)), ends[thumb - 1] ?? min), ends[thumb + 1] ?? max);
  dash_clientside.set_props(id, { value: Array.isArray(value) ? value.with(thumb, to) : to });
});

/** The points that a pointer could click, from left to right. */
function stopsOf(frame, plot) {
  const isStop = ({ uid, hoverinfo, z }) => (frame.dataset.points ? ["points", "left-out"].includes(uid) : hoverinfo !== "skip" && !z);
  const box = plot.getBoundingClientRect();
  const stops = plot.data.flatMap((trace, order) => isStop(trace) ? (trace.x ?? []).flatMap((x, index) => {
    const [y, row] = [trace.y[index], trace.customdata?.[index]];
    const place = y !== null && placeOf(plot, x, y, box);
    return place?.isInView ? { ...place, trace, index, row, key: frame.dataset.points ? `${row}` : `${order} ${index}` } : [];
  }) : []);
  return stops.sort((a, b) => a.at[0] - b.at[0] || a.key.localeCompare(b.key, "en", { numeric: true }));
}

function describe({ trace, index, row, x, xaxis }, frame) {
  const tick = xaxis.ticktext?.[xaxis.tickvals.indexOf(x)];
  const across = tick ?? (xaxis.type === "date" ? trace.x[index].replace(/(T00:00:00)?\.0+$/, "") : xaxis.ticktext && xaxis.type !== "log" ? "" : numbers.format(x));
  const words = [trace.text?.[index], frame.dataset.points && `Row ${[row].flat().join(", replicate ")}`, trace.name, across && `x ${across}`];
  return tidy([...words, `y ${numbers.format(trace.y[index])}`].filter(Boolean).join(", "));
}

/** Ring the cursor's point where it now is, and say what it is. */
function showCursor(frame, plot) {
  const [stop, box] = [cursor && stopsOf(frame, plot).find(({ key }) => key === cursor.key), frame.getBoundingClientRect()];
  if (!stop) return delete frame.dataset.cursor;
  frame.style.setProperty("--cursor", `${stop.onScreen[0] - box.left}px ${stop.onScreen[1] - box.top}px`);
  frame.dataset.cursor = describe(stop, frame);
}

function zoom(frame, { xaxis }, key, stop) {
  const [low, high] = xaxis.range.map((end) => xaxis.r2l(end));
  const [middle, factor] = [stop ? low + (high - low) * stop.share : (low + high) / 2, key === "-" ? 2 : 0.5];
  const [left, right] = [low, high].map((end) => xaxis.l2r(middle + (end - middle) * factor));
  resend(frame.id);
  edit(`${frame.id}-zoom`, key === "0" ? {} : { "xaxis.range[0]": left, "xaxis.range[1]": right });
}

function turn(frame, { x, y, z }, key) {
  const angle = Math.atan2(y, x) + TURN_RADIANS * ({ ArrowLeft: 1, ArrowRight: -1 }[key] ?? 0);
  const rise = Math.atan2(z, Math.hypot(x, y)) + TURN_RADIANS * ({ ArrowUp: 1, ArrowDown: -1 }[key] ?? 0);
  const [far, tilt] = [Math.hypot(x, y, z), Math.min(Math.max(rise, -1.5), 1.5)];
  edit(`${frame.id}-turn`, { x: far * Math.cos(tilt) * Math.cos(angle), y: far * Math.cos(tilt) * Math.sin(angle), z: far * Math.sin(tilt) });
}

function nudge(stop, key) {
  const [dx, dy] = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[key];
  const { xaxis, yaxis, x = stop.x, y = stop.y } = { ...stop, ...nudged };
  nudged = { x: dx && (x || xaxis.type !== "log") ? valueAt(xaxis, xaxis.c2p(x) + NUDGE_PIXELS * dx) : x, y: dy ? valueAt(yaxis, yaxis.c2p(y) + NUDGE_PIXELS * dy) : y };
  edit("move", [stop.row, nudged.x, nudged.y], "moving");
}

function click(frame, { row, x, y }) {
  if (frame.dataset.points === "parts") edit("add-part", x);
  else if (frame.dataset.points) edit("toggle", row);
  else edit(`${frame.id}-pick`, row ?? [x, y]);
}

/** Do what a key asks of a plot, and return whether it asked anything. */
function press(frame, plot, { key, shiftKey }) {
  const isArrow = key.startsWith("Arrow");
  if (plot.layout.scene) return isArrow && (turn(frame, plot.layout.scene.camera.eye, key), true);
  const stops = stopsOf(frame, plot);
  const at = stops.findIndex((each) => each.key === cursor?.key);
  const leap = Math.ceil(stops.length / 10);
  const next = { ArrowLeft: at - 1, ArrowRight: at + 1, PageUp: at - leap, PageDown: at + leap, Home: 0, End: stops.length }[key];
  if (at >= 0 && isArrow && (shiftKey || next === undefined) && frame.dataset.points === "drag") nudge(stops[at], key);
  else if (at >= 0 && ["Enter", " "].includes(key)) click(frame, stops[at]);
  else if (stops.length && ["+", "=", "-", "0"].includes(key) && frame.matches("[data-gestures~=zoom]")) zoom(frame, stops[0], key, stops[at]);
  else if (stops.length && next !== undefined) {
    [cursor, nudged] = [stops[Math.min(Math.max(next, 0), stops.length - 1)], null];
    showCursor(frame, plot);
    announce(frame.dataset.cursor);
  } else return false;
  return true;
}

const plotIn = (frame) => frame.matches?.(".plot:focus-visible") && frame.querySelector(".js-plotly-plot");
addEventListener("keydown", (event) => {
  const plot = !(event.ctrlKey || event.metaKey || event.altKey) && plotIn(event.target);
  if (plot?.data && press(event.target, plot, event)) event.preventDefault();
});
addEventListener("focusout", ({ target }) => ((cursor = nudged = null), delete target.dataset?.cursor));

/** The cursor follows its point when the page has come to rest. Plotly draws a moment after that. */
addEventListener("rest", () => setTimeout(() => {
  const [frame, plot] = [document.activeElement, plotIn(document.activeElement)];
  if (!plot || !cursor) return;
  const before = frame.dataset.cursor;
  showCursor(frame, plot);
  if (frame.dataset.cursor !== before) announce(frame.dataset.cursor ?? "");
  if (document.body.ariaBusy === "false") nudged = null;
}, 100));
