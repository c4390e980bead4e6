// What the page is doing and what went wrong, for the eye and for screen readers.

import { byId } from "./dom.js";

const SHOWN_MS = 4000;
let fading;

export function announce(message, lasting = false) {
  clearTimeout(fading);
  byId("status").textContent = message;
  if (!lasting) fading = setTimeout(() => byId("status").replaceChildren(), SHOWN_MS);
}

/** What the user must know of a download or of teaching. It stays until the next move. */
export const showOutcome = (...lines) => byId("outcome").replaceChildren(lines.filter(Boolean).join(" "));

/** Makes an event handler that shows the action's failure, if any. */
export const reporting = (action) => async (...given) => {
  byId("error").replaceChildren();
  try {
    await action(...given);
  } catch (error) {
    announce("");
    byId("error").textContent = error.message;
    byId("error").scrollIntoView({ block: "center" });
  }
};

/** Runs the action in place of the browser's own answer to the event. */
export const on = (id, event, action) => byId(id).addEventListener(event, reporting((given) => {
  given.preventDefault();
  return action(given);
}));
