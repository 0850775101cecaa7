// One editor's state: the scene on show, where it came from, its motion, the playhead and the selection.
// It outlives its node, because every undo rebuilds the node.

import { clamp } from "./boxes.js";
import { brokenLimit, emptyScene } from "./edits.js";
import { Motion, NO_MOTION } from "./motion.js";

const RETRY_MS = 2000;

export class Editor {
  scene = emptyScene();
  motion = NO_MOTION;
  /** @type {Vocabulary | undefined} */
  vocabulary;
  frame = 0;
  /** @type {Chosen | undefined} */
  chosen;
  /** The artist is looking at the wired plan while their edits stay live. */
  peeking = false;
  /** Why the text on show is no scene. @type {string | undefined} */
  damage;
  /** Why the artist's last request failed. @type {string | undefined} */
  complaint;
  offline = false;
  /** The artist has asked for a run of the node's inputs, and it has not ended. */
  running = false;
  /** Width / height, once the picture has loaded. @type {number | undefined} */
  pictureAspect;
  /** Goes up whenever a scene from elsewhere replaces this one, which voids any gesture in progress. */
  generation = 0;
  onChange = () => {};

  /** The text that `scene` was read from or saved as. */
  #text = "";
  /** False from when a text arrives until the server has read it: only Python knows what a valid scene is. */
  #read = true;
  /** The scene before the gesture in progress. @type {Scene | undefined} */
  #before;
  #solving = false;
  #outdated = false;
  /** @type {((value?: unknown) => void) | undefined} */
  #endRest;

  /** @param {Host} host @param {Surroundings} around */
  constructor(host, around) {
    this.host = host;
    this.around = around;
    this.#show();
    this.#solve();
  }

  get frames() {
    return this.around.clip.frames;
  }

  get t() {
    return this.frame / (this.frames - 1);
  }

  get text() {
    return this.#text;
  }

  get live() {
    return this.around.text.trim() ? "edits" : (this.around.feed ?? "nothing");
  }

  get editable() {
    return this.#read && !this.damage && !this.peeking && Boolean(this.vocabulary);
  }

  get inGesture() {
    return Boolean(this.#before);
  }

  /** The motion on show belongs to the scene on show. */
  get settled() {
    return !this.#solving && !this.#outdated;
  }

  get chosenObject() {
    return this.chosen?.kind === "object" ? this.scene.objects[this.chosen.index] : undefined;
  }

  get chosenRelation() {
    return this.chosen?.kind === "relation" ? this.scene.relations[this.chosen.index] : undefined;
  }

  /** @param {number} index */
  colour(index) {
    return this.vocabulary?.colours[index] ?? "grey";
  }

  /** @param {string} id */
  indexOf(id) {
    return this.scene.objects.findIndex((object) => object.id === id);
  }

  /** When an object is visible, or a relation acts.
   * @type {(item: Chosen) => Span} */
  spanOf({ kind, index }) {
    if (kind === "object") return this.scene.objects[index].visible ?? [0, 1];
    return this.scene.relations[index].span ?? this.motion.spans[index] ?? [0, 1];
  }

  /** Takes in the node and its workflow as they are now.
   * @param {Surroundings} around */
  update(around) {
    if (JSON.stringify(around) === JSON.stringify(this.around)) return;
    // A plan that arrives in mid-drag waits, so that it counts as new to the edit being made.
    if (this.inGesture && around.text === this.around.text) return;
    const { t, frames } = this;
    this.peeking &&= Boolean(around.offer) && around.text === this.around.text;
    this.around = around;
    this.seek(t);
    this.#show();
    if (frames !== this.frames) this.#solve();
  }

  /** @param {number} t */
  seek(t) {
    this.frame = Math.round(clamp(t, 0, 1) * (this.frames - 1));
    this.onChange();
  }

  /** @param {Chosen | undefined} chosen */
  choose(chosen) {
    this.chosen = chosen;
    this.onChange();
  }

  /** @param {string | undefined} complaint */
  complain(complaint) {
    this.complaint = complaint;
    this.onChange();
  }

  /** Shows a gesture in progress. Each call starts again from the scene as it was before the gesture.
   * @param {(scene: Scene) => void} change */
  preview(change) {
    if (!this.editable || !this.vocabulary) return;
    const scene = structuredClone(this.#before ?? this.scene);
    change(scene);
    this.complain(brokenLimit(scene, this.vocabulary.limits));
    if (this.complaint || JSON.stringify(scene) === JSON.stringify(this.scene)) return;
    this.#before ??= this.scene;
    this.scene = scene;
    this.#dropLostChoice();
    this.#solve();
  }

  /** Writes the gesture's result to the node, without closing the undo step. */
  save() {
    if (!this.#before) return;
    this.#before = undefined;
    this.#endRest?.();
    const { feed, offer, picture, seen } = this.around;
    if (picture && this.pictureAspect) this.scene.aspect = this.pictureAspect;
    const blank = !feed && !this.scene.objects.length && !this.scene.prompt;
    this.#text = blank ? "" : JSON.stringify(this.scene);
    this.#write(this.#text, this.live === "edits" ? seen : offer?.digest);
  }

  /** Ends the gesture as one undo step. */
  commit() {
    this.save();
    this.host.endUndoStep();
  }

  cancel() {
    if (!this.#before) return;
    [this.scene, this.#before] = [this.#before, undefined];
    this.#dropLostChoice();
    this.#solve();
  }

  /** A whole gesture at once.
   * @param {(scene: Scene) => void} change
   * @returns {boolean} Whether the scene changed. */
  edit(change) {
    this.save();
    this.preview(change);
    const changed = this.inGesture;
    this.commit();
    return changed;
  }

  /** Replaces scene_json, if the text is empty or a valid scene.
   * @param {string} text
   * @returns {Promise<string | undefined>} What is wrong with it. */
  async replace(text) {
    if (!text.trim()) return void this.#settle("");
    const answer = await this.host.solve(text, 1).catch(() => ({ error: "ComfyUI's server is not answering." }));
    if ("error" in answer) return answer.error;
    this.#settle(JSON.stringify(answer.scene));
  }

  /** @param {boolean} peeking */
  peek(peeking) {
    this.peeking = peeking;
    this.#show();
  }

  keepEdits() {
    this.#settle(this.around.text);
  }

  /** Makes this text live, in the knowledge of what is on offer.
   * @param {string} text */
  #settle(text) {
    this.peeking = false;
    this.complaint = undefined;
    this.#write(text, this.around.offer?.digest);
    this.host.endUndoStep();
    this.#show();
  }

  /** @param {string} text @param {string | undefined} seen */
  #write(text, seen) {
    this.around = { ...this.around, text, seen };
    this.host.save(text, seen);
    this.onChange();
  }

  /** Puts the text on show that should be there. */
  #show() {
    const text = this.live === "edits" && !this.peeking ? this.around.text : (this.around.offer?.text ?? "");
    this.onChange();
    if (text === this.#text) return;
    this.cancel();
    this.generation++;
    this.#text = text;
    this.#read = false;
    this.complaint = undefined;
    this.#solve();
  }

  /** One request at a time, and then one for the newest scene: a drag never builds a queue. */
  async #solve() {
    this.#outdated = true;
    this.onChange();
    if (this.#solving) return;
    this.#solving = true;
    try {
      this.vocabulary ??= await this.host.vocabulary();
      while (this.#outdated) {
        const began = performance.now();
        await this.#solveOnce();
        await this.#rest(performance.now() - began);
      }
      this.offline = false;
    } catch {
      this.offline = this.#outdated = true;
      setTimeout(() => this.#solve(), RETRY_MS);
    }
    this.#solving = false;
    this.onChange();
  }

  /** In mid-gesture the server works a quarter of the time at most: on a small machine it competes with the page,
   * and it should be free when the gesture ends.
   * @param {number} ms */
  async #rest(ms) {
    if (!this.inGesture) return;
    await new Promise((resolve) => {
      this.#endRest = resolve;
      setTimeout(resolve, 3 * ms);
    });
  }

  async #solveOnce() {
    this.#outdated = false;
    const { generation } = this;
    const reading = !this.#read;
    const text = reading ? this.#text || JSON.stringify(emptyScene()) : JSON.stringify(this.scene);
    const answer = await this.host.solve(text, this.frames);
    if (generation !== this.generation) return;
    const error = "error" in answer ? answer.error : undefined;
    this.motion = "error" in answer ? NO_MOTION : new Motion(answer);
    if (reading) {
      this.scene = "error" in answer ? emptyScene() : answer.scene;
      this.damage = error;
      this.#read = true;
      this.#dropLostChoice();
    } else if (error) this.complaint = error;
    this.onChange();
  }

  #dropLostChoice() {
    const item = this.chosenObject ?? this.chosenRelation;
    if (!item) this.chosen = undefined;
    else if (this.chosen?.kind === "object" && !this.chosenObject?.keys[this.chosen.key ?? 0]) delete this.chosen.key;
  }
}
