// Looks up the motion that the server solved. Nothing here computes any.

import { centre } from "./boxes.js";

const STRIDE = 7;

export class Motion {
  /** @param {Solution} solution */
  constructor({ scene, frames, samples, spans, notes }) {
    const text = atob(samples);
    const bytes = new Uint8Array(text.length);
    for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
    this.samples = new Float32Array(bytes.buffer);
    this.rows = new Map(scene.objects.map(({ id }, row) => [id, row]));
    this.frames = frames;
    this.spans = spans;
    this.notes = notes;
  }

  /** An object that is newer than this answer stands at its first key.
   * @type {(object: SceneObject, t: number) => Pose} */
  pose({ id, keys }, t) {
    const row = this.rows.get(id);
    if (row === undefined) return { box: keys[0].box, visible: true, layer: Infinity, angle: 0 };
    const at = (row * this.frames + Math.round(t * (this.frames - 1))) * STRIDE;
    const values = this.samples;
    // Keys always win, so a box that is being dragged need not wait for the server.
    const keyed = keys.find((key) => key.t === t)?.box;
    const box = keyed ?? [values[at], values[at + 1], values[at + 2], values[at + 3]];
    return { box, visible: values[at + 4] > 0, layer: values[at + 5], angle: values[at + 6] };
  }

  /** The object's centre in each solved frame.
   * @type {(object: SceneObject) => Point[]} */
  path({ id }) {
    const row = this.rows.get(id);
    if (row === undefined) return [];
    return Array.from({ length: this.frames }, (_, frame) => {
      const at = (row * this.frames + frame) * STRIDE;
      return centre([this.samples[at], this.samples[at + 1], this.samples[at + 2], this.samples[at + 3]]);
    });
  }
}

export const NO_MOTION = new Motion({
  scene: { version: 1, prompt: "", objects: [], relations: [] },
  frames: 1,
  samples: "",
  spans: [],
  notes: [],
});
