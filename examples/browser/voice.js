// Runs the folder that `tacotron-tf export --format onnx` writes, in ONNX Runtime Web.

import { InferenceSession, Tensor } from "./node_modules/onnxruntime-web/dist/ort.wasm.min.mjs";

const SENTENCE_PAUSE = 0.25; // Seconds.
const SENTENCE_END = /(?<=[.?!]["'”’)]*)\s+/;
// Between spaces and dashes: any quotes and brackets, what is to be read, and closing marks.
const DASH = /\s[-–]\s|--+|—/g;
const CHUNK = /^(["'“‘(\[]*)(.*?)([,.?!;:…"'”)\]]*)$/u;

export class Voice {
  static async load(folder) {
    const get = async (name) => {
      const reply = await fetch(`${folder}/${name}`, { cache: "no-cache" }); // It may be replaced.
      if (!reply.ok) throw new Error(`${folder}/${name} is missing. Export a voice to that folder.`);
      return reply;
    };
    const files = await Promise.all(["model.onnx", "tokens.txt", "lexicon.txt", "voice.json"].map(get));
    const [model, tokens, lexicon, settings] = files;
    const voice = new Voice();
    voice.session = await InferenceSession.create(await model.arrayBuffer());
    voice.tokens = table(await tokens.text());
    voice.lexicon = table(await lexicon.text());
    voice.sampleRate = (await settings.json()).voice.networks.acoustic.mel.sample_rate;
    return voice;
  }

  // Gives the samples, and all that was left out.
  async synthesize(text, { speaker = 0, pace = 1 } = {}) {
    const pieces = [], unknown = new Set();
    for (const sentence of text.replaceAll("’", "'").replace(DASH, ", ").split(SENTENCE_END)) {
      const tokens = sentence.split(/\s+/).flatMap((chunk) => {
        const [, opening, written, closing] = chunk.match(CHUNK);
        const sounds = this.#read(written.toLowerCase());
        if (!sounds) unknown.add(written);
        return [...marks(opening), ...(sounds ?? []), ...marks(closing)];
      });
      if (!tokens.includes(" ")) continue;
      if (pieces.length) pieces.push(new Float32Array(Math.round(SENTENCE_PAUSE * this.sampleRate)));
      pieces.push(await this.#speak(tokens.map((token) => this.tokens.get(token)), speaker, pace));
    }
    const samples = new Float32Array(await new Blob(pieces).arrayBuffer());
    return { samples, unknown: [...unknown] };
  }

  // All of it or nothing, since "-5" is not "5", and "10,000" is not "10".
  #read(written) {
    if (!written) return [];
    if (this.lexicon.has(written)) return [...this.lexicon.get(written).split(" "), " "];
    const parts = written.match(/^(\d+)([%°])$/)?.slice(1) ?? written.split(/(?<=\p{L})-(?=\p{L})/u);
    const known = parts.length > 1 && parts.every((part) => this.lexicon.has(part));
    return known ? parts.flatMap((part) => this.#read(part)) : null;
  }

  async #speak(ids, speaker, pace) {
    const int64 = (values, shape) => new Tensor("int64", BigInt64Array.from(values, BigInt), shape);
    const inputs = {
      input: int64(ids, [1, ids.length]),
      input_lengths: int64([ids.length], [1]),
      scales: new Tensor("float32", [0, 1 / pace, 0], [3]),
    };
    if (this.session.inputNames.includes("sid")) inputs.sid = int64([speaker], [1]);
    return (await this.session.run(inputs)).audio.data;
  }
}

// The pauses among quotes, brackets and marks.
function marks(signs) {
  return signs.replace(/[;:…()[\]]/g, ",").match(/[,.?!]/g) ?? [];
}

// Each line is a key, which may itself be a space, then a space and the value.
function table(text) {
  const rows = text.split("\n").filter(Boolean).map((line) => {
    const end = line.indexOf(" ", 1);
    return [line.slice(0, end), line.slice(end + 1)];
  });
  return new Map(rows);
}

// A mono file of 16-bit samples.
export function toWav(samples, rate) {
  const pcm = Int16Array.from(samples, (sample) => Math.round(sample * 32767));
  const parts = [
    ...["RIFF", Uint32Array.of(36 + pcm.byteLength), "WAVE"],
    ...["fmt ", Uint32Array.of(16), Uint16Array.of(1, 1), Uint32Array.of(rate, 2 * rate)],
    ...[Uint16Array.of(2, 16), "data", Uint32Array.of(pcm.byteLength), pcm],
  ];
  return new Blob(parts, { type: "audio/wav" });
}
