// The last run's video under the boxes, kept at the playhead. It may be a video file, an animated picture or stills.

import { create, draw, h } from "./dom.js";

export class Result {
  element = create(h("div.sw-result"));
  /** The artist's switch. A new result turns it on. */
  wanted = true;
  /** @type {Surroundings["result"]} */
  #source;
  /** @type {Promise<ImageDecoder | undefined> | undefined} */
  #decoder;

  /** While a video plays it is the clock, so that boxes and pictures cannot drift apart. */
  get progress() {
    const video = this.element.querySelector("video");
    return video && !video.paused && video.duration ? video.currentTime / video.duration : undefined;
  }

  /** @param {Surroundings["result"]} source */
  load(source) {
    if (JSON.stringify(source) === JSON.stringify(this.#source)) return;
    this.#source = source;
    this.wanted = true;
    this.#decoder = undefined;
    this.element.replaceChildren();
  }

  /** @param {string} style @param {import("../model/editor.js").Editor} editor @param {boolean} playing */
  show(style, editor, playing) {
    const source = this.#source;
    this.element.style.cssText = style;
    this.element.hidden = !source || !this.wanted;
    if (!source) return;
    if ("video" in source) this.#showVideo(source.video, editor, playing && this.wanted);
    else if ("animation" in source) this.#showAnimation(source.animation, editor);
    else
      draw(this.element, [
        h("img", { src: source.stills[Math.round(editor.t * (source.stills.length - 1))], alt: "" }),
      ]);
  }

  /** @param {string} src @param {import("../model/editor.js").Editor} editor @param {boolean} playing */
  #showVideo(src, editor, playing) {
    draw(this.element, [h("video", { src, preload: "auto", loop: true, onloadeddata: () => editor.onChange() })]);
    const video = /** @type {HTMLVideoElement} */ (this.element.firstChild);
    if (!video.duration || (playing && !video.paused)) return;
    video.muted = true;
    video.pause();
    const time = ((editor.frame + 0.5) / editor.frames) * video.duration;
    if (Math.abs(video.currentTime - time) > 0.001) video.currentTime = time;
    if (playing) video.play().catch(() => {}); // a pause straight after it rejects the promise
  }

  /** An <img> cannot be sought. Browsers offer ImageDecoder on localhost and https only.
   * @param {string} src @param {import("../model/editor.js").Editor} editor */
  async #showAnimation(src, editor) {
    if (!("ImageDecoder" in window)) return;
    draw(this.element, [h("canvas")]);
    const canvas = /** @type {HTMLCanvasElement} */ (this.element.firstChild);
    const decoder = await (this.#decoder ??= openAnimation(src));
    const frameIndex = Math.round(editor.t * ((decoder?.tracks.selectedTrack?.frameCount ?? 1) - 1));
    if (!decoder || canvas.dataset.frame === String(frameIndex)) return;
    canvas.dataset.frame = String(frameIndex);
    const { image } = await decoder.decode({ frameIndex });
    Object.assign(canvas, { width: image.displayWidth, height: image.displayHeight });
    canvas.getContext("2d")?.drawImage(image, 0, 0);
    image.close();
  }
}

/** Nothing, if the file has gone: ComfyUI empties its temp folder when it starts.
 * @param {string} src */
async function openAnimation(src) {
  const response = await fetch(src);
  if (!response.ok) return;
  const type = `image/${new URL(response.url).searchParams.get("filename")?.split(".").at(-1)}`;
  const decoder = new ImageDecoder({ data: await response.arrayBuffer(), type });
  await decoder.tracks.ready;
  return decoder;
}
