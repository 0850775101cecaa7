// The large editor. It is the same editor, moved out of its node.
// It is no <dialog>, because ComfyUI's undo stops while one is open and its error messages would lie beneath it.

import { create, h } from "./dom.js";

export class Dialog {
  element = create(h("div.sw-dialog", { role: "dialog", "aria-label": "Scene Graph Builder" }));

  /** @param {import("./view.js").View} view */
  constructor(view) {
    this.view = view;
    this.element.addEventListener("pointerdown", ({ target }) => target === this.element && this.toggle());
  }

  get open() {
    return this.element.isConnected;
  }

  toggle() {
    if (this.open) this.element.remove();
    else document.body.append(this.element);
    document.getElementById("vue-app")?.toggleAttribute("inert", this.open);
    this.view.place();
    this.view.focus();
  }
}
