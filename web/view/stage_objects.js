// What the stage draws for objects: boxes, paths and keys, labels, and the handles that change them.

import { centre, clamp, contains, offset, padded, size } from "../model/boxes.js";
import { ICONS } from "./controls.js";
import { classes, h } from "./dom.js";
import { pill, PILL_HEIGHT, pillWidth } from "./pill.js";
import { bendPath, dragArrow, moveBox, moveKey, resizeBox } from "./stage_gestures.js";
import { outline, rect } from "./viewport.js";

/** @typedef {import("./view.js").View} View */
/** @typedef {import("./stage.js").Actor} Actor */

/** Past these counts, only the chosen object shows its path and socket, and its keys lose their outlines. */
const FEW_OBJECTS = 8;
const FEW_KEYS = 6;
const MOST_KEYS = 200;
const SOCKET_GAP = 17;
const SOCKET_RADIUS = 9;
const UNDERFOOT_PX = 14;

/** @type {(actor: Actor, flags?: Record<string, unknown>) => Record<string, unknown>} */
const marks = ({ object, colour, chosen, visible }, flags) => ({
  "data-object": object.id,
  color: colour,
  class: classes({ "sw-chosen": chosen, "sw-absent": !visible, ...flags }),
});

/** @param {View} view */
const prominent = ({ stage: { actors } }) => actors.filter(({ chosen }) => chosen || actors.length <= FEW_OBJECTS);

/** @param {View} view */
export function boxLayer(view) {
  const { actors, sketch } = view.stage;
  const boxes = actors
    .toSorted((a, b) => a.layer - b.layer)
    .map((actor) =>
      h("rect.sw-box", {
        ...rect(actor.px),
        ...marks(actor, { "sw-targeted": sketch?.target === actor.index }),
        onpointerdown: (/** @type {PointerEvent} */ event) => moveBox(view, event),
      }),
    );
  const edging = actors.map(({ px, visible }) => (visible ? outline(px) : "")).join("");
  return h("g", {}, h("path.sw-edging", { d: edging }), boxes, actors.map(needle));
}

/** A box cannot turn, so a needle shows how far its object has.
 * @param {Actor} actor */
function needle({ px, angle, colour }) {
  const transform = `translate(${centre(px)}) rotate(${(angle * 180) / Math.PI})`;
  return angle !== 0 && h("path.sw-line", { d: `M0 0V${-Math.min(...size(px)) / 2}`, color: colour, transform });
}

/** @type {(box: Box, label: string) => Box} */
const labelBox = ([x, y], label) => [x - 1, y - PILL_HEIGHT, x - 1 + pillWidth(label), y];

/** @param {View} view */
export function labelLayer(view) {
  const { actors, viewport } = view.stage;
  const labels = actors.map((actor) =>
    pill(actor.object.label, labelBox(actor.px, actor.object.label), viewport.stageSize, {
      ...marks(actor, { "sw-label": true }),
      onpointerdown: (/** @type {PointerEvent} */ event) => moveBox(view, event, actor),
    }),
  );
  return h("g", {}, labels);
}

/** @param {View} view */
export function pathLayer(view) {
  return h(
    "g",
    {},
    prominent(view).map((actor) => path(view, actor)),
  );
}

/** @param {View} view @param {Actor} actor */
function path(view, actor) {
  const { viewport } = view.stage;
  const { keys } = actor.object;
  const line = view.editor.motion.path(actor.object).map((point) => viewport.point(point));
  const points = line.map(([x, y]) => `${x.toFixed(1)},${y.toFixed(1)}`).join(" ");
  const end = line.at(-1);
  const nearEnd = end && line.findLast(([x, y]) => Math.hypot(x - end[0], y - end[1]) > 8);
  const outlines = actor.chosen && keys.length <= FEW_KEYS ? keys : [];
  const bend = (/** @type {PointerEvent} */ event) => bendPath(view, event, actor);
  return h(
    "g.sw-path",
    marks(actor),
    h(
      "g",
      {},
      outlines.map(({ box }) => h("rect.sw-ghost", rect(viewport.box(box)))),
    ),
    nearEnd && h("polyline.sw-edging", { points }),
    nearEnd && h("polyline.sw-line", { points }),
    nearEnd && arrowhead(nearEnd, end),
    nearEnd &&
      actor.chosen &&
      h("polyline.sw-grab", { points, onpointerdown: bend }, h("title", {}, "Drag to bend the path")),
  );
}

/** @type {(from: Point, tip: Point) => import("./dom.js").Shape} */
export function arrowhead(from, [x, y]) {
  const degrees = (Math.atan2(y - from[1], x - from[0]) * 180) / Math.PI;
  return h("path.sw-head", {
    d: "M1 0l-11-5.5 2.5 5.5-2.5 5.5z",
    transform: `translate(${x} ${y}) rotate(${degrees})`,
  });
}

/** @param {View} view */
export function handleLayer(view) {
  const shown = view.editor.editable && !view.playback.playing ? prominent(view) : [];
  const chosen = shown.find((actor) => actor.chosen);
  return h(
    "g",
    {},
    h(
      "g",
      {},
      shown.map((actor) => socket(view, actor)),
    ),
    chosen && h("g", marks(chosen), keyHandles(view, chosen)),
    chosen && h("g", marks(chosen), sizeHandles(view, chosen)),
  );
}

/** Right of the box, else left of it or below: wherever it does not cover another object or its label.
 * @param {View} view @param {Actor} actor */
function socketPlace({ stage }, actor) {
  const [x0, , x1, y1] = actor.px;
  const [x, y] = centre(actor.px);
  const [width, height] = stage.viewport.stageSize;
  const places = [
    [x1 + SOCKET_GAP, y],
    [x0 - SOCKET_GAP, y],
    [x, y1 + SOCKET_GAP],
  ].map((place) => /** @type {Point} */ ([clamp(place[0], 10, width - 10), clamp(place[1], 10, height - 10)]));
  const covers = (/** @type {Point} */ place, /** @type {Actor} */ { px, object }) =>
    contains(padded(px, SOCKET_RADIUS), place) || contains(padded(labelBox(px, object.label), SOCKET_RADIUS), place);
  const free = places.find((place) => !stage.actors.some((other) => other !== actor && covers(place, other)));
  return free ?? (actor.chosen ? places[0] : undefined);
}

/** The knob that arrows are dragged from.
 * @param {View} view @param {Actor} actor */
function socket(view, actor) {
  const place = socketPlace(view, actor);
  if (!place) return false;
  const onpointerdown = (/** @type {PointerEvent} */ event) => dragArrow(view, event, actor);
  return h(
    "g.sw-socket",
    { ...marks(actor), transform: `translate(${place})`, onpointerdown },
    h("title", {}, "Drag to another object, onto this one, or to where it goes"),
    h("circle", { r: SOCKET_RADIUS }),
    h("path", { d: ICONS.arrow, transform: "translate(-6 -6) scale(.75)" }),
  );
}

/** @param {View} view @param {Actor} actor */
function keyHandles(view, actor) {
  const { keys } = actor.object;
  const { chosen } = view.editor;
  const every = Math.ceil(keys.length / MOST_KEYS);
  return keys.flatMap(({ box }, key) => {
    if (key % every) return [];
    const [x, y] = view.stage.viewport.middle(box);
    // Whoever grabs a box by its middle means the box at the playhead, not a key that happens to lie there.
    const underfoot = Math.hypot(...offset([x, y], centre(actor.px))) < UNDERFOOT_PX;
    return h("path.sw-key", {
      d: `M${x} ${y - 6.5}l6.5 6.5-6.5 6.5-6.5-6.5z`,
      "data-key": key,
      class: classes({ "sw-picked": chosen?.kind === "object" && chosen.key === key, "sw-underfoot": underfoot }),
      onpointerdown: (/** @type {PointerEvent} */ event) => moveKey(view, event, actor, key),
    });
  });
}

/** Corners show. Edges are unseen strips, which lie outside a small box so as to leave it room to be moved.
 * @param {View} view @param {Actor} actor */
function sizeHandles(view, actor) {
  const [x0, y0, x1, y1] = actor.px;
  const inside = Math.min(...size(actor.px)) < 30 ? 0 : 4;
  /** @type {Record<string, Box>} */
  const places = {
    n: [x0, y0 - 4, x1, y0 + inside],
    s: [x0, y1 - inside, x1, y1 + 4],
    w: [x0 - 4, y0, x0 + inside, y1],
    e: [x1 - inside, y0, x1 + 4, y1],
    nw: [x0 - 4, y0 - 4, x0 + 4, y0 + 4],
    ne: [x1 - 4, y0 - 4, x1 + 4, y0 + 4],
    sw: [x0 - 4, y1 - 4, x0 + 4, y1 + 4],
    se: [x1 - 4, y1 - 4, x1 + 4, y1 + 4],
  };
  return Object.entries(places).map(([sides, place]) =>
    h(sides.length === 2 ? "rect.sw-corner" : "rect.sw-edge", {
      ...rect(place),
      "data-sides": sides,
      cursor: `${sides}-resize`,
      onpointerdown: (/** @type {PointerEvent} */ event) => resizeBox(view, event, actor, sides),
    }),
  );
}
