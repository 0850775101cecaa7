// Icons and buttons.

import { h } from "./dom.js";

/** Strokes on a 16 x 16 grid. */
export const ICONS = {
  add: "M8 3v10M3 8h10",
  arrow: "M3 8h10M9 4l4 4-4 4",
  back: "M3 13.5h10M8 2.5v8M5 7.5l3 3 3-3",
  close: "M4 4l8 8M12 4l-8 8",
  code: "M5.5 4l-4 4 4 4M10.5 4l4 4-4 4",
  expand: "M9.5 2.5h4v4M13.5 2.5L9 7M6.5 13.5h-4v-4M2.5 13.5L7 9",
  film: "M2 3h12v10H2zM5 3v10M11 3v10M2 8h3M11 8h3",
  front: "M3 2.5h10M8 13.5v-8M5 8.5l3-3 3 3",
  help: "M5.5 5.8a2.5 2.5 0 1 1 3.8 2.1C8.5 8.4 8 8.8 8 10M8 13v.1",
  key: "M8 2.5L13.5 8 8 13.5 2.5 8z",
  level: "M3 6h10M3 10h10",
  loop: "M12.6 6A5 5 0 1 0 13 9M13.2 2.5v3.7H9.5",
  pause: "M5.5 3v10M10.5 3v10",
  play: "M4.5 2.8v10.4L13 8z",
  redo: "M10 3l3.5 3.5L10 10M13.5 6.5h-7a3.5 3.5 0 0 0 0 7H8",
  reverse: "M2.5 5h11M11 2.5L13.5 5 11 7.5M13.5 11h-11M5 8.5L2.5 11 5 13.5",
  trash: "M2.5 4.5h11M6 4.5v-2h4v2M4 4.5l.7 9h6.6l.7-9",
  undo: "M6 3L2.5 6.5 6 10M2.5 6.5h7a3.5 3.5 0 0 1 0 7H8",
  warning: "M8 2l6.5 11.5h-13zM8 6.5v3M8 11.5v.1",
};

/** @param {keyof typeof ICONS} name */
export const icon = (name) =>
  h("svg.sw-icon", { viewBox: "0 0 16 16", "aria-hidden": "true" }, h("path", { d: ICONS[name] }));

/**
 * @param {string} label Its text, and its name for screen readers.
 * @param {() => unknown} onclick
 * @param {{ icon?: keyof typeof ICONS, title?: string, class?: string, disabled?: boolean, pressed?: boolean }} options
 */
export function button(label, onclick, { icon: picture, pressed, ...props } = {}) {
  const named = { "aria-label": label, "aria-pressed": pressed === undefined ? undefined : String(pressed) };
  return h("button.sw-button", { ...named, onclick, ...props }, picture && icon(picture), h("span", {}, label));
}

/** A button that shows only its icon.
 * @param {keyof typeof ICONS} picture @param {string} label @param {() => unknown} onclick
 * @param {Parameters<typeof button>[2]} [options] */
export const tool = (picture, label, onclick, options) =>
  button(label, onclick, { icon: picture, title: label, class: "sw-tool", ...options });
