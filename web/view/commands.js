// The things that an artist can ask for, whether by button, key or gesture. Most act on the chosen item.

import { centre, resized, shifted } from "../model/boxes.js";
import * as edits from "../model/edits.js";

/** @type {Box} */
const NEW_BOX = [0.4, 0.35, 0.6, 0.65];

export class Commands {
  /** @param {import("./view.js").View} view */
  constructor(view) {
    this.view = view;
    this.editor = view.editor;
  }

  /** @param {(scene: Scene, chosen: Chosen) => void} change @param {Chosen["kind"]} [kind] */
  #editChosen(change, kind) {
    const { chosen } = this.editor;
    return Boolean(
      chosen && chosen.kind === (kind ?? chosen.kind) && this.editor.edit((scene) => change(scene, chosen)),
    );
  }

  /** Where to ask about an object, in the stage's pixels.
   * @param {SceneObject} object @returns {Point} */
  #beside(object) {
    const box = this.view.stage.viewport.box(this.editor.motion.pose(object, this.editor.t).box);
    return [centre(box)[0], box[3] + 8];
  }

  addObject() {
    const { editor } = this;
    const index = editor.scene.objects.length;
    const aside = (index % 5) * 0.04;
    if (!editor.edit((scene) => edits.addObject(scene, editor.t, shifted(NEW_BOX, [aside, aside])))) return;
    editor.choose({ kind: "object", index });
    this.rename();
  }

  /** Asks for the chosen object's name, or the chosen relation's verb. */
  rename() {
    const { editor } = this;
    const { chosen, chosenObject: object, chosenRelation: relation } = editor;
    if (!chosen || !editor.editable) return;
    if (relation) {
      const [source, target] = [editor.indexOf(relation.source), editor.indexOf(relation.target)];
      this.#askVerb(source, target, relation.action, (scene, changed) =>
        Object.assign(scene.relations[chosen.index], changed),
      );
    } else if (object) {
      this.view.question.ask({
        label: "Name",
        placeholder: "What is it? Such as: brown dog",
        text: object.label === edits.UNNAMED ? "" : object.label,
        at: this.#beside(object),
        answer: (label) => editor.edit((scene) => edits.rename(scene, chosen.index, label)),
      });
    }
  }

  /** Asks what the chosen object does to another, or on its own.
   * @param {number} [target] */
  relate(target) {
    const { editor } = this;
    if (editor.chosen?.kind !== "object" || !editor.editable) return;
    const { index } = editor.chosen;
    this.#askVerb(index, target ?? index, "", (scene, relation) => {
      editor.choose({ kind: "relation", index: scene.relations.push(relation) - 1 });
    });
  }

  /** @param {number} source @param {number} target @param {string} text
   * @param {(scene: Scene, relation: Relation) => void} store */
  #askVerb(source, target, text, store) {
    const { editor } = this;
    const { objects } = editor.scene;
    this.view.question.ask({
      label: "Verb",
      placeholder: "Pick a verb, or type any",
      text,
      at: this.#beside(objects[target]),
      subject: objects[source].label,
      targets: { names: objects.map(({ label }, index) => (index === source ? "on its own" : label)), picked: target },
      suggest: (picked) => editor.vocabulary?.[picked === source ? "solo" : "paired"] ?? [],
      answer: (action, picked) =>
        editor.edit((scene) =>
          store(scene, { source: scene.objects[source].id, target: scene.objects[picked].id, action }),
        ),
    });
  }

  /** @param {Chosen | undefined} chosen */
  remove(chosen = this.editor.chosen) {
    const { editor } = this;
    const count = editor.scene.objects.length;
    if (!chosen || !editor.edit((scene) => edits.remove(scene, chosen))) return;
    const objectRemains = chosen.kind === "object" && editor.scene.objects.length === count;
    editor.choose(objectRemains ? { kind: "object", index: chosen.index } : undefined);
  }

  /** @param {Chosen | undefined} chosen */
  reverse(chosen = this.editor.chosen) {
    if (chosen?.kind === "relation") this.editor.edit(({ relations }) => edits.reverse(relations[chosen.index]));
  }

  /** @param {"front" | "back"} side */
  restack(side) {
    this.#editChosen((scene, { index }) => edits.restack(scene, index, side), "object");
  }

  /** Pins the chosen object where it is at the playhead. */
  addKey() {
    const { motion, t, frames } = this.editor;
    this.#editChosen(({ objects }, { index }) => {
      edits.setKey(objects[index], t, frames, motion.pose(objects[index], t).box);
    }, "object");
  }

  /** Previews only: holding an arrow key is one gesture, which ends when the key comes up.
   * @param {Point} by @param {boolean} resize */
  nudge(by, resize) {
    const { editor } = this;
    const { chosen, chosenObject: object, t, frames } = editor;
    if (!chosen || !object) return;
    const { box } = editor.motion.pose(object, t);
    editor.preview(({ objects }) =>
      edits.setKey(objects[chosen.index], t, frames, resize ? resized(box, "se", by) : shifted(box, by)),
    );
  }

  /** Moves the start or end of the chosen object's visibility, or of the chosen relation, to the playhead.
   * @param {"start" | "end"} part */
  trim(part) {
    const { editor } = this;
    this.#editChosen((scene, chosen) => {
      const span = editor.spanOf(chosen);
      edits.setSpan(
        scene,
        chosen,
        edits.movedSpan(span, part, editor.t - span[part === "start" ? 0 : 1], editor.frames),
      );
    });
  }

  /** Chooses the next or the previous row of the timeline.
   * @param {1 | -1} step */
  chooseNext(step) {
    const { chosen, scene } = this.editor;
    const [objects, rows] = [scene.objects.length, scene.objects.length + scene.relations.length];
    if (!rows) return;
    const now = chosen ? chosen.index + (chosen.kind === "relation" ? objects : 0) : Math.min(-step, 0);
    const row = (now + step + rows) % rows;
    this.editor.choose(row < objects ? { kind: "object", index: row } : { kind: "relation", index: row - objects });
  }

  /** Goes to the time and the item of a conflict.
   * @param {number} index */
  visitNote(index) {
    const { editor } = this;
    const { t, relation, object_id } = editor.motion.notes[index];
    this.view.note = index;
    editor.seek(t);
    editor.choose(
      relation === null ? { kind: "object", index: editor.indexOf(object_id) } : { kind: "relation", index: relation },
    );
  }

  /** The last run's detections whose boxes the scene does not have yet. */
  newDetections() {
    const { around, scene } = this.editor;
    if (!around.detections || (around.feed === "detections" && this.editor.live !== "edits")) return [];
    const known = new Set(scene.objects.map(({ keys }) => String(keys[0].box)));
    return /** @type {Scene} */ (JSON.parse(around.detections.text)).objects.filter(
      ({ keys }) => !known.has(String(keys[0].box)),
    );
  }

  addDetections() {
    const objects = this.newDetections();
    this.editor.edit((scene) => edits.adoptObjects(scene, objects));
  }

  async runInputs() {
    const { editor } = this;
    editor.running = true;
    editor.complain(undefined);
    const fault = await editor.host.runInputs().catch(String);
    editor.running = false;
    editor.complain(fault ? `The inputs could not run. ${fault.replace(/^Error: /, "")}` : undefined);
  }

  /** @param {string} text */
  async paste(text) {
    const fault = await this.editor.replace(text);
    if (fault) this.editor.complain(`Nothing was pasted. ${fault}`);
  }
}
