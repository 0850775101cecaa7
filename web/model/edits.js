// Every change that can be made to a scene. Each function alters the copy that it is given, and leaves it valid.

import { centre, clamp, offset, shifted } from "./boxes.js";

export const UNNAMED = "object";
const SMALLEST_SIDE = 0.005;
const FARTHEST = 5;

/** @type {() => Scene} */
export const emptyScene = () => ({ version: 1, prompt: "", objects: [], relations: [] });

/** @type {(box: Box) => Box} */
function tidy(box) {
  const round = (/** @type {number} */ value) => Number(value.toFixed(4));
  const [x0, y0, x1, y1] = box.map((value) => round(clamp(value, -FARTHEST, FARTHEST)));
  return [x0, y0, Math.max(x1, round(x0 + SMALLEST_SIDE)), Math.max(y1, round(y0 + SMALLEST_SIDE))];
}

/** @type {(scene: Scene, label: string) => string} */
function freeId(scene, label) {
  const stem =
    label
      .toLowerCase()
      .match(/[\p{L}\p{M}\p{N}]+/gu)
      ?.slice(0, 4)
      .join("_") ?? UNNAMED;
  const taken = new Set(scene.objects.map(({ id }) => id));
  let id = stem;
  for (let count = 2; taken.has(id); count++) id = `${stem}_${count}`;
  return id;
}

/** @type {(scene: Scene, t: number, box: Box) => void} */
export function addObject(scene, t, box) {
  scene.objects.push({ id: freeId(scene, UNNAMED), label: UNNAMED, keys: [{ t, box: tidy(box) }] });
}

/** @type {(scene: Scene, objects: SceneObject[]) => void} */
export function adoptObjects(scene, objects) {
  for (const object of objects) scene.objects.push({ ...object, id: freeId(scene, object.id) });
}

/** The id follows the first name only, since scripts may come to rely on it.
 * @type {(scene: Scene, index: number, label: string) => void} */
export function rename(scene, index, label) {
  const object = scene.objects[index];
  if (object.label === UNNAMED && label !== UNNAMED) {
    const id = freeId(scene, label);
    for (const relation of scene.relations) {
      if (relation.source === object.id) relation.source = id;
      if (relation.target === object.id) relation.target = id;
    }
    object.id = id;
  }
  object.label = label;
}

/** An object's last key takes the object with it.
 * @type {(scene: Scene, chosen: Chosen) => void} */
export function remove(scene, chosen) {
  if (chosen.kind === "relation") return void scene.relations.splice(chosen.index, 1);
  const { id, keys } = scene.objects[chosen.index];
  if (chosen.key !== undefined && keys.length > 1) return void keys.splice(chosen.key, 1);
  scene.objects.splice(chosen.index, 1);
  scene.relations = scene.relations.filter(({ source, target }) => source !== id && target !== id);
}

/** The index of the key that the timeline shows on the frame at time t, or -1.
 * @type {(object: SceneObject, t: number, frames: number) => number} */
export function keyAt({ keys }, t, frames) {
  const exact = keys.findIndex((key) => key.t === t);
  const frameOf = (/** @type {number} */ time) => Math.round(time * (frames - 1));
  return exact >= 0 ? exact : keys.findIndex((key) => frameOf(key.t) === frameOf(t));
}

/** Changes the key on this frame, or adds one.
 * @type {(object: SceneObject, t: number, frames: number, box: Box) => void} */
export function setKey(object, t, frames, box) {
  const index = keyAt(object, t, frames);
  if (index < 0) object.keys.push({ t, box: tidy(box) });
  else Object.assign(object.keys[index], { t, box: tidy(box) });
  object.keys.sort((a, b) => a.t - b.t);
}

/** @type {(keys: Key[], by: Point) => void} */
export function shiftKeys(keys, by) {
  for (const key of keys) key.box = tidy(shifted(key.box, by));
}

/** A key stops a frame short of its neighbours, so that it never replaces one.
 * @type {(object: SceneObject, index: number, t: number, frames: number) => void} */
export function retimeKey({ keys }, index, t, frames) {
  const last = frames - 1;
  const first = index > 0 ? Math.round(keys[index - 1].t * last) + 1 : 0;
  const final = index + 1 < keys.length ? Math.round(keys[index + 1].t * last) - 1 : last;
  if (first <= final) keys[index].t = clamp(Math.round(t * last), first, final) / last;
}

/** The object, which has this box at time t, ends the clip at a point. From the last frame, its path gains a leg.
 * @type {(object: SceneObject, t: number, frames: number, box: Box, point: Point) => void} */
export function sendTo(object, t, frames, box, point) {
  setKey(object, t, frames, box);
  if (t === 1) {
    const before = object.keys.at(-2);
    retimeKey(object, object.keys.length - 1, before ? (before.t + 1) / 2 : 0, frames);
  }
  setKey(object, 1, frames, shifted(box, offset(centre(box), point)));
}

/** @type {(scene: Scene, index: number, side: "front" | "back") => void} */
export function restack({ objects }, index, side) {
  const depths = objects.filter((_, other) => other !== index).map(({ depth }) => depth ?? 0);
  if (depths.length) objects[index].depth = side === "front" ? Math.min(...depths) - 1 : Math.max(...depths) + 1;
}

/** @type {(relation: Relation) => void} */
export function reverse(relation) {
  [relation.source, relation.target] = [relation.target, relation.source];
}

/** A span with one end, or the whole of it, moved to whole frames. It keeps at least one step and stays in the clip.
 * @type {(span: Span, part: "start" | "end" | "whole", by: number, frames: number) => Span} */
export function movedSpan([start, end], part, by, frames) {
  const last = frames - 1;
  const snap = (/** @type {number} */ t) => clamp(Math.round(t * last), 0, last) / last;
  if (part === "start") return [snap(Math.min(start + by, end - 1 / last)), end];
  if (part === "end") return [start, snap(Math.max(end + by, start + 1 / last))];
  const step = clamp(by, -start, 1 - end);
  return [snap(start + step), snap(end + step)];
}

/** Sets when an object is visible, or when a relation acts.
 * @type {(scene: Scene, chosen: Chosen, span: Span) => void} */
export function setSpan(scene, { kind, index }, span) {
  if (kind === "relation") scene.relations[index].span = span;
  else scene.objects[index].visible = span[0] === 0 && span[1] === 1 ? undefined : span;
}

/** @type {(scene: Scene, limits: Vocabulary["limits"]) => string | undefined} */
export function brokenLimit({ objects, relations }, limits) {
  if (objects.length > limits.objects) return `A scene holds at most ${limits.objects} objects.`;
  if (relations.length > limits.relations) return `A scene holds at most ${limits.relations} relations.`;
  if (objects.some(({ keys }) => keys.length > limits.keys)) return `An object holds at most ${limits.keys} keys.`;
}
