// The booth: one sentence at a time, to record, hear, repeat or leave.

import { $, call } from "./api.js";
import { listSentences, listTakes, markSentences, needsRetake, showTotals } from "./lists.js";
import { Microphone } from "./microphone.js";
import { faultsOf, pausePlayers, session, sleep, takeAddress, takeInUse, takesOf, tell } from "./session.js";
import { refreshTraining } from "./training.js";

const ROOM_SECONDS = 2;
const KEY_CLICK_SECONDS = 0.15; // Left out at the start, as it holds the sound of the key.
const KEYS = { " ": "record", r: "record", p: "play", ArrowLeft: "previous", ArrowRight: "next", Escape: "cancel" };
const TAKE_ACTIONS = { Play: play, Use: (take) => change(take, "POST"), Delete: (take) => change(take, "DELETE") };

const { prompts } = session;
let index = Math.max(prompts.findIndex((prompt) => !takeInUse(prompt)), 0);
let activity = "idle"; // Or "measuring", "recording" or "saving".
let microphone;
let justRecorded; // Play still plays it, though the page may have moved on.

const takeToPlay = () => justRecorded ?? takeInUse(prompts[index]) ?? takesOf(prompts[index]).at(-1);

function setActivity(now) {
  activity = now;
  const idle = now === "idle";
  const { name } = prompts[index];
  if (!idle) pausePlayers();
  $("booth").classList.toggle("recording", now === "recording");
  $("record-label").textContent = now === "recording" ? "Stop" : takesOf({ name }).length ? "Record again" : "Record";
  $("record").ariaDisabled = !idle && now !== "recording"; // Truly disabled, it would lose the focus.
  $("cancel").hidden = now !== "recording";
  $("play-label").textContent = justRecorded && justRecorded.name !== name ? "Play last" : "Play";
  $("play").disabled = !idle || !takeToPlay();
  $("previous").disabled = !idle || index === 0;
  $("next").disabled = !idle || index === prompts.length - 1;
  for (const id of ["measure", "device", "revisit"]) $(id).disabled = !idle;
  for (const id of ["takes", "sentences"]) $(id).inert = !idle;
}

function showPrompt(newIndex, recorded) {
  [index, justRecorded] = [newIndex, recorded];
  const take = takeInUse(prompts[index]);
  $("take").pause();
  $("place").textContent = `Sentence ${index + 1} of ${prompts.length}`;
  $("prompt").textContent = prompts[index].text;
  if (!take) tell("status", "Read it as you want the voice to speak.", "muted");
  else if (faultsOf(take)) tell("status", "Saved, but better recorded again.", "warn");
  else tell("status", "Saved. The take sounds fine.", "good");
  listTakes(prompts[index], TAKE_ACTIONS);
  markSentences(index);
  setActivity("idle");
}

/** The next sentence that passes `test`, going round at the end; or -1. */
function findNext(test) {
  const later = prompts.findIndex((prompt, place) => place > index && test(prompt));
  return later < 0 ? prompts.findIndex(test) : later;
}

function goTo(newIndex) {
  showPrompt(newIndex);
  $($("booth").hidden ? "start" : "record").focus();
  if (!$("booth").hidden) $("booth").scrollIntoView({ block: "nearest" });
}

function showProgress({ takes, totals }) {
  Object.assign(session, { takes, totals });
  showTotals();
  refreshTraining();
}

async function startMicrophone(deviceId) {
  closeMicrophone();
  $("start").disabled = true;
  tell("welcome-status", "Waiting for the microphone…");
  try {
    microphone = await Microphone.open(deviceId, onMicrophoneLost);
    await listDevices();
  } catch (error) {
    return showWelcome(error.message);
  }
  $("welcome").hidden = true;
  $("booth").hidden = false;
  showTotals();
  await measureRoom();
}

function onMicrophoneLost() {
  const loss = activity === "recording" ? " The take that it cut short was not saved." : "";
  showWelcome(`The microphone was disconnected.${loss}`);
}

function closeMicrophone() {
  microphone?.close();
  microphone = null;
}

function showWelcome(problem) {
  closeMicrophone();
  $("booth").hidden = true;
  $("welcome").hidden = $("start").disabled = false;
  tell("welcome-status", problem, "bad");
  $("start").focus();
}

async function listDevices() {
  const devices = (await navigator.mediaDevices.enumerateDevices()).filter(({ kind }) => kind === "audioinput");
  $("device").replaceChildren(...devices.map(({ label, deviceId }) => new Option(label, deviceId)));
  $("device").value = microphone.track.getSettings().deviceId;
}

async function measureRoom() {
  const { rate } = microphone;
  setActivity("measuring");
  $("record").focus();
  $("prompt").textContent = "Stay silent for a moment…";
  tell("status", "Measuring the room.", "muted");
  const body = await microphone.record(ROOM_SECONDS, 2 * KEY_CLICK_SECONDS);
  if (!body) return showPrompt(index);
  const { level, message } = await call(`room?rate=${rate}`, { method: "POST", body }).catch((error) => ({
    level: "bad",
    message: error.message,
  }));
  showPrompt(index);
  tell("room", { good: "ready", warn: "worth a check", bad: "needs a check" }[level], level);
  tell("room-remark", message, level);
  tell("status", `${message} ${completion()}`, level);
}

async function record() {
  const [prompt, { rate }] = [prompts[index], microphone];
  setActivity("recording");
  tell("status", "Recording…", "bad");
  const body = await microphone.record(session.longest_seconds, KEY_CLICK_SECONDS);
  if (!body) {
    setActivity("idle");
    return tell("status", "Cancelled. Nothing was saved.", "muted");
  }
  setActivity("saving");
  tell("status", "Saving…", "muted");
  try {
    const saved = await saveTake(`takes/${prompt.name}?rate=${rate}`, body);
    showProgress(saved);
    showVerdict(takesOf(prompt).find(({ id }) => id === saved.id));
  } catch (error) {
    setActivity("idle");
    tell("status", `Not saved. ${error.message}`, "bad");
  }
}

function showVerdict(take) {
  const [number, faults] = [index + 1, faultsOf(take)];
  const next = faults ? -1 : findNext((prompt) => !takeInUse(prompt));
  showPrompt(next < 0 ? index : next, take);
  if (!faults) tell("status", `Saved sentence ${number}. The take sounds fine. ${completion()}`, "good");
  else if (take.in_use) tell("status", `Saved, but better recorded again. ${faults} ${completion()}`, "warn");
  else if (takeInUse(prompts[index])) tell("status", `Your earlier take stays in use. This one is worse. ${faults}`, "warn");
  else tell("status", `Not used. ${faults} Record it again, or press Use if you did read it.`, "bad");
}

function completion() {
  if (!prompts.every(takeInUse)) return "";
  return `All ${prompts.length} sentences are recorded. ${session.totals.can_train ? "You can train your voice below." : ""}`;
}

async function change(take, method) {
  setActivity("saving");
  $("record").focus(); // The pressed button is about to go.
  try {
    showProgress(await call(takeAddress(take), { method }));
    showPrompt(index);
  } catch (error) {
    setActivity("idle");
    tell("status", error.message, "bad");
  }
}

// While the server is away or its disk is full, the take waits here.
async function saveTake(address, body) {
  for (;;) {
    try {
      return await call(address, { method: "PUT", body });
    } catch (error) {
      if (error.status < 500) throw error;
      tell("status", `${error.message} Keep this tab open, and the take will be saved when it can be.`, "bad");
      await sleep(1);
    }
  }
}

function play(take) {
  $("take").src = takeAddress(take);
  $("take").play().catch(({ name }) => name === "AbortError" || tell("status", "The take cannot be played.", "bad"));
}

function isPromptInView() {
  const { top, bottom } = $("prompt").getBoundingClientRect();
  return top >= 0 && bottom <= innerHeight;
}

function onKey(event) {
  const id = KEYS[event.key] ?? KEYS[event.key.toLowerCase()];
  if (!id || $("booth").hidden || event.ctrlKey || event.metaKey || event.altKey) return;
  if (activity !== "recording") {
    // Fields and players keep their keys, and other buttons keep Space.
    if (event.target.matches("input, textarea, select, audio")) return;
    if (event.key === " " && event.target.matches("summary, button:not(#record)")) return;
    // Further down the page, Space is for scrolling. A button with the focus would take it.
    if (!isPromptInView()) return $("record").blur();
  }
  event.preventDefault();
  if (id === "record") $("record").focus({ preventScroll: true });
  if (!(event.repeat && id === "record")) $(id).click();
}

function moveMeter() {
  $("level").value = microphone?.peakDb ?? $("level").min;
}

$("start").addEventListener("click", () => startMicrophone());
$("device").addEventListener("change", () => startMicrophone($("device").value));
$("measure").addEventListener("click", measureRoom);
$("record").addEventListener("click", () => {
  if (activity === "idle") record();
  else if (activity === "recording") microphone.stop();
});
$("cancel").addEventListener("click", () => activity === "recording" && microphone.cancel());
$("play").addEventListener("click", () => play(takeToPlay()));
$("previous").addEventListener("click", () => showPrompt(index - 1));
$("next").addEventListener("click", () => showPrompt(index + 1));
$("revisit").addEventListener("click", () => goTo(findNext(needsRetake)));
// After a click with the mouse, Space should record, and not press that button again.
for (const id of ["buttons", "takes"]) {
  $(id).addEventListener("click", (event) => event.detail && $("record").focus());
}
// One player at a time, and none while the microphone is listening.
addEventListener("play", ({ target }) => pausePlayers(activity === "idle" ? target : null), true);
addEventListener("keydown", onKey);
// Firefox clicks a button as Space comes up, which would undo what `onKey` has done.
$("record").addEventListener("keyup", (event) => event.key === " " && event.preventDefault());
addEventListener("beforeunload", (event) => ["recording", "saving"].includes(activity) && event.preventDefault());
setInterval(moveMeter, 50);
listSentences(goTo);
markSentences(index);
showTotals();
$("start").disabled = false;
$("start").focus();
