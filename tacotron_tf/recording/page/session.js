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

/** A sentence's takes, the oldest first. */
export const takesOf = ({ name }) => session.takes.filter((take) => take.name === name);
export const takeInUse = (prompt) => takesOf(prompt).find((take) => take.in_use);
export const faultsOf = (take) => Object.values(take?.faults ?? {}).join(" ");
export const takeAddress = ({ name, id }) => `takes/${name}/${id}`;

export function pausePlayers(except) {
  for (const player of document.querySelectorAll("audio")) if (player !== except) player.pause();
}

export const sleep = (seconds) => new Promise((resolve) => setTimeout(resolve, 1000 * seconds));
