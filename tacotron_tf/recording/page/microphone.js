// Raw samples from the microphone. MediaRecorder is no use here, as it compresses them.

// A voice would learn whatever the browser's processing does to the sound.
const UNPROCESSED = { noiseSuppression: false, autoGainControl: false, echoCancellation: false, channelCount: 1 };
const METER_FALL_DB_PER_SECOND = 30;
const START_SECONDS = 5;
const NO_AUDIO =
  "The browser's audio did not start. Firefox needs an output device even to record: connect speakers or headphones, and try again.";

const REFUSALS = {
  NotAllowedError: "The microphone was refused. Allow it in the browser's settings for this site, beside the address, and try again.",
  NotFoundError: "No microphone was found. Connect one, and try again.",
  NotReadableError: "The microphone cannot be opened. Close other programs that use it, and try again.",
};

export class Microphone {
  peakDb = -100; // Of the last moments, for a level meter.
  #listener = null;

  /** `onLost` is called if it is unplugged, or its permission is taken back. */
  static async open(deviceId, onLost) {
    const audio = { ...UNPROCESSED, deviceId: deviceId && { exact: deviceId } };
    const stream = await navigator.mediaDevices.getUserMedia({ audio }).catch((error) => {
      throw new Error(REFUSALS[error.name] ?? `The microphone was refused or cannot be opened (${error.name}).`);
    });
    const [track] = stream.getAudioTracks();
    track.addEventListener("ended", onLost);
    // At the microphone's own rate, nothing is resampled.
    const context = new AudioContext({ sampleRate: track.getSettings().sampleRate });
    await context.audioWorklet.addModule(new URL("capture.js", import.meta.url));
    const mono = { numberOfOutputs: 0, channelCount: 1, channelCountMode: "explicit" };
    const node = new AudioWorkletNode(context, "capture", mono);
    context.createMediaStreamSource(stream).connect(node);
    const microphone = new Microphone(track, context, node);
    const hasStarted = await new Promise((resolve) => {
      node.port.addEventListener("message", () => resolve(true), { once: true });
      setTimeout(resolve, 1000 * START_SECONDS, false);
    });
    if (hasStarted) return microphone;
    microphone.close();
    throw new Error(NO_AUDIO);
  }

  constructor(track, context, node) {
    Object.assign(this, { track, context, node, rate: context.sampleRate });
    node.port.onmessage = ({ data }) => {
      const peakDb = 20 * Math.log10(Math.max(...data.map(Math.abs)));
      this.peakDb = Math.max(peakDb, this.peakDb - (METER_FALL_DB_PER_SECOND * data.length) / this.rate, -100);
      this.#listener?.take(data);
    };
  }

  /** Float32 samples as a Blob, from `skip` seconds on until `stop()` or for `seconds` at most. Null if cancelled. */
  record(seconds, skip) {
    return new Promise((resolve) => {
      const blocks = [];
      let position = -skip * this.rate;
      this.#listener = {
        take: (block) => {
          position += block.length;
          if (position > seconds * this.rate) this.stop();
          else if (position >= block.length) blocks.push(block);
        },
        finish: (keep) => resolve(keep ? new Blob(blocks) : null),
      };
    });
  }

  stop(keep = true) {
    this.#listener?.finish(keep);
    this.#listener = null;
  }

  cancel() {
    this.stop(false);
  }

  close() {
    this.cancel();
    this.track.stop();
    this.context.close();
  }
}
