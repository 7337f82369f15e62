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

let voices = [];
let choices = []; // As in the list of speakers. One with no speaker leaves the voice to the server.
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
  const format = $("text_format").value;
  const fields = { text: $("text").value, ...(format === "ssml" ? { ssml: true } : { text_format: format }) };
  if (speaker) Object.assign(fields, { voice: voice.name, speaker: [speaker, $("blend").value].filter(Boolean).join("+") });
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
    if (!$("unlock").hidden && $("key").value.trim()) await useKey();
    const speech = await postJson("synthesize", requestFields(), { headers: authorization(), signal });
    if (signal.aborted) return;
    const milliseconds = Math.round(performance.now() - started);
    report(`${speech.duration.toFixed(1)} s of speech in ${milliseconds} ms.`, warningsOf(speech));
    describe(voices.find(({ name }) => name === speech.voice));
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

function describe(voice) {
  if (!voice) return;
  $("about").textContent = `${voice.name} · ${voice.language} · ${voice.sample_rate / 1000} kHz`;
  $("credit").textContent = voice.credit;
}

// Best first. JavaScript would move names that are numbers ahead of the default speaker.
const speakersOf = ({ speakers, speaker_details }) => [...new Set([speakers[0], ...Object.keys(speaker_details)])];

function speakerOptions(voice, prefix = "") {
  return speakersOf(voice).map((name) => {
    const { sex, pitch_hz, synthetic, mos } = voice.speaker_details[name];
    const facts = [sex, pitch_hz && `${pitch_hz} Hz`, synthetic && "synthetic", mos && `Distill-MOS ${mos.toFixed(2)}`];
    return new Option(`${name} (${facts.filter(Boolean).join(", ")})`, prefix + name);
  });
}

function onSpeakerChange() {
  const { voice, speaker } = choices[$("speaker").selectedIndex];
  describe(voice);
  const partner = $("blend").value;
  const others = speaker ? speakerOptions(voice).filter(({ value }) => value !== speaker) : [];
  $("blend").replaceChildren(new Option("Nobody", ""), ...others);
  if (others.some(({ value }) => value === partner)) $("blend").value = partner;
  $("with-whom").hidden = !others.length;
  for (const name in SLIDERS) {
    $(name).disabled = !voice.controls.includes(name);
    showValue(name);
  }
}

async function listVoices() {
  ({ voices } = await call("voices", { headers: authorization() }));
  choices = voices.flatMap((voice) => speakersOf(voice).map((speaker) => ({ voice, speaker })));
  const group = (voice) => element("optgroup", { label: `${voice.name} (${voice.language})` }, ...speakerOptions(voice, `${voice.name}/`));
  $("speaker").replaceChildren(...voices.map(group));
  if (voices.some(({ language }) => language !== voices[0].language)) {
    choices.unshift({ voice: voices[0] });
    $("speaker").prepend(new Option(`${voices[0].speakers[0]}, or a voice of the text's language`, ""));
    $("speaker").selectedIndex = 0;
  }
  $("who").hidden = choices.length < 2;
  $("unlock").hidden = true;
  onSpeakerChange();
}

function useKey() {
  sessionStorage.apiKey = $("key").value.trim();
  return listVoices();
}

for (const name in SLIDERS) {
  $(name).addEventListener("input", () => showValue(name));
  showValue(name);
}
$("speaker").addEventListener("change", onSpeakerChange); // First, as it decides what a request holds.
for (const name of [...Object.keys(SLIDERS), "speaker", "blend", "text_format"]) {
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
  report("");
  useKey().then(() => $("text").focus(), reportError);
});
listVoices().catch(reportError);
call("health").then(({ text_format }) => text_format && ($("text_format").value = text_format), reportError);
