// Where the frame lies on the stage, and so how shares of the frame become pixels and back.

import { centre, size, union } from "../model/boxes.js";

/** The frame and the off-screen margin that always shows. @type {Box} */
const WITH_MARGIN = [-0.2, -0.1, 1.2, 1.1];
const PADDING_PX = 12;

export class Viewport {
  /**
   * Fits the frame, its margin and every key into the stage.
   * @param {Point} stageSize In pixels, before the graph's zoom.
   * @param {number} aspect The frame's width / height.
   * @param {SceneObject[]} objects
   */
  constructor(stageSize, aspect, objects) {
    let bounds = WITH_MARGIN;
    for (const { keys } of objects) for (const { box } of keys) bounds = union(bounds, box);
    // The frame stays in the middle, so that it moves as little as it can while the artist works.
    const across = 2 * Math.max(0.5 - bounds[0], bounds[2] - 0.5);
    const down = 2 * Math.max(0.5 - bounds[1], bounds[3] - 0.5);
    const [width, height] = stageSize.map((side) => Math.max(side - 2 * PADDING_PX, 1));
    const frameHeight = Math.min(height / down, width / across / aspect);
    this.stageSize = stageSize;
    this.scale = [frameHeight * aspect, frameHeight];
    this.origin = [(stageSize[0] - this.scale[0]) / 2, (stageSize[1] - this.scale[1]) / 2];
  }

  /** @type {(point: Point) => Point} */
  point([x, y]) {
    return [this.origin[0] + x * this.scale[0], this.origin[1] + y * this.scale[1]];
  }

  /** @type {(box: Box) => Box} */
  box([x0, y0, x1, y1]) {
    return [...this.point([x0, y0]), ...this.point([x1, y1])];
  }

  /** @type {(box: Box) => Point} */
  middle(box) {
    return this.point(centre(box));
  }

  /** Where a pointer is, in shares of the frame, at any zoom of the graph.
   * @type {(event: MouseEvent, stage: Element) => Point} */
  locate({ clientX, clientY }, stage) {
    const { left, top, width, height } = stage.getBoundingClientRect();
    const x = ((clientX - left) / width) * this.stageSize[0];
    const y = ((clientY - top) / height) * this.stageSize[1];
    return [(x - this.origin[0]) / this.scale[0], (y - this.origin[1]) / this.scale[1]];
  }
}

/** The attributes of an SVG rect for a box in pixels.
 * @param {Box} box */
export function rect(box) {
  const [width, height] = size(box);
  return { x: box[0], y: box[1], width, height };
}

/** The SVG path around a box in pixels.
 * @param {Box} box */
export const outline = ([x0, y0, x1, y1]) => `M${x0} ${y0}H${x1}V${y1}H${x0}z`;

/** The style that puts an HTML element on a box in pixels.
 * @param {Box} box */
export function placed(box) {
  const { x, y, width, height } = rect(box);
  return `left:${x}px;top:${y}px;width:${width}px;height:${height}px`;
}
