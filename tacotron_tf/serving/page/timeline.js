// The spectrogram, with each word at its place and a line that follows the sound.

const PIXELS_PER_SECOND = 140;
const MAX_CANVAS_WIDTH = 16384; // Browsers draw nothing on a canvas much wider than this.
const COLOURS = [[0, 0, 4], [40, 17, 89], [128, 37, 129], [222, 73, 104], [254, 159, 109], [252, 253, 191]];

export const bytesOf = (base64) => Uint8Array.from(atob(base64), (c) => c.charCodeAt(0));

function colourOf(level) {
  const place = (level / 256) * (COLOURS.length - 1);
  const [low, high] = COLOURS.slice(Math.floor(place));
  return [...low.map((value, i) => value + (high[i] - value) * (place % 1)), 255];
}

const PALETTE = Array.from({ length: 256 }, (_, level) => colourOf(level));

export class Timeline {
  #words = [];

  constructor(viewport, audio) {
    this.viewport = viewport;
    this.audio = audio;
    audio.addEventListener("play", () => this.#follow());
    audio.addEventListener("seeked", () => this.#mark());
  }

  show({ duration, words, spectrogram }) {
    this.duration = duration;
    this.#part("timeline").style.width = `${duration * PIXELS_PER_SECOND}px`;
    this.#draw(spectrogram);
    this.#words = words.map((word) => ({ ...word, button: this.#button(word) }));
    this.#part("words").replaceChildren(...this.#words.map((word) => word.button));
    this.#mark();
  }

  #part(id) {
    return this.viewport.querySelector(`#${id}`);
  }

  #percent(seconds) {
    return `${(100 * seconds) / this.duration}%`;
  }

  #draw({ frames, bands, levels }) {
    const values = bytesOf(levels); // [frames, bands]
    const image = new ImageData(Math.min(frames, MAX_CANVAS_WIDTH), bands);
    for (let x = 0; x < image.width; x++) {
      const frame = Math.floor((x * frames) / image.width);
      for (let band = 0; band < bands; band++) {
        image.data.set(PALETTE[values[frame * bands + band]], 4 * ((bands - 1 - band) * image.width + x));
      }
    }
    const canvas = Object.assign(this.#part("spectrogram"), { width: image.width, height: bands });
    canvas.getContext("2d").putImageData(image, 0, 0);
  }

  #button({ text, spoken, start, end }) {
    const button = Object.assign(document.createElement("button"), { title: spoken });
    button.append(Object.assign(document.createElement("span"), { textContent: text }));
    Object.assign(button.style, { left: this.#percent(start), width: this.#percent(end - start) });
    button.addEventListener("click", () => {
      this.audio.currentTime = start;
      this.audio.play();
    });
    return button;
  }

  #follow() {
    this.#mark();
    if (!this.audio.paused) requestAnimationFrame(() => this.#follow());
  }

  #mark() {
    const now = this.audio.currentTime;
    const playhead = this.#part("playhead");
    playhead.style.left = this.#percent(now);
    for (const { button, start, end } of this.#words) {
      button.classList.toggle("heard", start <= now && now < end);
    }
    const place = playhead.offsetLeft - this.viewport.scrollLeft;
    if (place < 0 || place > this.viewport.clientWidth) this.viewport.scrollLeft += place - 40;
  }
}
