// The two sheets that cover the editor: the scene as JSON, and help.

import { button } from "./controls.js";
import { h } from "./dom.js";

/** @typedef {import("./view.js").View} View */

const HELP = {
  "With the pointer": [
    ["Drag on the stage", "draw an object"],
    ["Drag a box or its edge", "set a key at the playhead"],
    ["Drag a path or a ◆", "bend the path"],
    ["Drag ➜ to an object", "make a relation"],
    ["Drag ➜ to its own box", "make a solo action"],
    ["Drag ➜ anywhere else", "say where it ends up"],
    ["Drag a bar or its ends", "say when it shows, or acts"],
    ["Double-click", "rename; on a row, add a key"],
    ["Shift + drag", "ignore the objects underneath"],
    ["Shift + drag a corner", "keep the box's shape"],
    ["Alt + drag a box", "move its whole path"],
  ],
  "With the keyboard": [
    ["Space", "play, pause"],
    [",  .", "previous, next frame"],
    ["Home  End", "first, last frame"],
    ["PgUp  PgDn", "choose a row"],
    ["Arrows", "move; Shift: further; Alt: resize"],
    ["N", "new object"],
    ["A", "new action"],
    ["K", "new key"],
    ["I  O", "start, end at the playhead"],
    ["]  [", "to the front, to the back"],
    ["R", "reverse"],
    ["F2", "rename"],
    ["Delete", "delete"],
    ["F", "large editor"],
    ["Ctrl+C  Ctrl+V", "copy, paste the scene"],
  ],
};

export function helpSheet() {
  const columns = Object.entries(HELP).map(([heading, lines]) =>
    h(
      "section",
      {},
      h("h3", {}, heading),
      h(
        "dl",
        {},
        lines.flatMap(([how, what]) => [h("dt", {}, how), h("dd", {}, what)]),
      ),
    ),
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
      h("textarea.sw-scrolls", {
        "aria-label": "The scene as JSON",
        placeholder,
        spellcheck: "false",
        value: text,
        oninput,
      }),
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
  return `{\n${Object.entries(scene)
    .map(([name, value]) => `  "${name}": ${field(value)}`)
    .join(",\n")}\n}`;
}
