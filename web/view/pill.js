// A short text on a rounded patch, for the stage. SVG does not size a patch to its text, so the text is measured.

import { clamp } from "../model/boxes.js";
import { ICONS } from "./controls.js";
import { h } from "./dom.js";

export const PILL_HEIGHT = 18;
const FONT = "600 11px Inter, system-ui, sans-serif"; // as .sw-pill in stage.css
const LONGEST = 28;
const PADDING = 6;
const ICON_WIDTH = 13;

/** @type {Map<string, number>} */
const widths = new Map();

/** @param {string} text */
const shortened = (text) => (text.length > LONGEST ? `${text.slice(0, LONGEST - 1).toWellFormed()}…` : text);

/** @param {string} text */
export function pillWidth(text) {
  if (!widths.has(text)) {
    const context = /** @type {OffscreenCanvasRenderingContext2D} */ (new OffscreenCanvas(1, 1).getContext("2d"));
    context.font = FONT;
    widths.set(text, context.measureText(shortened(text)).width + 2 * PADDING);
  }
  return widths.get(text) ?? 0;
}

/**
 * @param {string} text
 * @param {Point | Box} at Its upper left corner, or its middle if `centred`. It is kept on the stage.
 * @param {Point} stageSize
 * @param {{ centred?: boolean, icon?: keyof typeof ICONS, [attribute: string]: unknown }} options
 */
export function pill(text, [x, y], stageSize, { centred, icon, ...props }) {
  const indent = icon ? ICON_WIDTH : 0;
  const width = indent + pillWidth(text);
  const left = clamp(centred ? x - width / 2 : x, 0, stageSize[0] - width);
  const top = clamp(centred ? y - PILL_HEIGHT / 2 : y, 0, stageSize[1] - PILL_HEIGHT);
  return h(
    "g.sw-pill",
    { transform: `translate(${Math.round(left)} ${Math.round(top)})`, ...props },
    h("rect", { width, height: PILL_HEIGHT }),
    icon && h("path", { d: ICONS[icon], transform: "translate(5 3.5) scale(.7)" }),
    h("text", { x: indent + PADDING, y: 13 }, shortened(text)),
  );
}
