// The row under the stage: what can be done to the chosen object, key or relation.

import { keyAt } from "../model/edits.js";
import { button, icon, tool } from "./controls.js";
import { h } from "./dom.js";

/** @typedef {import("./view.js").View} View */

/** @type {Record<Ease, string>} */
const EASES = {
  linear: "no easing",
  in: "ease in",
  out: "ease out",
  in_out: "ease in and out",
  hold: "hold, then jump",
};

/** @param {View} view */
export function inspector(view) {
  const { editor, commands } = view;
  const { chosen, chosenObject, chosenRelation } = editor;
  const detections = editor.editable ? commands.newDetections().length : 0;
  if (chosen && chosenObject && editor.editable) return objectControls(view, chosen, chosenObject);
  if (chosen && chosenRelation && editor.editable) return relationControls(view, chosen.index, chosenRelation);
  const hint = editor.scene.objects.length
    ? "Drag an object's arrow to another object, onto itself, or to where it goes."
    : "Boxes in the margin are off screen.";
  return [
    button("Object", () => commands.addObject(), {
      icon: "add",
      title: "Add an object (N)",
      disabled: !editor.editable,
    }),
    detections > 0 &&
      button(`${detections} detected`, () => commands.addDetections(), {
        icon: "add",
        title: "Add the detected objects",
      }),
    h("span.sw-hint", {}, editor.editable && hint),
  ];
}

/** @type {(colour: string, label: string) => import("./dom.js").Shape} */
export const nameTag = (colour, label) => h("span.sw-name", { style: `--colour:${colour}` }, label);

/** @param {View} view @param {Chosen & { key?: number }} chosen @param {SceneObject} object */
function objectControls({ editor, commands, stage }, chosen, object) {
  const { index } = chosen;
  const here = keyAt(object, editor.t, editor.frames);
  const key = chosen.key ?? (here < 0 ? undefined : here);
  const nearer = stage.actors.filter(({ layer }) => layer > stage.actors[index].layer).length;
  const rename = { "aria-label": "Rename", title: "Rename (F2)", onclick: () => commands.rename() };
  return [
    h("button.sw-button.sw-shrinks", rename, nameTag(editor.colour(index), object.label)),
    button("Action", () => commands.relate(), { icon: "arrow", title: "Say what it does (A)" }),
    tool("front", "Bring to front", () => commands.restack("front")),
    tool("back", "Send to back", () => commands.restack("back")),
    h(
      "span.sw-hint",
      { title: "Its place from the front, in this frame" },
      `layer ${nearer + 1} of ${stage.actors.length}`,
    ),
    Boolean(object.depth) &&
      tool("level", "Back to the usual depth", () => editor.edit(({ objects }) => delete objects[index].depth)),
    h("span.sw-divider"),
    key === undefined
      ? button("Key", () => commands.addKey(), { icon: "key", title: "Pin it here at this frame (K)" })
      : h("span.sw-bar.sw-hint", {}, icon("key"), `frame ${Math.round(object.keys[key].t * (editor.frames - 1))}`),
    easeMenu(editor, index, key),
    key !== undefined &&
      object.keys.length > 1 &&
      tool("close", "Delete the key", () => commands.remove({ kind: "object", index, key })),
    h("span.sw-gap"),
    tool("trash", "Delete the object", () => commands.remove({ kind: "object", index })),
  ];
}

/** Eases the move that leaves the key; for the last key, or between keys, the move that the playhead is in or after.
 * @param {View["editor"]} editor @param {number} index @param {number | undefined} key */
function easeMenu(editor, index, key) {
  const { keys } = editor.scene.objects[index];
  if (keys.length < 2) return false;
  const from = Math.min(
    key ??
      Math.max(
        keys.findLastIndex(({ t }) => t <= editor.t),
        0,
      ),
    keys.length - 2,
  );
  const [start, end] = [keys[from], keys[from + 1]].map(({ t }) => Math.round(t * (editor.frames - 1)));
  const onchange = (/** @type {{ target: { value: Ease } }} */ { target }) =>
    editor.edit(({ objects }) => (objects[index].keys[from].ease = target.value));
  const options = Object.entries(EASES).map(([value, words]) => h("option", { value }, words));
  const title = `How it moves from frame ${start} to frame ${end}`;
  return h("select", { "aria-label": "Easing", title, value: keys[from].ease ?? "linear", onchange }, options);
}

/** @param {View} view @param {number} index @param {Relation} relation */
function relationControls({ editor, commands }, index, { source, target, action, span }) {
  const tag = (/** @type {string} */ id) =>
    nameTag(editor.colour(editor.indexOf(id)), editor.scene.objects[editor.indexOf(id)].label);
  const automatic = () => editor.edit(({ relations }) => delete relations[index].span);
  return [
    tag(source),
    h(
      "button.sw-button.sw-shrinks",
      { "aria-label": "Change the verb", title: "Change the verb (F2)", onclick: () => commands.rename() },
      h("span", {}, action),
    ),
    source !== target && tag(target),
    source !== target &&
      button("Reverse", () => commands.reverse(), { icon: "reverse", title: "Swap who acts on whom (R)" }),
    h("span.sw-divider"),
    span ? button("Time it for me", automatic) : h("span.sw-hint", {}, "Timed for you. Drag its bar to choose."),
    h("span.sw-gap"),
    tool("trash", "Delete the relation", () => commands.remove()),
  ];
}
