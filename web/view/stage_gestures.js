// What each drag on the stage does. With Shift, a drag passes through objects as if the stage were bare.

import { area, between, contains, offset, resized, shifted, size } from "../model/boxes.js";
import { addObject, sendTo, setKey, shiftKeys } from "../model/edits.js";
import { drag } from "./drag.js";

/** @typedef {import("./view.js").View} View */
/** @typedef {import("./stage.js").Actor} Actor */

const SMALLEST_DRAWN_PX = 6;

/** @param {View} view @param {PointerEvent} down */
export function drawBox(view, down) {
  const { editor, stage } = view;
  const corner = stage.locate(down);
  const index = editor.scene.objects.length;
  drag(view, down, {
    move(event) {
      const box = between(corner, stage.locate(event));
      if (Math.min(...size(stage.viewport.box(box))) < SMALLEST_DRAWN_PX) return editor.cancel();
      editor.preview((scene) => addObject(scene, editor.t, box));
      if (editor.inGesture) editor.choose({ kind: "object", index });
    },
    drop: () => editor.inGesture && view.commands.rename(),
    click: () => editor.choose(undefined),
  });
}

/** Chooses an object, then previews a change to it for each offset of the pointer.
 * @param {View} view @param {PointerEvent} down @param {Chosen} chosen
 * @param {(object: SceneObject, by: Point, event: PointerEvent) => void} change
 * @param {() => void} [click] */
function dragObject(view, down, chosen, change, click) {
  const { editor, stage } = view;
  const start = stage.locate(down);
  editor.choose(chosen);
  drag(view, down, {
    move: (event) =>
      editor.preview(({ objects }) => change(objects[chosen.index], offset(start, stage.locate(event)), event)),
    click,
    doubleClick: () => view.commands.rename(),
  });
}

/** The smallest box wins, so that a ball can be picked up from in front of, or behind, a wall.
 * @param {View} view @param {Point} point */
function actorAt({ stage }, point) {
  return stage.actors
    .filter(({ box }) => contains(box, point))
    .sort((a, b) => area(a.box) - area(b.box))
    .at(0);
}

/** Sets the key at the playhead. With Alt, moves every key.
 * @param {View} view @param {PointerEvent} down @param {Actor} [actor] */
export function moveBox(view, down, actor = actorAt(view, view.stage.locate(down))) {
  if (down.shiftKey || !actor) return;
  const { t, frames } = view.editor;
  dragObject(view, down, { kind: "object", index: actor.index }, (object, by) => {
    if (down.altKey) shiftKeys(object.keys, by);
    else setKey(object, t, frames, shifted(actor.box, by));
  });
}

/** @param {View} view @param {PointerEvent} down @param {Actor} actor @param {string} sides */
export function resizeBox(view, down, { index, box }, sides) {
  const { t, frames } = view.editor;
  dragObject(view, down, { kind: "object", index }, (object, by, { shiftKey }) =>
    setKey(object, t, frames, resized(box, sides, by, shiftKey)),
  );
}

/** @param {View} view @param {PointerEvent} down @param {Actor} actor @param {number} key */
export function moveKey(view, down, { index, object }, key) {
  if (down.shiftKey) return;
  const goThere = () => view.editor.seek(object.keys[key].t);
  dragObject(
    view,
    down,
    { kind: "object", index, key },
    ({ keys }, by) => shiftKeys(down.altKey ? keys : [keys[key]], by),
    goThere,
  );
}

/** Sets a key at the time when the object passes the place that was grabbed.
 * @param {View} view @param {PointerEvent} down @param {Actor} actor */
export function bendPath(view, down, actor) {
  const { editor, stage } = view;
  const grabbed = stage.locate(down);
  if (down.shiftKey || down.altKey || actorAt(view, grabbed)) return moveBox(view, down);
  const distances = editor.motion.path(actor.object).map((point) => Math.hypot(...offset(point, grabbed)));
  const t = distances.indexOf(Math.min(...distances)) / (distances.length - 1);
  const { box } = editor.motion.pose(actor.object, t);
  const bend = (/** @type {SceneObject} */ object, /** @type {Point} */ by) =>
    setKey(object, t, editor.frames, shifted(box, by));
  dragObject(view, down, { kind: "object", index: actor.index }, bend, () => editor.seek(t));
}

/** An arrow that ends on an object makes a relation. One that ends anywhere else says where its object goes.
 * @param {View} view @param {PointerEvent} down @param {Actor} actor */
export function dragArrow(view, down, { index, box }) {
  const { editor, stage, commands } = view;
  editor.choose({ kind: "object", index });
  drag(view, down, {
    move(event) {
      const to = stage.locate(event);
      stage.sketch = { source: index, to, target: event.shiftKey ? undefined : actorAt(view, to)?.index };
    },
    drop(event) {
      const target = stage.sketch?.target;
      if (target !== undefined) commands.relate(target);
      else editor.preview(({ objects }) => sendTo(objects[index], editor.t, editor.frames, box, stage.locate(event)));
    },
    click: () => commands.relate(index),
    end: () => (stage.sketch = undefined),
  });
}
