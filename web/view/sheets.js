// The two sheets that cover the editor: the scene as JSON, and help.

import { button } from "./controls.js";
import { h } from "./dom.js";

/** @typedef {import("./view.js").View} View */

const HELP = {
  "With the pointer": [
    ["Drag on the stage", "draws an object; with Shift, over another"],
    ["Drag a box or its edge", "sets a key at the playhead"],
    ["Alt + drag a box", "moves its whole path"],
    ["Drag a path or a ◆", "bends the path"],
    ["Drag ➜ to an object", "makes a relation; to its own box, a solo action"],
    ["Drag ➜ anywhere else", "says where it ends up"],
    ["Drag a bar or its ends", "says when it shows, or acts"],
    ["Double-click", "renames; on a row, adds a key"],
  ],
  "With the keyboard": [
    ["Space  ,  .  Home  End", "play, and step through frames"],
    ["PgUp  PgDn", "choose a row"],
    ["N  A  K", "new object, action, key"],
    ["Arrows", "move; Shift: further; Alt: resize"],
    ["I  O", "start, end at the playhead"],
    ["]  [  R", "to front, to back, reverse"],
    ["F2  Delete  F", "rename, delete, large editor"],
    ["Ctrl+C  Ctrl+V", "copy, paste the scene"],
  ],
};

export function helpSheet() {
  const columns = Object.entries(HELP).map(([heading, lines]) =>
    h("section", {}, h("h3", {}, heading), h("dl", {}, lines.flatMap(([how, what]) => [h("dt", {}, how), h("dd", {}, what)]))),
  );
  return h("article.sw-sheet.sw-help.sw-scrolls", { "aria-label": "How to use the editor" }, columns);
}

/** It opens by itself on a damaged or newer scene, whose text stays as it is until the artist applies another. */
export class JsonSheet {
  /** What was typed and not yet applied. It is kept while the sheet is closed. @type {string | undefined} */
  #draft;
  /** @type {string | undefined} */
  #fault;

  /** @param {View} view */
  constructor(view) {
    this.view = view;
  }

  shape() {
    const { editor, root } = this.view;
    const text = this.#draft ?? (editor.damage ? editor.text : editor.text && readable(editor.scene));
    const fault = this.#fault ?? (editor.damage && `${editor.damage} The text below is untouched.`);
    const oninput = (/** @type {{ target: HTMLTextAreaElement }} */ { target }) => this.#set(target.value, this.#fault);
    const copy = () => {
      /** @type {HTMLTextAreaElement} */ (root.querySelector(".sw-sheet textarea")).select();
      document.execCommand("copy"); // navigator.clipboard is missing when ComfyUI is reached over plain http
    };
    const placeholder = "Paste a scene here.";
    return h(
      "div.sw-sheet",
      {},
      fault && h("div.sw-notice", { role: "alert", "data-kind": "fault" }, h("p", {}, fault)),
      h("textarea.sw-scrolls", { "aria-label": "The scene as JSON", placeholder, spellcheck: "false", value: text, oninput }),
      h(
        "div.sw-bar",
        {},
        button("Copy", copy),
        h("span.sw-hint.sw-gap", {}, "To start again, empty the text and apply it."),
        button("Revert", () => this.#set(undefined, undefined), { disabled: this.#draft === undefined }),
        button("Apply", () => this.#apply(text), { class: "sw-primary", disabled: this.#draft === undefined }),
      ),
    );
  }

  /** @param {string | undefined} draft @param {string | undefined} fault */
  #set(draft, fault) {
    [this.#draft, this.#fault] = [draft, fault];
    this.view.redraw();
  }

  /** @param {string} text */
  async #apply(text) {
    const fault = await this.view.editor.replace(text);
    this.#set(fault && text, fault);
    if (!fault) this.view.toggleSheet(undefined);
  }
}

/** One object or relation a line. @param {Scene} scene */
function readable(scene) {
  const field = (/** @type {unknown} */ value) =>
    Array.isArray(value) && value.length
      ? `[\n${value.map((item) => `    ${JSON.stringify(item)}`).join(",\n")}\n  ]`
      : JSON.stringify(value);
  return `{\n${Object.entries(scene).map(([name, value]) => `  "${name}": ${field(value)}`).join(",\n")}\n}`;
}
