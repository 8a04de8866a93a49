// Copying, for the pages and the saved report.

/** Copy text, and HTML for the programs that take it. If the browser refuses, the text is shown to be copied by hand.
 * This takes the old command, since `navigator.clipboard` is absent on a plain http address, such as a lecturer's laptop has. */
export function toClipboard(text, html) {
  const listening = new AbortController();
  const options = { signal: listening.signal, capture: true };
  addEventListener("beforecopy", (event) => event.preventDefault(), options); // Or Safari wants a selection.
  addEventListener("copy", (event) => {
    event.clipboardData.setData("text/plain", text);
    if (html) event.clipboardData.setData("text/html", html);
    event.preventDefault();
    event.stopPropagation();
  }, options);
  const copied = document.execCommand("copy");
  listening.abort();
  if (!copied) prompt("Copy this:", text);
  return copied;
}
