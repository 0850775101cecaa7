// The timeline's rows: an object's visibility and keys, or a relation's span, with their conflicts.

import { icon, tool } from "./controls.js";
import { classes, h } from "./dom.js";
import { nameTag } from "./inspector.js";
import { dragKey, dragSpan, scrub } from "./timeline_gestures.js";

/** @typedef {import("./view.js").View} View */
/** @typedef {import("./dom.js").Child} Child */

const MOST_KEYS = 130;

/** The style that puts something at a time. @param {number} t */
export const at = (t) => `left:${t * 100}%`;

/** @param {View} view @param {number} index */
export function objectRow(view, index) {
  const { editor } = view;
  const { id, label, keys } = editor.scene.objects[index];
  /** @type {Chosen} */
  const item = { kind: "object", index };
  const picked = editor.chosen?.kind === "object" && editor.chosen.index === index ? editor.chosen.key : undefined;
  const every = Math.ceil(keys.length / MOST_KEYS);
  const diamonds = keys.flatMap(({ t, ease }, key) => {
    const look = classes({ "sw-picked": key === picked, "sw-eased": ease && ease !== "linear" });
    const onpointerdown = (/** @type {PointerEvent} */ event) => dragKey(view, event, index, key);
    return key % every ? [] : h("span.sw-diamond", { "data-key": key, class: look, style: at(t), onpointerdown });
  });
  const bar = h(
    "div.sw-span",
    { title: "While it is in the shot. Double-click to add a key.", style: extent(editor.spanOf(item)) },
    grips(view, item),
  );
  const marks = conflicts(view, (note) => note.object_id === id && note.relation === null);
  return row(view, item, editor.colour(index), nameTag(editor.colour(index), label), false, [
    bar,
    h("div", {}, diamonds),
    marks,
  ]);
}

/** @param {View} view @param {number} index */
export function relationRow(view, index) {
  const { editor, commands } = view;
  const { source, target, action, span } = editor.scene.relations[index];
  /** @type {Chosen} */
  const item = { kind: "relation", index };
  const label = (/** @type {string} */ id) => editor.scene.objects[editor.indexOf(id)].label;
  const solo = source === target;
  const words = h("span.sw-sentence", {}, `${label(source)} `, h("b", {}, action), !solo && ` ${label(target)}`);
  const onpointerdown = (/** @type {PointerEvent} */ event) => dragSpan(view, event, item, "whole");
  const look = { class: classes({ "sw-automatic": !span }), style: extent(editor.spanOf(item)), onpointerdown };
  const bar = h("div.sw-span.sw-action", look, grips(view, item), h("span.sw-words", {}, action));
  const tools = h(
    "span.sw-row-tools",
    {},
    !solo && tool("reverse", "Reverse this relation", () => commands.reverse(item)),
    tool("trash", "Delete this relation", () => commands.remove(item)),
  );
  const marks = conflicts(view, (note) => note.relation === index);
  return row(view, item, editor.colour(editor.indexOf(source)), words, editor.editable && tools, [bar, false, marks]);
}

/** @type {(view: View, item: Chosen, colour: string, name: Child, tools: Child, lane: Child[]) => Child} */
function row(view, item, colour, name, tools, lane) {
  const { editor, commands } = view;
  const chosen = editor.chosen?.kind === item.kind && editor.chosen.index === item.index;
  const onpointerdown = (/** @type {PointerEvent} */ event) => {
    editor.choose(item);
    scrub(view, event, () => commands.addKey());
  };
  const heading = h(
    "button.sw-heading",
    { onclick: () => editor.choose(item), ondblclick: () => commands.rename() },
    name,
  );
  return h(
    "div.sw-row",
    { "data-row": `${item.kind} ${item.index}`, class: classes({ "sw-chosen": chosen }), style: `--colour:${colour}` },
    h("div.sw-bar", {}, heading, tools),
    h("div.sw-track", { onpointerdown }, h("div.sw-lane", {}, lane)),
  );
}

/** @param {Span} span */
const extent = ([start, end]) => `${at(start)};width:${(end - start) * 100}%`;

/** @param {View} view @param {Chosen} item */
function grips(view, item) {
  return /** @type {const} */ (["start", "end"]).map((part) =>
    h("span.sw-grip", {
      "data-part": part,
      onpointerdown: (/** @type {PointerEvent} */ event) => dragSpan(view, event, item, part),
    }),
  );
}

/** @param {View} view @param {(note: Note) => boolean} belongs */
function conflicts(view, belongs) {
  const marks = view.editor.motion.notes.flatMap((note) =>
    belongs(note) ? h("span.sw-flag", { style: at(note.t) }, icon("warning")) : [],
  );
  return h("div", {}, marks);
}
