// The form: asks the server for speech, and plays it.

import { $, call, element, postJson } from "./api.js";
import { Timeline, bytesOf } from "./timeline.js";

const timeline = new Timeline($("viewport"), $("audio"));

// Each slider is named after its field in the request.
const SLIDERS = {
  pace: (value) => `${value.toFixed(2)}×`,
  pitch_shift: (value) => `${value > 0 ? "+" : ""}${value} semitones`,
  pitch_amplify: (value) => (value ? `${value.toFixed(1)}×` : "flat"),
};

let choices = []; // Every speaker of every voice.
let latest; // The last request. Aborting it makes the server stop work that is no longer wanted.

function report(message, warnings = []) {
  const notes = warnings.map((warning) => element("span", { className: "warn" }, ` ${warning}`));
  $("status").replaceChildren(message, ...notes);
  $("status").classList.remove("error");
}

function reportError(error) {
  const needsKey = error.status === 401;
  const keyMessage = sessionStorage.apiKey ? "That API key is wrong." : "This server needs an API key.";
  report(needsKey ? keyMessage : error.message);
  $("status").classList.add("error");
  if (needsKey) {
    $("unlock").hidden = false;
    $("key").select();
  }
}

function authorization() {
  return sessionStorage.apiKey ? { Authorization: `Bearer ${sessionStorage.apiKey}` } : {};
}

function requestFields() {
  const { voice, speaker } = choices[$("speaker").selectedIndex] ?? {};
  const fields = { text: $("text").value, ssml: $("ssml").checked || null, voice: voice?.name, speaker };
  for (const name in SLIDERS) if (!$(name).disabled) fields[name] = $(name).valueAsNumber;
  return { ...fields, format: "json", spectrogram: true };
}

async function speak() {
  latest?.abort();
  const { signal } = (latest = new AbortController());
  const started = performance.now();
  discardSpeech();
  report("Making speech…");
  try {
    const speech = await postJson("synthesize", requestFields(), { headers: authorization(), signal });
    if (signal.aborted) return;
    const milliseconds = Math.round(performance.now() - started);
    report(`${speech.duration.toFixed(1)} s of speech in ${milliseconds} ms.`, warningsOf(speech));
    play(speech);
  } catch (error) {
    if (signal.aborted) return;
    $("result").hidden = true;
    reportError(error);
  }
}

function warningsOf(speech) {
  const warnings = [...speech.warnings];
  if (!speech.stopped) warnings.push("The model did not stop by itself.");
  if (speech.dropped.length) warnings.push(`Left out: ${[...new Set(speech.dropped)].join(" ")}`);
  return warnings;
}

// The old picture stays, out of reach, so that the sliders below it do not jump.
function discardSpeech() {
  URL.revokeObjectURL($("audio").src);
  $("audio").removeAttribute("src");
  $("audio").load();
  $("download").removeAttribute("href");
  $("result").inert = true;
}

function play(speech) {
  const wav = new Blob([bytesOf(speech.audio)], { type: "audio/wav" });
  $("audio").src = $("download").href = URL.createObjectURL(wav);
  $("result").hidden = $("result").inert = false;
  timeline.show(speech);
  $("audio").play().catch(() => {}); // The browser may want a click on the player first.
}

function showValue(name) {
  $(`${name}-value`).value = $(name).disabled ? "not in this voice" : SLIDERS[name]($(name).valueAsNumber);
}

function describeVoice() {
  const { voice } = choices[$("speaker").selectedIndex];
  $("about").textContent = `${voice.name} · ${voice.language} · ${voice.sample_rate / 1000} kHz`;
  $("credit").textContent = voice.credit;
  for (const name in SLIDERS) {
    $(name).disabled = !voice.controls.includes(name);
    showValue(name);
  }
}

async function listVoices() {
  const { voices } = await call("voices", { headers: authorization() });
  choices = voices.flatMap((voice) => voice.speakers.map((speaker) => ({ voice, speaker })));
  const label = ({ voice, speaker }) => (voices.length > 1 ? `${voice.name}: ${speaker}` : speaker);
  $("speaker").replaceChildren(...choices.map((choice) => new Option(label(choice))));
  $("who").hidden = choices.length < 2;
  $("unlock").hidden = true;
  describeVoice();
}

for (const name in SLIDERS) {
  $(name).addEventListener("input", () => showValue(name));
  showValue(name);
}
$("speaker").addEventListener("change", describeVoice); // First, as it decides what a request holds.
for (const name of [...Object.keys(SLIDERS), "speaker"]) {
  $(name).addEventListener("change", () => latest && speak());
}
$("form").addEventListener("submit", (event) => {
  event.preventDefault();
  speak();
});
$("text").addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) $("form").requestSubmit();
});
$("unlock").addEventListener("submit", (event) => {
  event.preventDefault();
  sessionStorage.apiKey = $("key").value.trim();
  report("");
  listVoices().then(() => $("text").focus(), reportError);
});
listVoices().catch(reportError);
