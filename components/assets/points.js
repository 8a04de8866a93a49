// Clicks and drags of a plot's points, or of the handles of its peaks and breaks, for which dcc.Graph has no event.
// This alone reads plotly's private `_fullLayout`.
import { edit } from "./gate.js";

const UPRIGHT_SLACK = 14; // A drag that strays less than this many pixels sideways leaves x as it is.
const DOUBLE_CLICK_MS = 300; // A double click zooms out, and must add nothing.
let [down, point, strayed, adding] = [null, null, false, null];
export const hasPointerStrayed = () => strayed;

/** Where a point of a trace is: in pixels within the axes and on the screen, and as the numbers that an edit takes. */
export function placeOf(plot, x, y, { left, top }) {
  const { xaxis, yaxis } = plot._fullLayout;
  const at = [xaxis.d2p(x), yaxis.d2p(y)];
  const [share, height] = [at[0] / xaxis._length, at[1] / yaxis._length];
  const isInView = Math.max(Math.abs(share - 0.5), Math.abs(height - 0.5)) < 0.501;
  const onScreen = [left + xaxis._offset + at[0], top + yaxis._offset + at[1]];
  return { xaxis, yaxis, at, onScreen, share, isInView, x: xaxis.d2c(x) === plot.layout.meta?.zero ? 0 : xaxis.d2c(x), y };
}

function nearestPoint({ target, clientX, clientY, pointerType }) {
  const plot = target.closest?.("[data-points] .nsewdrag[data-subplot=xy]")?.closest(".js-plotly-plot");
  if (!plot) return null;
  const [{ xaxis }, box] = [plot._fullLayout, plot.getBoundingClientRect()];
  const isPart = plot.matches("[data-points=parts] *");
  const near = plot.data.filter(({ uid }) => (isPart ? ["handles"] : ["points", "left-out"]).includes(uid)).flatMap(({ customdata, x, y, meta }) =>
    customdata.flatMap((row, index) => {
      const place = placeOf(plot, x[index], y[index], box);
      const [dx, dy] = [place.onScreen[0] - clientX, place.onScreen[1] - clientY];
      // A break can be held anywhere on its line. Of two close ones, that whose handle is pressed comes first.
      const distance = Math.hypot(dx, Math.min(Math.abs(dy), 22));
      return Math.hypot(dx, meta === "line" ? 0 : dy) < (pointerType === "touch" ? 22 : 11) ? { ...place, row, distance } : [];
    }));
  // In a crowd every press is on some point, and a drag there is meant to zoom or scroll.
  const draggable = isPart || (near.length <= 8 && plot.matches("[data-points=drag] *"));
  if (near.length) return { ...near.sort((a, b) => a.distance - b.distance)[0], isPart, draggable };
  return isPart ? { isVacant: true, x: valueAt(xaxis, clientX - box.left - xaxis._offset) } : null;
}

/** The value at a pixel, with no more digits than a pixel holds. */
export function valueAt(axis, pixel) {
  const step = 10 ** Math.floor(Math.log10(Math.abs(axis.p2c(pixel + 1) - axis.p2c(pixel))));
  return Number((Math.round(axis.p2c(pixel) / step) * step).toPrecision(15));
}

// The plot follows a round trip later, so this ring stands for the held point meanwhile.
const ring = Object.assign(document.createElement("div"), { className: "held-point" });
function showHeld(dx, dy) {
  ring.style.translate = `${point.onScreen[0] + dx}px ${point.onScreen[1] + dy}px`;
  if (!ring.isConnected) document.body.append(ring);
}

const on = (type, react) => addEventListener(type, react, { capture: true, passive: false });
on("pointerdown", (event) => ([down, point, strayed] = [event, event.button ? null : nearestPoint(event), false]));
on("pointercancel", () => ([down, point, strayed] = [null, null, true]));
on("pointermove", ({ clientX, clientY, pointerType }) => {
  const [dx, dy] = down ? [clientX - down.clientX, clientY - down.clientY] : [0, 0];
  strayed ||= Math.hypot(dx, dy) > (pointerType === "touch" ? 10 : 4);
  if (!strayed || !point?.draggable) return;
  const isUpright = !point.isPart && Math.abs(dx) < UPRIGHT_SLACK;
  showHeld(isUpright ? 0 : dx, point.isPart ? 0 : dy);
  if (point.isPart) return edit("move-part", [point.row, (point.x = valueAt(point.xaxis, point.at[0] + dx)), false], "moving");
  const x = isUpright ? point.x : valueAt(point.xaxis, point.at[0] + dx);
  edit("move", [point.row, x, valueAt(point.yaxis, point.at[1] + dy)], "moving");
});
on("pointerup", () => {
  const { isVacant, isPart, row, x } = point ?? {};
  if (isVacant) adding = adding ? clearTimeout(adding) : !strayed && setTimeout(() => (adding = edit("add-part", x)), DOUBLE_CLICK_MS);
  else if (isPart) edit(...(strayed ? ["move-part", [row, x, true]] : ["pin-part", row[0]]));
  else if (point && !strayed) edit("toggle", row);
  down = point = null;
});
for (const type of ["pointerup", "pointercancel"]) on(type, () => ring.remove());
// Plotly and the page's scrolling start from these, and must not while a point is held.
for (const type of ["mousedown", "touchstart"]) on(type, (event) => point?.draggable && (event.stopPropagation(), event.preventDefault()));
// Plotly tells of a 3D plot's new angle when the mouse is let go, but not when a finger is lifted.
on("touchend", ({ target, touches }) => !touches.length && target.matches(".gl-container canvas") && target.dispatchEvent(new MouseEvent("mouseup")));
