// What each drag on the timeline does.

import { movedSpan, retimeKey, setSpan } from "../model/edits.js";
import { drag } from "./drag.js";

/** @typedef {import("./view.js").View} View */

/** @param {View} view @param {PointerEvent} down @param {() => void} [onDoubleClick] */
export function scrub(view, down, onDoubleClick) {
  const seek = (/** @type {PointerEvent} */ event) => view.editor.seek(view.timeline.locate(event));
  seek(down);
  drag(view, down, { move: seek, doubleClick: onDoubleClick });
}

/** The playhead follows the key, so that the stage shows the box that is being retimed.
 * @param {View} view @param {PointerEvent} down @param {number} index @param {number} key */
export function dragKey(view, down, index, key) {
  const { editor, timeline } = view;
  const follow = () => editor.seek(editor.scene.objects[index].keys[key].t);
  editor.choose({ kind: "object", index, key });
  follow();
  const grabbed = timeline.locate(down) - editor.t;
  drag(view, down, {
    move(event) {
      editor.preview(({ objects }) => retimeKey(objects[index], key, timeline.locate(event) - grabbed, editor.frames));
      follow();
    },
  });
}

/** @param {View} view @param {PointerEvent} down @param {Chosen} item @param {"start" | "end" | "whole"} part */
export function dragSpan(view, down, item, part) {
  const { editor, timeline } = view;
  const [span, start] = [editor.spanOf(item), timeline.locate(down)];
  editor.choose(item);
  drag(view, down, {
    move: (event) =>
      editor.preview((scene) =>
        setSpan(scene, item, movedSpan(span, part, timeline.locate(event) - start, editor.frames)),
      ),
    click: () => editor.seek(start),
  });
}
