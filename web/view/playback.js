// Plays the clip in a loop, at its frame rate.

export class Playback {
  #request = 0;

  /** @param {import("./view.js").View} view */
  constructor(view) {
    this.view = view;
  }

  get playing() {
    return this.#request !== 0;
  }

  toggle() {
    if (this.playing) return this.stop();
    const { editor, stage } = this.view;
    const [first, began] = [editor.frame, performance.now()];
    const tick = () => {
      if (!this.view.root.checkVisibility()) return this.stop();
      const { frames, fps } = editor.around.clip;
      const progress = stage.result.progress ?? (first + ((performance.now() - began) / 1000) * fps) / frames;
      const frame = Math.floor(progress * frames) % frames;
      if (frame !== editor.frame) editor.seek(frame / (frames - 1));
      this.#request = requestAnimationFrame(tick);
    };
    tick();
    this.view.redraw();
  }

  stop() {
    if (!this.playing) return;
    cancelAnimationFrame(this.#request);
    this.#request = 0;
    this.view.redraw();
  }
}
