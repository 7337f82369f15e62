// Runs the folder that `tacotron-tf export --format onnx` writes, in ONNX Runtime Web.

import { InferenceSession, Tensor } from "./node_modules/onnxruntime-web/dist/ort.wasm.min.mjs";

const SENTENCE_PAUSE = 0.25; // Seconds.
const SENTENCE_END = /(?<=[.?!])\s+/;
const WORD_OR_MARK = /[\p{L}\p{N}]+(?:'\p{L}+)*|[,.?!;:]/gu;

export class Voice {
  static async load(folder) {
    const get = async (name) => {
      const reply = await fetch(`${folder}/${name}`);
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

  // Gives the samples, and the words that were left out.
  async synthesize(text, { speaker = 0, pace = 1 } = {}) {
    const pieces = [], unknown = new Set();
    for (const sentence of text.toLowerCase().replaceAll("’", "'").split(SENTENCE_END)) {
      const words = sentence.match(WORD_OR_MARK) ?? [];
      const tokens = words.flatMap((word) => {
        if (this.lexicon.has(word)) return [...this.lexicon.get(word).split(" "), " "];
        if (/[,.?!;:]/.test(word)) return [word];
        unknown.add(word);
        return [];
      });
      if (!tokens.includes(" ")) continue;
      if (pieces.length) pieces.push(new Float32Array(Math.round(SENTENCE_PAUSE * this.sampleRate)));
      pieces.push(await this.#speak(tokens.map((token) => this.tokens.get(token)), speaker, pace));
    }
    const samples = new Float32Array(await new Blob(pieces).arrayBuffer());
    return { samples, unknown: [...unknown] };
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
