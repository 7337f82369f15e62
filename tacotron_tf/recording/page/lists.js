// What has been recorded: the totals, every sentence with its state, and one sentence's takes.

import { $, element } from "./api.js";
import { faultsOf, session, takeInUse, takesOf } from "./session.js";

const count = (n, noun) => `${n} ${noun}${n === 1 ? "" : "s"}`;

export const needsRetake = (prompt) => Boolean(faultsOf(takeInUse(prompt)));

export function showTotals() {
  const { takes, minutes, goal_minutes, advice, sounds, sounds_heard } = session.totals;
  $("amount").value = minutes / goal_minutes;
  $("totals").textContent =
    `${minutes.toFixed(1)} minutes of speech in ${count(takes, "take")}, with ${sounds_heard} of ${sounds} sounds. ${advice}`;
  $("folder").textContent = `Saved in ${session.folder}`;
  const faulty = session.prompts.filter(needsRetake).length;
  $("revisit").hidden = !faulty || $("booth").hidden;
  $("revisit").textContent = `Revisit ${count(faulty, "take")} with faults`;
}

/** The rows are made once, so that the list keeps its scroll position and its focus. */
export function listSentences(onChoose) {
  const row = ({ text }, place) => {
    const words = element("span", { dir: "auto" }, `${place + 1}. ${text}`);
    return element("li", {}, element("button", { onclick: () => onChoose(place) }, words, element("span")));
  };
  $("sentences").replaceChildren(...session.prompts.map(row));
}

export function markSentences(current) {
  const { prompts } = session;
  $("sentences-title").textContent = `Sentences: ${prompts.filter(takeInUse).length} of ${prompts.length} recorded`;
  for (const [place, button] of $("sentences").querySelectorAll("button").entries()) {
    const take = takeInUse(prompts[place]);
    const [textContent, className] = !take ? ["To do", "muted"] : faultsOf(take) ? ["Has faults", "warn"] : ["Good", "good"];
    Object.assign(button.lastChild, { textContent, className });
    button.ariaCurrent = place === current;
  }
}

/** `actions` has a function of a take for "Play", "Use" and "Delete". */
export function listTakes(prompt, actions) {
  const row = (take, place) => {
    const title = `Take ${place + 1}`;
    const remark = element("span", { className: faultsOf(take) ? "warn" : "good" }, faultsOf(take) || "Sounds fine.");
    const about = element("span", {}, element("b", {}, take.in_use ? `${title}, in use. ` : `${title}. `), remark);
    const button = (verb) => {
      // The rows move after a click, so the second of a double click could delete another take.
      const onclick = ({ detail }) => detail < 2 && actions[verb](take);
      return element("button", { ariaLabel: `${verb} ${title.toLowerCase()}`, onclick }, verb);
    };
    const buttons = Object.keys(actions).filter((verb) => !(verb === "Use" && take.in_use)).map(button);
    return element("li", {}, about, ...buttons);
  };
  $("takes").replaceChildren(...takesOf(prompt).map(row));
}
