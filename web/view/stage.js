// The stage: the picture or the result, the frame and its crop, and the layers that are drawn over them.

import { cropBox } from "../model/boxes.js";
import { create, draw, h } from "./dom.js";
import { Result } from "./result.js";
import { arrowLayer, conflictLayer, sketchLayer } from "./stage_arrows.js";
import { drawBox } from "./stage_gestures.js";
import { boxLayer, handleLayer, labelLayer, pathLayer } from "./stage_objects.js";
import { outline, placed, rect, Viewport } from "./viewport.js";

/** @typedef {Pose & { index: number, object: SceneObject, px: Box, colour: string, chosen: boolean }} Actor */

const USUAL_ASPECT = 16 / 9;
/** @type {Box} */
const FRAME = [0, 0, 1, 1];

export class Stage {
  element = create(h("div.sw-stage.sw-panel"));
  viewport = new Viewport([1, 1], USUAL_ASPECT, []);
  /** The objects at the playhead, in the scene's order. @type {Actor[]} */
  actors = [];
  /** An arrow that is being dragged out. @type {{ source: number, to: Point, target?: number } | undefined} */
  sketch;
  result = new Result();
  #backdrop = create(h("div"));
  #drawing = create(h("svg.sw-drawing"));
  /** @type {Point} */
  #size = [1, 1];
  #sizing = new ResizeObserver(([{ contentRect }]) => {
    if (contentRect.width) this.#size = [contentRect.width, contentRect.height];
    this.view.redraw();
  });

  /** @param {import("./view.js").View} view */
  constructor(view) {
    this.view = view;
    this.element.append(this.#backdrop, this.result.element, this.#drawing);
    this.element.onpointerdown = (event) => drawBox(view, event);
    this.#sizing.observe(this.element);
  }

  close() {
    this.#sizing.disconnect();
    this.result.load(undefined);
  }

  /** @param {MouseEvent} event */
  locate(event) {
    return this.viewport.locate(event, this.element);
  }

  render() {
    const { view } = this;
    const { editor } = view;
    const { picture, clip, result } = editor.around;
    const videoAspect = clip.size && clip.size[0] / clip.size[1];
    const aspect = (picture && editor.pictureAspect) || editor.scene.aspect || videoAspect || USUAL_ASPECT;
    if (!view.abandonDrag) this.viewport = new Viewport(this.#size, aspect, editor.scene.objects);
    this.actors = editor.scene.objects.map((object, index) => {
      const pose = editor.motion.pose(object, editor.t);
      const chosen = object === editor.chosenObject;
      return { ...pose, index, object, px: this.viewport.box(pose.box), colour: editor.colour(index), chosen };
    });
    const frame = this.viewport.box(FRAME);
    const crop = this.viewport.box(cropBox(aspect, videoAspect ?? aspect));
    draw(this.#backdrop, [h("div.sw-frame", { style: placed(frame) }, picture && this.#picture(picture))]);
    this.result.load(result);
    this.result.show(placed(crop), editor, view.playback.playing);
    draw(this.#drawing, [
      cropLayer(frame, crop, clip),
      boxLayer(view),
      pathLayer(view),
      conflictLayer(view),
      arrowLayer(view),
      labelLayer(view),
      handleLayer(view),
      sketchLayer(view),
    ]);
  }

  /** @param {string} src */
  #picture(src) {
    const measure = (/** @type {Event} */ { target }) => {
      const { naturalWidth, naturalHeight } = /** @type {HTMLImageElement} */ (target);
      this.view.editor.pictureAspect = naturalWidth / naturalHeight || undefined;
      this.view.redraw();
    };
    return h("img", { src, alt: "", draggable: "false", onload: measure, onerror: measure });
  }
}

/** Shades what the video will not show.
 * @type {(frame: Box, crop: Box, clip: Clip) => import("./dom.js").Shape} */
function cropLayer(frame, crop, { size }) {
  const cropped = crop[0] - frame[0] > 1 || crop[1] - frame[1] > 1;
  return h(
    "g.sw-guides",
    {},
    h("path.sw-shade", { d: outline(frame) + outline(crop) }),
    h("rect.sw-crop", rect(crop)),
    h("text", { x: frame[2] + 8, y: frame[3] - 16 }, cropped && "cropped to"),
    h("text", { x: frame[2] + 8, y: frame[3] - 3 }, size?.join(" × ")),
    h("text", { "text-anchor": "end", x: frame[0] - 8, y: frame[1] + 10 }, "off screen"),
    h("text", { x: frame[2] + 8, y: frame[1] + 10 }, "off screen"),
  );
}
