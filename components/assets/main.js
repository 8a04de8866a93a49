// The entry point. It gives Dash the client-side callbacks of components/callbacks.py, and our own components.
import "./actions.js";
import { forgetFrames, onAhead } from "./ahead.js";
import "./attributes.js";
import { edit, isChange, narrow, onReply, open, request, resend } from "./gate.js";
import { Grid } from "./grid.js";
import "./keys.js";
import { Panel } from "./panel.js";
import { hasPointerStrayed } from "./points.js";

const MANNERS = { slider: "moving", field: "typing" };
// For each of a graph's properties, the name of the gesture and its value, if it is one that a person made.
const GESTURES = {
  // Plotly takes a swipe that scrolls the page for a click.
  clickData: ({ points: [{ x, y, customdata }] }) => ["pick", !hasPointerStrayed() && (customdata ?? [x, y])],
  selectedData: ({ lassoPoints, range }) => (range ? ["stretch", range.x] : ["lasso", lassoPoints ?? false]),
  relayoutData: ({ "scene.camera": camera, ...change }) =>
    camera ? ["turn", camera.eye] : ["zoom", Object.keys(change).some((key) => /axis\.(auto)?range/.test(key)) && change],
};

function forEachChange(react) {
  for (const { prop_id: path, value } of dash_clientside.callback_context.triggered) {
    const [, id, property] = path.match(/^(\{.*\})\.(\w+)$/) ?? [];
    if (id) react(JSON.parse(id), property, value);
  }
}

const onControl = () => forEachChange(({ kind, name }, _, value) => {
  if (kind === "button" ? !value : !isChange(name, value)) return;
  resend(name);
  edit(name, value, MANNERS[kind]);
});

const onGesture = () => forEachChange((id, property, data) => {
  const [gesture, value] = data ? GESTURES[property](data) : [];
  if (!document.getElementById(id.name).matches(`[data-gestures~=${gesture}]`) || value === false) return;
  dash_clientside.set_props(id, { [property]: null }); // Or Dash would not pass on the same gesture twice.
  if (gesture !== "pick") resend(id.name);
  edit(`${id.name}-${gesture}`, value);
});

// Dash's work on every change grows with the components that are mounted, so a hidden section mounts none.
const Section = ({ hidden, className, children }) => (hidden ? null : React.createElement("div", { className }, children));
window.leastwise = { Grid, Panel, Section };
dash_clientside.leastwise = { onControl, onGesture, onReply, onAhead, onOpen: open };

const redraw = () => document.body.matches(".ready") && (forgetFrames(), request());
const page = document.documentElement;
page.classList.toggle("projector", Boolean(sessionStorage.projector) && /\/(lessons|exercise)/.test(location.pathname));
new MutationObserver(redraw).observe(page, { attributeFilter: ["class", "data-mantine-color-scheme"] });
narrow.addEventListener("change", redraw);
