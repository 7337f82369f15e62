// Runs on the audio thread, and hands each block of the microphone's samples to the page.

registerProcessor("capture", class extends AudioWorkletProcessor {
  process([[samples]]) {
    if (samples) this.port.postMessage(samples);
    return true;
  }
});
