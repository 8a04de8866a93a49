// Keeps the frames that the server sends for a slider in hand, and draws them. See components/ahead.py.
import { isPointerDown, situation } from "./gate.js";

const [MOST_FRAMES, AFTER_DRAWING_MS] = [500, 50];
const stocks = new Map(); // For each slider: its frames, their pieces, and the value that is on show.
let hand = null; // The slider that has the pointer or the focus.
let asking = null; // The stock for which a request is under way.

const propertiesOf = (kind, name) => dash_component_api.getLayout({ kind, name }).props;
const distance = (a, b) => a.reduce((sum, each, thumb) => sum + Math.abs(each - b[thumb]), 0);
const isSame = (a, b) => Math.abs(a - b) < 1e-10;

/** Any edit makes the frames of all other sliders wrong. */
export function forgetFrames(edited) {
  for (const name of stocks.keys()) if (name !== edited) stocks.delete(name);
}

/** Ask for more frames, unless the server has sent all that it will for the slider within a few steps of where it is. */
export function lookAhead() {
  const present = hand && !asking && document.body.matches(".ready") && situation(hand.name);
  if (!present) return;
  const { value, min: low, max: high, step, disabled } = propertiesOf("slider", hand.name);
  const at = [value].flat();
  if (!(stocks.get(hand.name)?.frames.length < MOST_FRAMES)) stocks.set(hand.name, { frames: [], pieces: {}, last: at });
  const stock = stocks.get(hand.name);
  const question = JSON.stringify([hand, at.with(hand.thumb, hand.by_keys && Math.round(at[hand.thumb] / step / 4))]);
  if (disabled || stock.answered === question) return;
  [asking, stock.answered] = [stock, question];
  // The server leaves out the traces that are on show, such as the points. Plotly writes into traces, so these are copies.
  for (const [plot, { traces }] of Object.entries(present.memory.sent.figures)) {
    traces.forEach((digest, index) => (stock.pieces[digest] ??= structuredClone(propertiesOf("graph", plot).figure.data[index])));
  }
  const known = stock.frames.map((frame) => frame.at);
  dash_clientside.set_props("hand", { data: { ...present, hand: { ...hand, at, low, high, step, known } } });
}

/** Take in a reply, or nothing if the request failed. A crowded server asks for a pause. */
export function onAhead({ frames = [], pieces, spacing = asking.spacing, isComplete = true, pause = 0 } = {}) {
  asking.frames.push(...frames);
  Object.assign(asking.pieces, pieces);
  asking.spacing = spacing;
  if (!isComplete) asking.answered = null;
  setTimeout(() => ((asking = null), lookAhead()), 1000 * pause);
}

/** The frame for this value. A drag may get that of the last stop which it has passed, but never one that lies ahead. */
export function findFrame(name, value, sent) {
  const [stock, at] = [stocks.get(name), [value].flat()];
  if (!stock) return null;
  const shown = stock.sent === sent ? stock.shown : stock.last; // Each reply brings a new `sent`.
  const isPassed = (frame) => isSame(distance(shown, frame.at) + distance(frame.at, at), distance(shown, at));
  const isNear = (frame) => isSame(distance(frame.at, at), 0) || (isPointerDown && distance(frame.at, at) < stock.spacing && isPassed(frame));
  const [frame] = stock.frames.filter(isNear).sort((a, b) => distance(a.at, at) - distance(b.at, at));
  if (hand?.name === name && distance(at, stock.last)) hand.thumb = Number(at[0] === stock.last[0]);
  Object.assign(stock, { sent, last: at, shown: frame?.at ?? at });
  setTimeout(lookAhead, AFTER_DRAWING_MS);
  return frame && Object.keys(frame.figures).every((plot) => plot in sent.figures) && frame;
}

function isInSight(id) {
  const { top, bottom } = document.getElementById(id).getBoundingClientRect();
  return bottom > 0 && top < innerHeight;
}

/** Show a frame with the axes held, and note its digests in `sent`. Plots that are out of sight wait for the reply. */
export function draw(name, { parts, figures }, sent, setControl) {
  const { pieces } = stocks.get(name);
  for (const [plot, next] of Object.entries(figures).filter(([plot]) => isInSight(plot))) {
    const [has, { figure }] = [sent.figures[plot], propertiesOf("graph", plot)];
    if (`${next.traces} ${next.layout}` === `${has.traces} ${has.layout}`) continue;
    const data = next.traces.map((digest) => figure.data[has.traces.indexOf(digest)] ?? structuredClone(pieces[digest]));
    const layout = next.layout === has.layout ? figure.layout : structuredClone(pieces[next.layout]);
    for (const [axis, [type, range]] of Object.entries(has.axes)) if (layout[axis]?.type === type) layout[axis].range = [...range];
    Object.assign(has, next, { animated: Boolean(next.style) && next.style === has.style });
    dash_clientside.set_props({ kind: "graph", name: plot }, { figure: { data, layout }, animate: has.animated });
  }
  for (const [part, digest] of Object.entries(parts).filter(([part, digest]) => sent.parts[part] !== digest)) {
    const { id, properties, isControl } = pieces[digest];
    sent.parts[part] = digest;
    isControl ? setControl([id, properties]) : dash_clientside.set_props(id, properties);
  }
}

function takeInHand({ type, target, buttons }) {
  // A drag strays from its slider, and a press gives it the focus.
  if (type === "pointerover" ? buttons : type === "focusin" && isPointerDown) return;
  const slider = target.closest?.("[data-slider]");
  const thumb = slider && [...slider.querySelectorAll("[role=slider]")].indexOf(target.closest("[role=slider]"));
  hand = slider && { name: slider.dataset.slider, thumb: Math.max(thumb, 0), by_keys: !type.startsWith("pointer") };
  setTimeout(lookAhead, AFTER_DRAWING_MS);
}
for (const type of ["pointerover", "pointerdown", "focusin", "keydown"]) addEventListener(type, takeInHand, true);
