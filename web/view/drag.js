// One press of a mouse button, pen or finger, from down to up.

const SLACK_PX = 3;

/**
 * Whatever `move` previews becomes one undo step. Escape, or a scene arriving from elsewhere, abandons it.
 * @param {import("./view.js").View} view
 * @param {PointerEvent} down
 * @param {object} handlers
 * @param {(event: PointerEvent) => void} handlers.move
 * @param {(event: PointerEvent) => void} [handlers.drop] After a drag.
 * @param {() => void} [handlers.click] After a press that did not move.
 * @param {() => void} [handlers.doubleClick] After a second such press.
 * @param {() => void} [handlers.end] After every press, abandoned ones included.
 */
export function drag(view, down, { move, drop, click, doubleClick, end }) {
  if (down.button !== 0 || view.abandonDrag) return;
  down.stopPropagation();
  const { editor } = view;
  const { generation } = editor;
  const listening = new AbortController();
  let moved = false;

  const finish = () => {
    listening.abort();
    view.abandonDrag = undefined;
    editor.cancel();
    end?.();
    view.redraw();
  };
  /** @type {(type: "pointermove" | "pointerup" | "pointercancel", handle: (event: PointerEvent) => void) => void} */
  const listen = (type, handle) => {
    const own = (/** @type {PointerEvent} */ event) => {
      if (event.pointerId === down.pointerId) (editor.generation === generation ? handle : finish)(event);
    };
    window.addEventListener(type, own, { capture: true, signal: listening.signal });
  };

  view.abandonDrag = finish;
  // The pressed element may be redrawn, so the pointer is held by its panel.
  const panel = /** @type {HTMLElement} */ (/** @type {Element} */ (down.target).closest(".sw-panel"));
  panel.setPointerCapture(down.pointerId);
  panel.ondblclick = ({ target }) => {
    if (target === panel && !moved) doubleClick?.();
  };
  listen("pointermove", (event) => {
    moved ||= Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY) > SLACK_PX;
    if (moved) move(event);
    view.redraw();
  });
  listen("pointerup", (event) => {
    if (moved) drop?.(event);
    else click?.();
    editor.commit();
    finish();
  });
  listen("pointercancel", finish);
}
