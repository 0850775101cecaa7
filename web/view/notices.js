// The words around the stage: what to do first, what needs a decision, and which conflicts there are.

import { button, icon, tool } from "./controls.js";
import { classes, h } from "./dom.js";

/** @typedef {import("./view.js").View} View */
/** @typedef {import("./dom.js").Child} Child */

/** @type {(kind: "info" | "fault", text: string, ...buttons: Child[]) => Child} */
const notice = (kind, text, ...buttons) =>
  h("div.sw-notice", { role: "alert", "data-kind": kind }, h("p", {}, text), ...buttons);

/** The one most pressing thing to say.
 * @param {View} view */
export function topNotice({ editor, commands }) {
  const { feed, offer, seen, fault, picture, pictureNeedsRun } = editor.around;
  if (editor.complaint)
    return notice(
      "fault",
      editor.complaint,
      tool("close", "Dismiss", () => editor.complain(undefined)),
    );
  if (editor.offline)
    return notice("fault", "ComfyUI's server is not answering. Your edits are kept, and the motion will catch up.");
  if (editor.running) return notice("info", "Running the nodes that feed this one…");
  const keep = button("Keep my edits", () => editor.keepEdits());
  if (editor.peeking) {
    const use = button(`Use the ${feed}`, () => editor.replace(""), { class: "sw-primary" });
    return notice("info", `You are looking at the wired ${feed}. Your edits are still live.`, use, keep);
  }
  if (offer && editor.live === "edits" && offer.digest !== seen) {
    const look = button("Take a look", () => editor.peek(true), { class: "sw-primary" });
    return notice(
      "info",
      `${feed === "plan" ? "A new plan has" : "New detections have"} arrived. Your edits are still live.`,
      look,
      keep,
    );
  }
  if (fault) return notice("fault", fault);
  if (!pictureNeedsRun) return false;
  const text = picture ? "This is the picture before the nodes that change it." : "The picture is made by other nodes.";
  return notice(
    "info",
    text,
    button("Get the picture", () => commands.runInputs()),
  );
}

/** @param {View} view */
export function welcome({ editor, commands }) {
  const { feed, offer, picture } = editor.around;
  const look = { class: classes({ "sw-aside": picture }) };
  if (editor.scene.objects.length || !editor.editable) return false;
  if (feed && !offer) {
    return h(
      "div.sw-welcome",
      look,
      h("b", {}, `The wired ${feed} will appear here`),
      button(`Get the ${feed}`, () => commands.runInputs(), {
        class: "sw-primary",
        icon: "play",
        disabled: editor.running,
      }),
      h("p", {}, "This runs only the nodes that feed this one. Or drag to draw your own objects."),
    );
  }
  return h(
    "div.sw-welcome",
    look,
    h("b", {}, "Drag to draw a box around an object"),
    h("p", {}, "Name it. Then drag its arrow to where it goes, or to the object that it acts on."),
  );
}

/** One conflict at a time. A click goes to it, and another to the next.
 * @param {View} view */
export function conflictBar(view) {
  const { notes } = view.editor.motion;
  if (!notes.length) return false;
  const index = view.note % notes.length;
  const count =
    notes.length > 1 &&
    button(`${index + 1} of ${notes.length}`, () => view.commands.visitNote((index + 1) % notes.length), {
      title: "Go to the next conflict",
    });
  const { message } = notes[index];
  const visit = h("button.sw-message", { title: message, onclick: () => view.commands.visitNote(index) }, message);
  return h("div.sw-conflicts", { role: "status" }, icon("warning"), visit, count);
}
