// The timeline: play controls, the ruler, the playhead, and a scrolling list of rows.

import { button, tool } from "./controls.js";
import { create, draw, h } from "./dom.js";
import { scrub } from "./timeline_gestures.js";
import { at, objectRow, relationRow } from "./timeline_rows.js";

const ROW_PX = 24; // as --row in timeline.css
/** Only the rows near the scroll position exist, so a scene of any size draws in the same time. */
const ROWS_DRAWN = 18;
const MOST_TICKS = 11;

export class Timeline {
  element = create(h("div.sw-timeline.sw-panel"));
  #scrollTop = 0;
  #revealed = -1;

  /** @param {import("./view.js").View} view */
  constructor(view) {
    this.view = view;
  }

  /** The time under a pointer. It may lie outside the clip.
   * @param {MouseEvent} event */
  locate({ clientX }) {
    const { left, width } = /** @type {Element} */ (this.element.querySelector(".sw-lane")).getBoundingClientRect();
    return (clientX - left) / width;
  }

  render() {
    const { view } = this;
    const { objects, relations } = view.editor.scene;
    const count = objects.length + relations.length;
    const first = Math.max(Math.min(Math.floor(this.#scrollTop / ROW_PX) - 2, count - ROWS_DRAWN), 0);
    const rows = Array.from({ length: Math.min(ROWS_DRAWN, count) }, (_, place) => {
      const row = first + place;
      return row < objects.length ? objectRow(view, row) : relationRow(view, row - objects.length);
    });
    const onscroll = (/** @type {{ target: Element }} */ { target }) => {
      this.#scrollTop = target.scrollTop;
      view.redraw();
    };
    const list = h("div", { style: `height:${count * ROW_PX}px;padding-top:${first * ROW_PX}px` }, rows);
    draw(this.element, [
      this.#ruler(),
      h(
        "div.sw-rows.sw-scrolls",
        { onscroll, tabindex: -1 },
        list,
        !count && h("p.sw-hint", {}, "Each object and relation gets a row here."),
      ),
      h(
        "div.sw-playhead-lane",
        {},
        h("div.sw-playhead", { style: at(view.editor.t) }, h("b", {}, String(view.editor.frame))),
      ),
    ]);
    this.#revealChosen();
  }

  #revealChosen() {
    const { chosen, scene } = this.view.editor;
    const row = chosen ? chosen.index + (chosen.kind === "relation" ? scene.objects.length : 0) : -1;
    if (row === this.#revealed) return;
    this.#revealed = row;
    const rows = /** @type {Element} */ (this.element.querySelector(".sw-rows"));
    if (row >= 0)
      rows.scrollTop = Math.max(Math.min(rows.scrollTop, row * ROW_PX), (row + 1) * ROW_PX - rows.clientHeight);
  }

  #ruler() {
    const { view } = this;
    const { editor, playback, stage } = view;
    const { frames, fps, origin } = editor.around.clip;
    const step =
      [1, 2, 5, 10, 20, 50, 100, 200, 500].find((step) => frames / step <= MOST_TICKS) ?? Math.ceil(frames / 10);
    const ticks = Array.from({ length: Math.ceil(frames / step) }, (_, index) =>
      h("span.sw-tick", { style: at((index * step) / (frames - 1)) }, String(index * step)),
    );
    const title = origin
      ? `As set in "${origin}"`
      : "Assumed, until this node leads to a video. A scene fits any length.";
    const slider = {
      role: "slider",
      "aria-label": "Playhead",
      "aria-valuenow": editor.frame,
      "aria-valuemax": frames - 1,
    };
    const toggleResult = () => {
      stage.result.wanted = !stage.result.wanted;
      view.redraw();
    };
    return h(
      "div.sw-row.sw-ruler",
      {},
      h(
        "div.sw-bar",
        {},
        tool(playback.playing ? "pause" : "play", playback.playing ? "Pause" : "Play", () => playback.toggle(), {
          class: "sw-tool sw-primary",
        }),
        h("span.sw-hint.sw-clip", { title }, `${frames} frames · ${Number(fps.toFixed(2))} fps`),
        editor.around.result &&
          button("Result", toggleResult, {
            icon: "film",
            class: "sw-tool",
            pressed: stage.result.wanted,
            title: "Show the last run's video under the boxes",
          }),
      ),
      h(
        "div.sw-track",
        { ...slider, onpointerdown: (/** @type {PointerEvent} */ event) => scrub(view, event) },
        h("div.sw-lane", {}, ticks),
      ),
    );
  }
}
