// Fine-tuning, and the new voice beside the speaker's own recording.

import { $, call, element } from "./api.js";
import { hasFaults, session, takeAddress, tell } from "./session.js";

const POLL_MILLISECONDS = 1000;
const ENDINGS = {
  finished: () => ["Training has finished. To go on, raise the minutes.", "good"],
  stopped: () => ["Training was stopped. Train again to resume it.", ""],
  failed: (log) => [`Training failed. ${log.findLast((line) => line.startsWith("Error")) ?? log.at(-1) ?? ""}`, "bad"],
};

let isRunning = false;
let poll;
let voiceVersion;
let latestSpeech;

/** Asks how training stands, or with POST or DELETE starts or stops it. */
export async function refreshTraining(method = "GET") {
  const minutes = $("minutes").checkValidity() ? $("minutes").value : session.training_minutes;
  try {
    show(await call(`training?minutes=${minutes}`, { method }));
  } catch (error) {
    tell("training-status", error.message, "bad");
  }
  clearTimeout(poll);
  if (isRunning) poll = setTimeout(refreshTraining, POLL_MILLISECONDS);
}

function show({ state, progress, log = [], command, voice }) {
  const hasJustEnded = isRunning && state !== "running";
  isRunning = state === "running";
  if ($("command").textContent !== command) showCommand(command); // Or a selection would be lost.
  $("train").textContent = isRunning ? "Stop training" : "Train my voice";
  $("train").disabled = !session.totals.can_train;
  $("minutes").disabled = isRunning;
  $("training-log").hidden = !log.length;
  $("log").textContent = log.join("\n");
  $("training-progress").hidden = !isRunning;
  if (progress) $("training-progress").value = progress;
  else $("training-progress").removeAttribute("value");

  if (isRunning) tell("training-status", progress ? `Training: ${Math.round(100 * progress)}% done.` : "Preparing the takes…");
  else if (state in ENDINGS) tell("training-status", ...ENDINGS[state](log));
  else tell("training-status", session.totals.can_train ? "" : "Record a few sentences first.", "muted");

  $("result").hidden = !voice;
  if (voice && voice.version !== voiceVersion) showVoice(voice, hasJustEnded);
}

// A browser would break a line within a flag, after its dashes.
function showCommand(command) {
  $("command").replaceChildren(...command.split(/( )/).map((word) => (word === " " ? word : element("span", {}, word))));
}

function showVoice({ path, version }, isFresh) {
  voiceVersion = version;
  $("voice-path").textContent = path;
  const recorded = session.prompts.filter((prompt) => prompt.take);
  const example = recorded.find((prompt) => !hasFaults(prompt)) ?? recorded[0];
  $("text").value = example?.text ?? "";
  if (example) $("original").src = takeAddress(example);
  if (example && isFresh) speak();
}

async function speak() {
  latestSpeech?.abort();
  const { signal } = (latestSpeech = new AbortController());
  const text = $("text").value.trim();
  const recorded = session.prompts.find((prompt) => prompt.take && prompt.text === text);
  if (recorded) $("original").src = takeAddress(recorded);
  $("synthetic").removeAttribute("src");
  $("synthetic").load();
  tell("result-status", "Making speech…", "muted");
  try {
    const { audio } = await call(`speech?${new URLSearchParams({ text })}`, { method: "POST", signal });
    $("synthetic").src = `data:audio/wav;base64,${audio}`;
    tell("result-status", "");
    // It must not talk into a take. The browser may also want a click on the player first.
    if (!$("booth").matches(".recording")) $("synthetic").play().catch(() => {});
  } catch (error) {
    if (!signal.aborted) tell("result-status", error.message, "bad");
  }
}

$("minutes").value = session.training_minutes;
$("minutes").addEventListener("input", () => refreshTraining());
$("training").addEventListener("submit", (event) => {
  event.preventDefault();
  refreshTraining(isRunning ? "DELETE" : "POST");
});
$("say").addEventListener("submit", (event) => {
  event.preventDefault();
  speak();
});
refreshTraining();
