// What the server knows of this sitting, and helpers that the page's parts share.

import { $, call } from "./api.js";

export const session = await call("session").catch((error) => {
  tell("welcome-status", error.message, "bad");
  throw error;
});

/** `level` is "good", "warn", "bad" or nothing. */
export function tell(id, message, level = "") {
  Object.assign($(id), { textContent: message, className: level });
}

export const hasFaults = ({ take }) => Boolean(take) && Object.keys(take.faults).length > 0;
export const takeAddress = ({ name, take }) => `takes/${name}?version=${take.version}`;
export const sleep = (seconds) => new Promise((resolve) => setTimeout(resolve, 1000 * seconds));
