// The spectrogram, with each word at its place and a line that follows the sound.

import { element } from "./api.js";

const PIXELS_PER_SECOND = { least: 140, most: 600 };
const KEY_STEPS = { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity };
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
    audio.addEventListener("play", () => this.#follow(true));
    audio.addEventListener("seeked", () => this.#mark(true));
    this.#part("words").addEventListener("keydown", (event) => this.#moveFocus(event));
  }

  show({ duration, words, spectrogram }) {
    this.duration = duration;
    this.#draw(spectrogram);
    this.#words = words.map((word) => ({ ...word, button: this.#button(word) }));
    this.#part("words").replaceChildren(...this.#words.map((word) => word.button));
    this.#part("timeline").style.width = `${duration * this.#pixelsPerSecond()}px`;
    this.#setTabStop(this.#words[0]?.button);
    this.#mark(true);
  }

  // Enough that no label reaches the next one in its row, which is two words on.
  #pixelsPerSecond() {
    const needs = this.#words.map(({ start, button }, index) => {
      const room = (this.#words[index + 2]?.start ?? this.duration) - start;
      return (button.firstChild.offsetWidth + 2) / room;
    });
    return Math.min(Math.max(PIXELS_PER_SECOND.least, ...needs), PIXELS_PER_SECOND.most);
  }

  // All the words together are one tab stop.
  #setTabStop(chosen) {
    for (const { button } of this.#words) button.tabIndex = button === chosen ? 0 : -1;
  }

  #moveFocus(event) {
    if (!(event.key in KEY_STEPS)) return;
    event.preventDefault();
    const index = this.#words.findIndex(({ button }) => button === event.target) + KEY_STEPS[event.key];
    this.#words[Math.min(Math.max(index, 0), this.#words.length - 1)].button.focus();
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
    const button = element("button", { title: spoken }, element("span", {}, text));
    Object.assign(button.style, { left: this.#percent(start), width: this.#percent(end - start) });
    button.addEventListener("focus", () => this.#setTabStop(button));
    button.addEventListener("click", () => {
      this.audio.currentTime = start;
      this.audio.play().catch(() => {}); // New speech may replace it before it starts.
    });
    return button;
  }

  #follow(reveal = false) {
    this.#mark(reveal);
    if (!this.audio.paused) requestAnimationFrame(() => this.#follow());
  }

  // The view follows the playhead off its edge, unless the listener has scrolled away from it.
  #mark(reveal) {
    const now = this.audio.currentTime;
    const { scrollLeft, clientWidth } = this.viewport;
    const playhead = this.#part("playhead");
    const isInView = () => playhead.offsetLeft >= scrollLeft && playhead.offsetLeft <= scrollLeft + clientWidth;
    const follows = reveal || isInView();
    playhead.style.left = this.#percent(now);
    for (const { button, start, end } of this.#words) {
      button.classList.toggle("heard", start <= now && now < end);
    }
    if (follows && !isInView()) this.viewport.scrollLeft = playhead.offsetLeft - 40;
  }
}
