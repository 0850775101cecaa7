// The scene_json widget: a string, and an empty element for the editor to live in.

import { app } from "../../../scripts/app.js";

export const WIDGET_TYPE = "STAGEWRIGHT_EDITOR";
/** Saved with the node. It only decides whether a plan is announced as new, never what the node outputs. */
export const SEEN_PROPERTY = "stagewright_seen_plan";

const START_SIZE = { minWidth: 820, minHeight: 740 };
const LEAST_SIZE = { minWidth: 440, minHeight: 440 };

/** @type {(node: ComfyNode) => ComfyWidget | undefined} */
export const sceneWidget = (node) => node.widgets?.find(({ element }) => element?.classList.contains("sw-slot"));

/** @param {ComfyNode} node @param {string} name @param {() => void} onChange */
export function createWidget(node, name, onChange) {
  let text = "";
  const slot = document.createElement("div");
  slot.className = "sw-slot";
  slot.title = ""; // or the input's tooltip would hang over the whole editor
  slot.dataset.captureWheel = "true";
  slot.addEventListener("wheel", passWheel, { passive: false });
  slot.addEventListener("pointerdown", passMiddleButton, { capture: true });
  const widget = node.addDOMWidget(name, WIDGET_TYPE, slot, {
    getValue: () => text,
    setValue: (/** @type {unknown} */ value) => {
      text = typeof value === "string" ? value : value == null ? "" : JSON.stringify(value);
      onChange();
    },
    hideOnZoom: false,
    hideInPanel: true,
    socketless: true,
    margin: 6,
  });
  widget.computeLayoutSize = () => LEAST_SIZE;
  return { widget, ...START_SIZE };
}

/** The wheel works the graph, as it does over any node, except over a list that the artist is working in.
 * @param {WheelEvent} event */
function passWheel(event) {
  const list = /** @type {Element} */ (event.target).closest(".sw-scrolls");
  const focused = /** @type {Element} */ (event.currentTarget).contains(document.activeElement);
  event.stopPropagation();
  if (focused && list && list.scrollHeight > list.clientHeight && !event.ctrlKey) return;
  event.preventDefault();
  app.canvas.canvas.dispatchEvent(new WheelEvent("wheel", event));
}

/** The middle button pans the graph. The canvas takes the pointer from here on.
 * @param {PointerEvent} event */
function passMiddleButton(event) {
  if (event.button !== 1) return;
  event.preventDefault();
  event.stopPropagation();
  app.canvas.canvas.dispatchEvent(new PointerEvent("pointerdown", event));
}

/** The Vue renderer mounts a widget's element once. After an undo it still shows that of the discarded node.
 * @param {ComfyNode} node @param {HTMLElement} slot */
export function remount(node, slot) {
  if (slot.isConnected || node.graph !== app.canvas.graph) return;
  document.querySelector(`[data-node-id="${CSS.escape(String(node.id))}"] .sw-slot`)?.replaceWith(slot);
}
