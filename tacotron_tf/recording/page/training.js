// Fine-tuning, and the new voice beside the speaker's own recording.

import { $, call, element } from "./api.js";
import { faultsOf, session, takeAddress, takeInUse, tell } from "./session.js";

const POLL_MILLISECONDS = 1000;

let isRunning = false;
let poll;
let voiceVersion;
let latestSpeech;
let comparedText; // What both players say.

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

/** A message and its level, which say what pressing Train would do. */
function describe({ state, progress, log, resumes, takes_changed }) {
  if (state === "running") return [progress ? `Training: ${Math.round(100 * progress)}% done.` : "Preparing the takes…"];
  if (!session.totals.can_train) return ["Record a few sentences first.", "muted"];
  if (takes_changed && !resumes) return ["The takes have changed, so training will start over, on all of them. The last voice is kept."];
  if (!takes_changed) {
    if (state === "failed") return [`Training failed. ${log.findLast((line) => line.startsWith("Error")) ?? log.at(-1) ?? ""}`, "bad"];
    if (state === "finished") return ["Training has finished. To go on, raise the minutes.", "good"];
    if (state === "stopped") return [resumes ? "Training was stopped. Train again to resume it." : "Training was stopped before its first step."];
  }
  return [resumes ? "These takes have been trained on. Training will resume where it ended." : ""];
}

function show(status) {
  const { state, progress, log = [], command, voice } = status;
  const hasJustEnded = isRunning && state !== "running";
  isRunning = state === "running";
  if ($("command").textContent !== command) showCommand(command); // Or a selection would be lost.
  $("train").disabled = isRunning || !session.totals.can_train;
  $("stop").hidden = !isRunning;
  $("minutes").disabled = isRunning;
  $("training-log").hidden = !log.length;
  $("log").textContent = log.join("\n");
  $("training-progress").hidden = !isRunning;
  if (progress) $("training-progress").value = progress;
  else $("training-progress").removeAttribute("value");

  tell("training-status", ...describe(status));

  $("result").hidden = !voice;
  if (voice && voice.version !== voiceVersion) showVoice(voice, hasJustEnded);
  showOriginal();
}

// A browser would break a line within a flag, after its dashes.
function showCommand(command) {
  $("command").replaceChildren(...command.split(/( )/).map((word) => (word === " " ? word : element("span", {}, word))));
}

function showVoice({ path, version }, isFresh) {
  voiceVersion = version;
  $("voice-path").textContent = path;
  const recorded = session.prompts.filter(takeInUse);
  const example = recorded.find((prompt) => !faultsOf(takeInUse(prompt))) ?? recorded[0];
  $("text").value = example?.text ?? "";
  compare($("text").value);
  if (example && isFresh) speak();
}

function compare(text) {
  comparedText = text;
  $("synthetic").removeAttribute("src");
  $("synthetic").load();
  $("synthetic-text").textContent = "";
  showOriginal();
}

function showOriginal() {
  const prompt = session.prompts.find(({ text }) => text === comparedText);
  const take = prompt && takeInUse(prompt);
  $("original").hidden = !take;
  $("original-text").textContent = take ? prompt.text : "You have not recorded this sentence.";
  if (!take) $("original").pause();
  else if ($("original").getAttribute("src") !== takeAddress(take)) $("original").src = takeAddress(take);
}

async function speak() {
  latestSpeech?.abort();
  const { signal } = (latestSpeech = new AbortController());
  const text = $("text").value.trim();
  compare(text);
  tell("result-status", "Making speech…", "muted");
  try {
    const { audio } = await call(`speech?${new URLSearchParams({ text })}`, { method: "POST", signal });
    $("synthetic").src = `data:audio/wav;base64,${audio}`;
    tell("result-status", "");
    $("synthetic-text").textContent = text;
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
  $("training-status").focus(); // So that a stray Space presses no button.
  refreshTraining("POST");
});
$("stop").addEventListener("click", () => {
  $("training-status").focus();
  refreshTraining("DELETE");
});
$("say").addEventListener("submit", (event) => {
  event.preventDefault();
  speak();
});
refreshTraining();
