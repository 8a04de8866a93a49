// Requests that outlast a failure of the network, and the message that says when they cannot.
export const root = new URL("..", import.meta.url);
export const pause = (milliseconds) => new Promise((resume) => setTimeout(resume, milliseconds));
const browserFetch = window.fetch;

export function showProblem(message) {
  document.getElementById("problem").hidden = !message;
  document.getElementById("problem-text").textContent = message;
}

/** Read a response into a copy. An abort would spoil the original's body, even once all of it has come. */
const whole = async (response) => new Response(response.status === 204 ? null : await response.arrayBuffer(), response);
/** The whole response, or null if it did not all come. */
export const fetchOnce = (url, options) => browserFetch(url, options).then(whole).catch(() => null);

/** Fetch until the server has answered in full. A refusal that no retry can mend is thrown with its message. */
export async function keepFetching(url, options) {
  for (let failures = 0; ; failures += 1) {
    const response = await fetchOnce(url, options);
    options.signal?.throwIfAborted();
    if (response?.ok && failures > 1) showProblem("");
    if (response?.ok) return response;
    const { problem } = (await response?.json().catch(() => null)) ?? {};
    if (response && ![502, 503, 504].includes(response.status)) throw new Error(problem ?? `The server failed (${response.status}).`);
    // One failure is not worth a message.
    if (failures > 0) showProblem(problem ?? "The server does not answer. Your setup is kept; trying again.");
    await pause(500 + 1000 * Math.random());
  }
}

/** Dash can neither retry a callback nor abort one, so `send` takes over its requests for these. */
export function sendCallbacksWith(send) {
  window.fetch = (url, options) => (/_dash-update-component/.test(url) ? send : browserFetch)(url, options);
}
