// Box arithmetic. The same functions serve shares of the frame and pixels.

/** @type {(value: number, low: number, high: number) => number} */
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** @type {(box: Box) => Point} */
export const centre = ([x0, y0, x1, y1]) => [(x0 + x1) / 2, (y0 + y1) / 2];

/** @type {(box: Box) => Point} */
export const size = ([x0, y0, x1, y1]) => [x1 - x0, y1 - y0];

/** @type {(from: Point, to: Point) => Point} */
export const offset = (from, to) => [to[0] - from[0], to[1] - from[1]];

/** @type {(box: Box, by: Point) => Box} */
export const shifted = ([x0, y0, x1, y1], [dx, dy]) => [x0 + dx, y0 + dy, x1 + dx, y1 + dy];

/** @type {(box: Box, by: number) => Box} */
export const padded = ([x0, y0, x1, y1], by) => [x0 - by, y0 - by, x1 + by, y1 + by];

/** @type {(box: Box, point: Point) => boolean} */
export const contains = ([x0, y0, x1, y1], [x, y]) => x0 <= x && x <= x1 && y0 <= y && y <= y1;

/** @type {(box: Box) => number} */
export const area = (box) => size(box)[0] * size(box)[1];

/** @type {(a: Point, b: Point) => Box} */
export const between = ([ax, ay], [bx, by]) => [Math.min(ax, bx), Math.min(ay, by), Math.max(ax, bx), Math.max(ay, by)];

/** @type {(a: Box, b: Box) => Box} */
export const union = (a, b) => [Math.min(a[0], b[0]), Math.min(a[1], b[1]), Math.max(a[2], b[2]), Math.max(a[3], b[3])];

/**
 * @param {Box} box
 * @param {string} sides The sides that move, as compass letters: "se" is the lower right corner.
 * @param {Point} by
 * @param {boolean} keepShape
 * @returns {Box}
 */
export function resized(box, sides, [dx, dy], keepShape = false) {
  const [width, height] = size(box);
  if (keepShape && sides.length === 2) dy = ((sides === "se" || sides === "nw" ? dx : -dx) * height) / width;
  const moved = (/** @type {string} */ side, /** @type {number} */ by) => (sides.includes(side) ? by : 0);
  return between(
    [box[0] + moved("w", dx), box[1] + moved("n", dy)],
    [box[2] + moved("e", dx), box[3] + moved("s", dy)],
  );
}

/** The point where the line from a box's centre towards a point leaves the box.
 * @type {(box: Box, towards: Point) => Point} */
export function exitPoint(box, towards) {
  const [x, y] = centre(box);
  const [dx, dy] = offset([x, y], towards);
  const [width, height] = size(box);
  const share = 1 / Math.max((2 * Math.abs(dx)) / width, (2 * Math.abs(dy)) / height, 1);
  return [x + dx * share, y + dy * share];
}

/** The part of a picture that is left when ComfyUI centre-crops it for a video. Aspects are width / height.
 * @type {(pictureAspect: number, videoAspect: number) => Box} */
export function cropBox(pictureAspect, videoAspect) {
  const width = Math.min(videoAspect / pictureAspect, 1);
  const height = Math.min(pictureAspect / videoAspect, 1);
  return [(1 - width) / 2, (1 - height) / 2, (1 + width) / 2, (1 + height) / 2];
}
