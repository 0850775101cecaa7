// The entry point, and the only file that does anything on import. docs/editor.md has a map of the others.

import { app } from "../../scripts/app.js";
import { syncOpenEditors, syncSoon } from "./comfy/editors.js";
import { createWidget, WIDGET_TYPE } from "./comfy/widget.js";

const STYLES = ["chrome", "overlays", "stage", "timeline"];
const LOOK_EVERY_MS = 1000;

app.registerExtension({
  name: "Stagewright.SceneBuilder",
  init() {
    for (const name of STYLES) {
      const href = new URL(`styles/${name}.css`, import.meta.url);
      document.head.append(Object.assign(document.createElement("link"), { rel: "stylesheet", href }));
    }
  },
  getCustomWidgets: () => ({
    [WIDGET_TYPE](/** @type {ComfyNode} */ node, /** @type {string} */ name) {
      syncSoon();
      return createWidget(node, name, syncSoon);
    },
  }),
  setup() {
    for (const event of ["graphChanged", "executed"]) app.api.addEventListener(event, syncSoon);
    app.canvas.canvas.addEventListener("litegraph:set-graph", syncSoon);
    setInterval(syncOpenEditors, LOOK_EVERY_MS);
  },
  afterConfigureGraph: syncSoon,
  onNodeOutputsUpdated: syncOpenEditors,
});
