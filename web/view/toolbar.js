// The top row: the scene's prompt, which source is live, and the tools that concern the whole editor.

import { button, tool } from "./controls.js";
import { h } from "./dom.js";

/** @typedef {import("./view.js").View} View */

/** @param {View} view */
export function toolbar(view) {
  const { editor, dialog } = view;
  const { inputsAreComputed } = editor.around;
  return [
    h("div.sw-prompt", {}, promptField(editor)),
    liveSource(editor),
    inputsAreComputed &&
      tool("loop", "Run the inputs", () => view.commands.runInputs(), {
        title: "Run only the nodes that feed this one",
      }),
    tool("undo", "Undo", () => editor.host.undo()),
    tool("redo", "Redo", () => editor.host.redo()),
    tool("code", "Scene JSON", () => view.toggleSheet("json"), { pressed: view.sheet === "json" }),
    tool("help", "Help", () => view.toggleSheet("help"), { pressed: view.sheet === "help" }),
    tool(dialog.open ? "close" : "expand", dialog.open ? "Close the large editor" : "Open the large editor", () =>
      dialog.toggle(),
    ),
  ];
}

/** Each keystroke reaches the node, so that Ctrl+Enter runs what is on show. Leaving the field ends the undo step.
 * @param {View["editor"]} editor */
function promptField(editor) {
  return h("textarea", {
    "aria-label": "Prompt",
    placeholder: "Describe the shot…",
    value: editor.scene.prompt,
    readonly: !editor.editable,
    oninput(/** @type {{ target: HTMLTextAreaElement }} */ { target }) {
      editor.preview((scene) => (scene.prompt = target.value));
      editor.save();
    },
    onblur: () => editor.commit(),
  });
}

/** @param {View["editor"]} editor */
function liveSource(editor) {
  const { feed, offer } = editor.around;
  if (!feed) return false;
  const following = editor.live !== "edits";
  const title = following
    ? `Runs use the wired ${feed}, until you edit.`
    : `Runs use your edits, not the wired ${feed}.`;
  return h(
    "div.sw-bar",
    {},
    h("span.sw-live", { role: "status", title, "data-live": editor.live }, `Live: ${following ? feed : "your edits"}`),
    !following && offer && button(`See ${feed}`, () => editor.peek(!editor.peeking), { pressed: editor.peeking }),
  );
}
