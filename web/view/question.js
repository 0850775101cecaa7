// The small box that asks for an object's name or a relation's verb.

import { clamp } from "../model/boxes.js";
import { icon } from "./controls.js";
import { classes, create, draw, h } from "./dom.js";

/**
 * @typedef {object} Asking
 * @property {string} label
 * @property {string} placeholder
 * @property {string} text
 * @property {Point} at In the stage's pixels.
 * @property {string} [subject] Who acts.
 * @property {{ names: string[], picked: number }} [targets] Whom they may act on.
 * @property {(target: number) => string[]} [suggest]
 * @property {(text: string, target: number) => void} answer
 */

export class Question {
  element = create(h("div.sw-question", { hidden: true }));
  /** @type {Asking | undefined} */
  #asking;
  #typed = false;
  #highlighted = -1;
  #generation = 0;

  /** @param {import("./view.js").View} view */
  constructor(view) {
    this.view = view;
    this.element.onkeydown = (event) => this.#onKey(event);
    // Clicking elsewhere keeps what was typed. Switching to another window leaves the question open.
    this.element.addEventListener("focusout", ({ relatedTarget }) => {
      if (document.hasFocus() && !this.element.contains(/** @type {Node} */ (relatedTarget)))
        this.#finish(this.#asking?.text);
    });
  }

  /** @param {Asking} asking */
  ask(asking) {
    this.#asking = asking;
    this.#generation = this.view.editor.generation;
    this.#typed = false;
    this.#highlighted = -1;
    this.render();
    const { element } = this;
    const { root, stage } = this.view;
    const top = asking.at[1] + (stage.element.parentElement?.offsetTop ?? 0);
    const left = asking.at[0] - element.offsetWidth / 2;
    element.style.left = `${clamp(left, 4, root.clientWidth - element.offsetWidth - 4)}px`;
    element.style.top = `${clamp(top, 4, root.clientHeight - element.offsetHeight - 4)}px`;
    const input = element.querySelector("input");
    input?.focus({ preventScroll: true });
    input?.select();
  }

  render() {
    if (this.#generation !== this.view.editor.generation) this.#finish(undefined);
    const asking = this.#asking;
    this.element.hidden = !asking;
    if (!asking) return draw(this.element, []);
    const oninput = (/** @type {{ target: HTMLInputElement }} */ { target }) => {
      [asking.text, this.#typed, this.#highlighted] = [target.value, true, -1];
      this.render();
    };
    const chips = this.#suggestions().map((verb, index) => {
      const look = classes({ "sw-picked": index === this.#highlighted });
      // Without the mousedown, Safari would take the focus from the field and so close the question.
      const onmousedown = (/** @type {Event} */ event) => event.preventDefault();
      return h("button.sw-chip", { class: look, tabindex: -1, onmousedown, onclick: () => this.#finish(verb) }, verb);
    });
    const unlisted = asking.suggest && !chips.length && h("span.sw-hint", {}, "Press Enter to use your own words.");
    draw(this.element, [
      asking.targets &&
        h("div.sw-bar", {}, h("b", {}, asking.subject), icon("arrow"), this.#targetMenu(asking.targets)),
      h("input", { "aria-label": asking.label, placeholder: asking.placeholder, value: asking.text, oninput }),
      asking.suggest && h("div.sw-chips", {}, chips, unlisted),
    ]);
  }

  /** @param {NonNullable<Asking["targets"]>} targets */
  #targetMenu(targets) {
    const onchange = (/** @type {{ target: HTMLSelectElement }} */ { target }) => {
      targets.picked = target.selectedIndex;
      this.render();
    };
    const options = targets.names.map((name, index) => h("option", { value: String(index) }, name));
    return h("select", { "aria-label": "Acts on", value: String(targets.picked), onchange }, options);
  }

  #suggestions() {
    const typed = this.#typed ? (this.#asking?.text.toLowerCase().split(/\s+/) ?? []) : [];
    const all = this.#asking?.suggest?.(this.#asking.targets?.picked ?? 0) ?? [];
    return all.filter((verb) => typed.every((word) => verb.includes(word.replace(/(?<=..)y$/, "")))); // carry, carries
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    if (event.isComposing) return;
    const suggestions = this.#suggestions();
    if (event.key === "Enter") this.#finish(suggestions[this.#highlighted] ?? this.#asking?.text);
    else if (event.key === "Escape") this.#finish(undefined);
    else if (event.target instanceof HTMLInputElement && /^Arrow(Up|Down)$/.test(event.key)) {
      this.#highlighted = clamp(this.#highlighted + (event.key === "ArrowUp" ? -1 : 1), -1, suggestions.length - 1);
      this.render();
    } else return;
    event.preventDefault();
  }

  /** @param {string | undefined} text */
  #finish(text) {
    const asking = this.#asking;
    if (!asking) return;
    this.#asking = undefined;
    if (this.element.contains(document.activeElement)) this.view.focus();
    if (text?.trim()) asking.answer(text.trim(), asking.targets?.picked ?? 0);
    this.view.redraw();
  }
}
