// Puts an editor's parts together and redraws them, once a screen frame at most.

import { Commands } from "./commands.js";
import { Dialog } from "./dialog.js";
import { create, draw, h } from "./dom.js";
import { inspector } from "./inspector.js";
import { onBeforeInput, onClipboard, onKeyDown, onKeyUp } from "./keyboard.js";
import { conflictBar, topNotice, welcome } from "./notices.js";
import { Playback } from "./playback.js";
import { Question } from "./question.js";
import { helpSheet, JsonSheet } from "./sheets.js";
import { Stage } from "./stage.js";
import { Timeline } from "./timeline.js";
import { toolbar } from "./toolbar.js";

export class View {
  root = create(h("div.sw-editor", { tabindex: 0, role: "application", "aria-label": "Scene editor" }));
  /** @type {"json" | "help" | undefined} */
  sheet;
  /** The conflict on show. */
  note = 0;
  /** Set while a pointer is down. @type {(() => void) | undefined} */
  abandonDrag;

  #toolbar = create(h("div.sw-toolbar.sw-bar"));
  #notice = create(h("div"));
  #overStage = create(h("div.sw-over-stage"));
  #inspector = create(h("div.sw-inspector.sw-bar"));
  #sheets = create(h("div"));
  /** The element in the node. @type {HTMLElement | undefined} */
  #slot;
  /** Whether the artist was last at work here. An undo drops the focus with the node, and this gives it back. */
  #working = false;
  #request = 0;
  #listening = new AbortController();

  /** @param {import("../model/editor.js").Editor} editor */
  constructor(editor) {
    this.editor = editor;
    this.commands = new Commands(this);
    this.playback = new Playback(this);
    this.stage = new Stage(this);
    this.timeline = new Timeline(this);
    this.question = new Question(this);
    this.json = new JsonSheet(this);
    this.dialog = new Dialog(this);
    const middle = create(h("div.sw-middle"));
    middle.append(this.stage.element, this.#overStage);
    this.root.append(
      this.#toolbar,
      this.#notice,
      middle,
      this.#inspector,
      this.timeline.element,
      this.#sheets,
      this.question.element,
    );
    this.#listen();
    editor.onChange = () => this.redraw();
    this.redraw();
  }

  #listen() {
    const { root } = this;
    const everywhere = { capture: true, signal: this.#listening.signal };
    root.onkeydown = (event) => onKeyDown(this, event);
    root.onbeforeinput = onBeforeInput;
    root.onkeyup = () => onKeyUp(this);
    root.onblur = () => onKeyUp(this);
    // After a click, Space should play, not press that button again.
    root.onclick = ({ detail }) => {
      if (detail && document.activeElement instanceof HTMLButtonElement) this.focus();
    };
    root.addEventListener("pointerdown", ({ target }) => this.#beforePress(/** @type {Element} */ (target)), true);
    for (const type of /** @type {const} */ (["copy", "paste"])) {
      window.addEventListener(type, (event) => onClipboard(this, event), everywhere);
    }
    for (const type of ["pointerdown", "focusin"]) {
      window.addEventListener(
        type,
        ({ target }) => (this.#working = root.contains(/** @type {Node} */ (target))),
        everywhere,
      );
    }
  }

  /** A field must hand in its text before the gesture that leaves it begins.
   * @param {Element} target */
  #beforePress(target) {
    if (!target.closest(".sw-stage, .sw-track")) return;
    this.focus();
    this.playback.stop();
  }

  focus() {
    this.root.focus({ preventScroll: true });
  }

  /** @param {HTMLElement} slot */
  liveIn(slot) {
    this.#slot = slot;
    this.place();
  }

  place() {
    const home = this.dialog.open ? this.dialog.element : this.#slot;
    if (!home || this.root.parentElement === home) return;
    home.replaceChildren(this.root);
    this.redraw();
  }

  close() {
    if (this.dialog.open) this.dialog.toggle();
    this.abandonDrag?.();
    this.playback.stop();
    this.stage.close();
    this.#listening.abort();
    this.root.remove();
  }

  /** @param {View["sheet"]} sheet */
  toggleSheet(sheet) {
    this.sheet = this.sheet === sheet ? undefined : sheet;
    this.focus();
    this.redraw();
  }

  redraw() {
    if (this.#listening.signal.aborted) return;
    this.root.ariaBusy = "true";
    this.#request ||= requestAnimationFrame(() => {
      this.#request = 0;
      this.#render();
    });
  }

  #render() {
    const { editor, root } = this;
    draw(this.#toolbar, toolbar(this));
    if (!this.abandonDrag) draw(this.#notice, [topNotice(this)]); // it would move the stage under the pointer
    this.stage.render();
    draw(this.#overStage, [welcome(this), conflictBar(this)]);
    draw(this.#inspector, inspector(this));
    this.timeline.render();
    draw(this.#sheets, [this.sheet === "help" ? helpSheet() : (this.sheet || editor.damage) && this.json.shape()]);
    this.question.render();
    root.ariaBusy = String(!editor.settled || editor.running);
    // A button that had the focus may have just been drawn away, and Delete must never fall through to the graph.
    if (this.#working && document.activeElement === document.body) this.focus();
  }
}
