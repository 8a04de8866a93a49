// What only the lessons need. The server's half is components/lessons/lesson.py.
import { edit } from "./session.js";

// A lesson's links are relative, and a slash at the end of its address would send them astray.
if (/\/lessons\/[^/]+\/$/.test(location.pathname)) history.replaceState(null, "", location.pathname.slice(0, -1) + location.hash);

/** The server draws the QR code, and is told the address for as long as the dialog is open. */
export function share() {
  const dialog = document.getElementById("share");
  edit("share", location.origin + location.pathname);
  dialog.addEventListener("close", () => edit("share", null), { once: true });
  dialog.showModal();
}
