// The gate: it queues edits, keeps one request in flight, and holds the link and the steps of undo.
// See components/callbacks.py for the way that an edit takes.
import { draw, findFrame, forgetFrames, lookAhead, onAhead } from "./ahead.js";
import { fetchOnce, keepFetching, pause, sendCallbacksWith, showProblem } from "./network.js";

const [MOVE, REST, FULL] = [0, 1, 2]; // The values of `Effort`.
const [REST_AFTER_MS, TYPING_PAUSE_MS, CROWD_MS, TIME_OUT_MS] = [200, 350, 15_000, 300_000];
const [past, future] = [[], []]; // Each step is a link, with any edits that had no answer when it was left.
const unsure = new Set(); // The parts that may not show what the server last sent them.
const held = {}; // The value of each control, as JSON, by which a person's change is told from our own.
const page = document.documentElement;
export const narrow = matchMedia("(max-width: 760px), (max-width: 950px) and (max-height: 500px)"); // A phone, upright or on its side.
export const isTouch = matchMedia("(pointer: coarse)").matches;

let link = location.hash.slice(1);
let memory = null; // The session, and the digests of what is on show.
let waiting = history.state?.tab ? [["tab", history.state.tab]] : []; // The open tab outlives a reload.
let wanted = null; // The effort of the next request, if one is due.
let flight = null; // The request that is under way.
let timer = null; // Makes a request when the person pauses.
let pausing = null; // Runs while a crowded server wants no further redraw of a moving control.
let crowd = { pause: 0, until: 0 }; // The pause that it last asked for, and until when that is believed.
let gesture = null; // The edit that is being dragged or typed. All its values are one step of undo.
let [step, recordedStep, isMoving] = [0, 0, false];
export let isPointerDown = false;

/** Queue an edit. `manner` is "moving" or "typing" if more values are on their way, of which only the last counts. */
export function edit(name, value = null, manner = null) {
  if (name === gesture && waiting.at(-1)?.[0] === name) waiting.pop();
  if (name !== gesture) step += 1;
  // A drag's first step shows next to nothing, so the few redraws that a crowd can have are kept for later ones.
  if (name !== gesture && isPointerDown && performance.now() < crowd.until) holdMoves();
  forgetFrames(name);
  waiting.push([name, value]);
  [gesture, isMoving] = [manner && name, manner === "moving"];
  if (manner === "typing") restAfter(TYPING_PAUSE_MS);
  else request(isMoving ? MOVE : REST);
}

/** Note that a control has a value, and return whether that is news. */
const isNews = (name, value) => held[name] !== (held[name] = JSON.stringify(value ?? null));
export const isChange = (name, value) => name in held && isNews(name, value);
export const resend = (name) => unsure.add(name);
export const isUnanswered = () => wanted !== null || timer !== null || (flight !== null && flight.effort !== FULL);

/** The link once all that the person has done is in it, even what they have only just typed. */
export async function settledLink() {
  document.activeElement?.closest(".ag-cell")?.focus();
  do await pause(120); // Dash and the grid take a moment to pass on a change.
  while (isUnanswered());
  return link;
}

export function open(path) {
  memory = { path };
  request();
}

/** What every request carries. For the frames of a slider there is none while they would hang on another edit or a reply. */
export function situation(slider) {
  const theme = { dark: page.dataset.mantineColorScheme === "dark", projector: page.matches(".projector"), narrow: narrow.matches };
  const isKnown = !slider || (!flight?.isArriving && unanswered().every(([name]) => name === slider));
  return isKnown && { link, memory, theme, touch: isTouch };
}

export function request(effort = REST) {
  clearTimeout(timer);
  [wanted, timer] = [Math.max(wanted ?? MOVE, effort), null];
  if (flight?.effort === FULL) flight.control.abort();
  send();
}

function restAfter(milliseconds) {
  clearTimeout(timer);
  document.body.ariaBusy = "true";
  timer = setTimeout(() => {
    if (isMoving && !isPointerDown) [gesture, isMoving] = [null, false];
    request(REST);
  }, milliseconds);
}

function holdMoves() {
  clearTimeout(pausing);
  pausing = crowd.pause && setTimeout(() => ((pausing = null), send()), 1000 * crowd.pause);
}

/** Show a move from a frame that was sent ahead, if there is one. The edit waits until the slider pauses. */
function drawAhead() {
  const [name, value] = waiting.at(-1);
  const frame = situation(name) && findFrame(name, value, memory.sent);
  if (!frame) return;
  if (flight) flight.edits = [];
  flight?.control.abort();
  draw(name, frame, memory.sent, setControl);
  wanted = null;
  restAfter(REST_AFTER_MS);
}

function send() {
  if (wanted === MOVE && waiting.length) drawAhead();
  document.body.ariaBusy = String(flight !== null || isUnanswered());
  if (flight || wanted === null || (pausing && isMoving)) return;
  flight = { edits: waiting.splice(0, 100), effort: wanted, resend: [...unsure], step, control: new AbortController() };
  if (!waiting.length) wanted = null;
  unsure.clear();
  const { edits, effort, resend } = flight;
  dash_clientside.set_props("request", { data: { ...situation(), edits, effort, resend, holds_axes: isMoving } });
}

sendCallbacksWith(async (url, options) => {
  if (JSON.parse(options.body).output === "ahead.data") {
    const response = await fetchOnce(url, options);
    return response?.ok ? response : (onAhead(), new Response(null, { status: 204 }));
  }
  const { control = new AbortController(), resend: names = [] } = flight ?? {};
  const limit = setTimeout(() => control.abort(new Error("The server took too long. Your setup is kept.")), TIME_OUT_MS);
  try {
    const response = await keepFetching(url, { ...options, signal: control.signal });
    if (flight) flight.isArriving = true; // Its patches are for what is on show now.
    return response;
  } catch (error) {
    if (error.name !== "AbortError") showProblem(error.message);
    names.forEach(resend);
    if (flight?.edits.length) wanted ??= REST; // The controls must go back to what the link says.
    flight = null;
    send();
    return new Response(null, { status: 204 }); // For Dash this means that nothing has changed.
  } finally {
    clearTimeout(limit);
  }
});

export function onReply(reply) {
  const answered = flight;
  // The answer for another table is read from its top.
  if (reply.memory.session.drawn_source !== memory.session?.drawn_source) document.getElementById("answer")?.scrollTo(0, 0);
  memory = reply.memory;
  reply.controls.forEach(setControl);
  if (!answered.control.signal.aborted) record(reply, answered);
  document.body.classList.add("ready");
  flight = null;
  crowd = { pause: reply.pause, until: performance.now() + CROWD_MS };
  holdMoves();
  if (!isUnanswered() && answered.effort === MOVE) restAfter(REST_AFTER_MS);
  if (!isUnanswered() && reply.hasSlowWork && !isMoving) wanted = FULL;
  send();
  lookAhead();
}

/** A control keeps its value while the person is typing in it, or has made a change that this reply does not know. */
function setControl([id, { value, checked, ...properties }]) {
  const [property, newValue] = checked === undefined ? ["value", value] : ["checked", checked];
  const isInHand = unsure.has(id.name) || (id.name in held && document.activeElement.dataset.field === id.name);
  if (isInHand) resend(id.name);
  else if (newValue !== undefined && isNews(id.name, newValue)) properties[property] = newValue;
  const changed = Object.entries(properties).filter(([key, each]) => isNews(`${id.name} ${key}`, each) || key === property);
  if (changed.length) dash_clientside.set_props(id, Object.fromEntries(changed));
}

function record(reply, { edits, effort, step }) {
  if (reply.problem || edits.length) showProblem(reply.problem);
  if (reply.link !== link && edits.length && link) {
    if (step !== recordedStep) past.push([link, []]);
    [recordedStep, future.length] = [step, 0];
  }
  link = reply.link;
  if (effort === MOVE) return; // Browsers limit how often the address may change.
  history.replaceState({ tab: memory.session.tab }, "", `${location.pathname.replace(/(lessons\/.+)\/$/, "$1")}#${link}`);
  if (document.querySelector(".workbench")) sessionStorage.workbench = link;
  for (const [action, steps] of Object.entries({ undo: past, redo: future })) {
    document.querySelector(`[data-action=${action}]`)?.setAttribute("aria-disabled", !steps.length);
  }
}

const unanswered = () => [...(flight?.edits ?? []), ...waiting];

/** Go to another step. The replies that were on their way are dropped, and their edits are kept with the step that is left. */
function jump(next, leftOn) {
  if (!next) return;
  if (document.activeElement.matches("[data-field], .panel input")) document.activeElement.blur();
  leftOn.push([link, unanswered()]);
  [[link, waiting], gesture, isMoving, recordedStep] = [next, null, false, ++step];
  if (flight) flight.edits = [];
  flight?.control.abort();
  forgetFrames();
  showProblem("");
  request();
}

// A step that has had no answer yet is undone by dropping it.
export const undo = () => jump(unanswered().length && step !== recordedStep ? [link, []] : past.pop(), future);
export const redo = () => jump(future.pop(), past);
export function openLink(next) {
  future.length = 0;
  jump([next, []], past);
}

addEventListener("hashchange", () => location.hash.slice(1) !== link && openLink(location.hash.slice(1)));
addEventListener("keydown", (event) => {
  if (event.key !== "Enter") return;
  if (event.target.matches("[data-line]")) event.preventDefault(); // It wraps, but holds one line.
  if (timer !== null) restAfter(0);
});
addEventListener("focusin", () => isMoving || (gesture = null));
addEventListener("pointerdown", () => ([gesture, isPointerDown] = [null, true]), true);
for (const type of ["pointerup", "pointercancel"]) {
  addEventListener(type, () => {
    isPointerDown = false;
    if (isMoving) restAfter(30);
  }, true);
}
