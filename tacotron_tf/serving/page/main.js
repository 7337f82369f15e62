// The form: asks the server for speech, and plays it.

import { Timeline, bytesOf } from "./timeline.js";

const $ = (id) => document.getElementById(id);
const timeline = new Timeline($("viewport"), $("audio"));

// Each slider is named after its field in the request.
const SLIDERS = {
  pace: (value) => `${value.toFixed(2)}×`,
  pitch_shift: (value) => `${value > 0 ? "+" : ""}${value} semitones`,
  pitch_amplify: (value) => (value ? `${value.toFixed(1)}×` : "flat"),
};

let choices = []; // Every speaker of every voice.
let pending; // Aborting it makes the server stop work on speech that is no longer wanted.

function report(message, isError = false) {
  $("status").textContent = message;
  $("status").classList.toggle("error", isError);
}

async function call(path, options) {
  const response = await fetch(path, options).catch(() => {
    throw new Error("The server does not answer.");
  });
  const body = await response.json();
  if (!response.ok) throw new Error(body.error.message);
  return body;
}

function requestFields() {
  const { voice, speaker } = choices[$("speaker").selectedIndex] ?? {};
  const fields = { text: $("text").value, ssml: $("ssml").checked || null, voice: voice?.name, speaker };
  for (const name in SLIDERS) if (!$(name).disabled) fields[name] = $(name).valueAsNumber;
  return { ...fields, format: "json", spectrogram: true };
}

async function speak() {
  pending?.abort();
  const { signal } = (pending = new AbortController());
  const started = performance.now();
  $("form").ariaBusy = "true";
  try {
    const body = JSON.stringify(requestFields());
    const headers = { "Content-Type": "application/json" };
    const speech = await call("synthesize", { method: "POST", headers, body, signal });
    const timing = `${speech.duration.toFixed(1)} s of speech in ${Math.round(performance.now() - started)} ms.`;
    const dropped = [...new Set(speech.dropped)].join(" ");
    const notes = [timing, !speech.stopped && "The model did not stop by itself.", dropped && `Left out: ${dropped}`];
    report(notes.filter(Boolean).join(" "));
    play(speech);
  } catch (error) {
    if (!signal.aborted) report(error.message, true);
  }
  if (!signal.aborted) $("form").ariaBusy = "false";
}

function play(speech) {
  URL.revokeObjectURL($("audio").src);
  const wav = new Blob([bytesOf(speech.audio)], { type: "audio/wav" });
  $("audio").src = $("download").href = URL.createObjectURL(wav);
  $("result").hidden = false;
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
  const { voices } = await call("voices");
  choices = voices.flatMap((voice) => voice.speakers.map((speaker) => ({ voice, speaker })));
  const label = ({ voice, speaker }) => (voices.length > 1 ? `${voice.name}: ${speaker}` : speaker);
  $("speaker").replaceChildren(...choices.map((choice) => new Option(label(choice))));
  $("who").hidden = choices.length < 2;
  describeVoice();
}

for (const name in SLIDERS) {
  $(name).addEventListener("input", () => showValue(name));
  showValue(name);
}
$("speaker").addEventListener("change", describeVoice); // First, as it decides what a request holds.
for (const name of [...Object.keys(SLIDERS), "speaker"]) {
  $(name).addEventListener("change", () => $("result").hidden || speak());
}
$("form").addEventListener("submit", (event) => {
  event.preventDefault();
  speak();
});
$("text").addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) $("form").requestSubmit();
});
listVoices().catch((error) => report(error.message, true));
