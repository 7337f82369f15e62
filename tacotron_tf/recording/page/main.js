// The booth: one sentence at a time, to record, hear, repeat or leave.

import { $, call } from "./api.js";
import { Microphone } from "./microphone.js";
import { hasFaults, session, sleep, takeAddress, tell } from "./session.js";
import { refreshTraining } from "./training.js";

const ROOM_SECONDS = 2;
const KEY_CLICK_SECONDS = 0.15; // Left out at the start, as it holds the sound of the key.
const KEYS = { " ": "record", r: "record", p: "play", ArrowLeft: "previous", ArrowRight: "next" };

const { prompts } = session;
let index = Math.max(prompts.findIndex((prompt) => !prompt.take), 0);
let activity = "idle"; // Or "measuring", "recording" or "saving".
let microphone;

function setActivity(now) {
  activity = now;
  const idle = now === "idle";
  const { take } = prompts[index];
  $("booth").classList.toggle("recording", now === "recording");
  $("record-label").textContent = now === "recording" ? "Stop" : take ? "Record again" : "Record";
  $("record").ariaDisabled = !idle && now !== "recording"; // Truly disabled, it would lose the focus.
  $("play").disabled = !idle || !take;
  $("previous").disabled = !idle || index === 0;
  $("next").disabled = !idle || index === prompts.length - 1;
  for (const id of ["measure", "device", "revisit"]) $(id).disabled = !idle;
}

function showPrompt(newIndex) {
  index = newIndex;
  const { text, take } = prompts[index];
  $("take").pause();
  $("place").textContent = `Sentence ${index + 1} of ${prompts.length}`;
  $("prompt").textContent = text;
  if (!take) tell("status", "Read it as you want the voice to speak.", "muted");
  else if (!hasFaults(prompts[index])) tell("status", "Saved. The take sounds fine.", "good");
  else tell("status", `Saved, but better recorded again. ${Object.values(take.faults).join(" ")}`, "warn");
  setActivity("idle");
}

function showTotals() {
  const { takes, minutes, goal_minutes, advice, sounds, sounds_heard } = session.totals;
  const count = (n, noun) => `${n} ${noun}${n === 1 ? "" : "s"}`;
  $("amount").value = minutes / goal_minutes;
  $("totals").textContent =
    `${minutes.toFixed(1)} minutes of speech in ${count(takes, "take")}, with ${sounds_heard} of ${sounds} sounds. ${advice}`;
  $("folder").textContent = `Saved in ${session.folder}`;
  const faulty = prompts.filter(hasFaults).length;
  $("revisit").hidden = !faulty || $("booth").hidden;
  $("revisit").textContent = `Revisit ${count(faulty, "take")} with faults`;
}

async function startMicrophone(deviceId) {
  closeMicrophone();
  $("start").disabled = true;
  tell("welcome-status", "Waiting for the microphone…");
  try {
    microphone = await Microphone.open(deviceId, () => showWelcome("The microphone was disconnected."));
    await listDevices();
  } catch (error) {
    return showWelcome(error.message);
  }
  $("welcome").hidden = true;
  $("booth").hidden = false;
  showTotals();
  await measureRoom();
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
  const { level, message } = await call(`room?rate=${rate}`, { method: "POST", body }).catch((error) => ({
    level: "bad",
    message: error.message,
  }));
  showPrompt(index);
  tell("room", { good: "ready", warn: "worth a check", bad: "needs a check" }[level], level);
  for (const id of ["status", "room-remark"]) tell(id, message, level);
}

async function record() {
  const [prompt, { rate }] = [prompts[index], microphone];
  $("take").pause();
  setActivity("recording");
  tell("status", "Recording…", "bad");
  const body = await microphone.record(session.longest_seconds, KEY_CLICK_SECONDS);
  setActivity("saving");
  tell("status", "Saving…", "muted");
  try {
    const { take, totals } = await saveTake(`takes/${prompt.name}?rate=${rate}`, body);
    [prompt.take, session.totals] = [take, totals];
    showPrompt(index);
    showTotals();
    refreshTraining();
  } catch (error) {
    setActivity("idle");
    tell("status", `Not saved. ${error.message}`, "bad");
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

function play() {
  $("take").src = takeAddress(prompts[index]);
  $("take").play().catch(({ name }) => name === "AbortError" || tell("status", "The take cannot be played.", "bad"));
}

function revisit() {
  const later = prompts.findIndex((prompt, place) => place > index && hasFaults(prompt));
  showPrompt(later < 0 ? prompts.findIndex(hasFaults) : later);
  $("record").focus();
}

function onKey(event) {
  const id = KEYS[event.key] ?? KEYS[event.key.toLowerCase()];
  if (!id || $("booth").hidden || event.ctrlKey || event.metaKey || event.altKey) return;
  // Fields and players keep their keys, and other buttons keep Space.
  if (event.target.matches("input, textarea, select, audio")) return;
  if (event.key === " " && event.target.matches("summary, button:not(#record)")) return;
  event.preventDefault();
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
$("play").addEventListener("click", play);
$("previous").addEventListener("click", () => showPrompt(index - 1));
$("next").addEventListener("click", () => showPrompt(index + 1));
$("revisit").addEventListener("click", revisit);
// After a click with the mouse, Space should record, and not press that button again.
$("buttons").addEventListener("click", (event) => event.detail && $("record").focus());
addEventListener("keydown", onKey);
// Firefox clicks a button as Space comes up, which would undo what `onKey` has done.
$("record").addEventListener("keyup", (event) => event.key === " " && event.preventDefault());
addEventListener("beforeunload", (event) => ["recording", "saving"].includes(activity) && event.preventDefault());
setInterval(moveMeter, 50);
showTotals();
$("start").disabled = false;
$("start").focus();
