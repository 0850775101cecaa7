// What the stage draws for the graph: relations, the arrow that is being dragged out, and conflicts.

import { centre, clamp, exitPoint, offset, shifted, size } from "../model/boxes.js";
import { ICONS } from "./controls.js";
import { classes, h } from "./dom.js";
import { pill, PILL_HEIGHT } from "./pill.js";
import { arrowhead } from "./stage_objects.js";
import { rect } from "./viewport.js";

/** @typedef {import("./view.js").View} View */

/** Past this count, only the chosen item's relations carry their words. */
const FEW_RELATIONS = 12;

/** @param {View} view */
export function arrowLayer(view) {
  const { editor, stage } = view;
  const { relations } = editor.scene;
  const actors = new Map(stage.actors.map((actor) => [actor.object.id, actor]));
  /** How many arrows each pair of objects has so far. @type {Map<string, number>} */
  const counts = new Map();
  /** @type {import("./dom.js").Child[][]} */
  const [lines, pills] = [[], []];
  relations.forEach((relation, index) => {
    const [source, target] = [actors.get(relation.source), actors.get(relation.target)];
    if (!source || !target) return;
    const chosen = relation === editor.chosenRelation;
    const worded = chosen || source.chosen || target.chosen || relations.length <= FEW_RELATIONS;
    const pair = `${source.index} ${target.index}`;
    const earlier = counts.get(pair) ?? 0;
    counts.set(pair, earlier + Number(worded));
    const [start, end] = editor.spanOf({ kind: "relation", index });
    const acting = start <= editor.t && editor.t <= end;
    const props = {
      "data-relation": index,
      color: source.colour,
      class: classes({ "sw-chosen": chosen, "sw-acting": acting, "sw-faint": !worded }),
      onpointerdown(/** @type {PointerEvent} */ event) {
        if (event.shiftKey) return;
        event.stopPropagation();
        editor.choose({ kind: "relation", index });
      },
      ondblclick: () => view.commands.rename(),
    };
    const { stageSize } = stage.viewport;
    const { line, middle } = source === target ? {} : arc(source.px, target.px, earlier, worded);
    const above = source.px[1] - (earlier + 2) * (PILL_HEIGHT + 2);
    const words = () =>
      middle
        ? pill(relation.action, middle, stageSize, { centred: true })
        : pill(relation.action, [source.px[0] - 1, above], stageSize, { icon: "loop" });
    lines.push(line && h("g.sw-relation", props, line));
    pills.push(worded && h("g.sw-relation", props, words()));
  });
  return h("g", {}, lines, pills);
}

/** An arrow bows to its own right, so that opposite ones part. It bows further the nearer its boxes are, to clear them.
 * @param {Box} from @param {Box} to @param {number} earlier @param {boolean} edged */
function arc(from, to, earlier, edged) {
  const [a, b] = [centre(from), centre(to)];
  const [dx, dy] = offset(a, b);
  const distance = Math.hypot(dx, dy);
  const [nx, ny] = distance ? [-dy / distance, dx / distance] : [0, 1];
  /** @type {(box: Box, x: number, y: number) => number} */
  const radius = (box, x, y) => (Math.abs(x) * size(box)[0] + Math.abs(y) * size(box)[1]) / 2;
  const gap = distance - radius(from, ny, nx) - radius(to, ny, nx);
  const clearance = Math.max(radius(from, nx, ny), radius(to, nx, ny)) + 30;
  const bow = 24 + distance * 0.12 + clearance * clamp(1 - gap / 160, 0, 1) + earlier * 56;
  /** @type {Point} */
  const control = [(a[0] + b[0]) / 2 + nx * bow, (a[1] + b[1]) / 2 + ny * bow];
  const [tail, tip] = [exitPoint(from, control), exitPoint(to, control)];
  const d = `M${tail}Q${control} ${tip}`;
  const middle = (/** @type {number} */ axis) => (tail[axis] + 2 * control[axis] + tip[axis]) / 4;
  const line = [edged && h("path.sw-edging", { d }), h("path.sw-line", { d }), arrowhead(control, tip)];
  return { line, middle: /** @type {Point} */ ([middle(0), middle(1)]) };
}

/** The arrow under the pointer, with a word on what letting go will do.
 * @param {View} view */
export function sketchLayer({ stage: { sketch, actors, viewport } }) {
  const source = sketch && actors[sketch.source];
  if (!source) return false;
  const tip = viewport.point(sketch.to);
  const tail = exitPoint(source.px, tip);
  const target = actors[sketch.target ?? -1];
  const words = !target ? "goes here" : target === source ? "acts on its own" : `acts on ${target.object.label}`;
  return h(
    "g.sw-sketch",
    { color: source.colour },
    !target && h("rect.sw-ghost", rect(shifted(source.px, offset(centre(source.px), tip)))),
    h("path.sw-edging", { d: `M${tail}L${tip}` }),
    h("path.sw-line", { d: `M${tail}L${tip}` }),
    arrowhead(centre(source.px), tip),
    pill(words, [tip[0] + 14, tip[1] + 14], viewport.stageSize, {}),
  );
}

/** A mark for each conflict, where its object is when it occurs.
 * @param {View} view */
export function conflictLayer(view) {
  const { editor, stage } = view;
  const objects = new Map(editor.scene.objects.map((object) => [object.id, object]));
  const marks = editor.motion.notes.map((note, index) => {
    const object = objects.get(note.object_id);
    if (!object) return false;
    const [, , right, bottom] = stage.viewport.box(editor.motion.pose(object, note.t).box);
    const onpointerdown = (/** @type {PointerEvent} */ event) => {
      event.stopPropagation();
      view.commands.visitNote(index);
    };
    return h(
      "g.sw-conflict",
      { transform: `translate(${right + 4} ${bottom - 12})`, onpointerdown },
      h("title", {}, note.message),
      h("path", { d: ICONS.warning }),
    );
  });
  return h("g", {}, marks);
}
