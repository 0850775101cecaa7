// Keeps one editor for each Scene Graph Builder in the open workflow, and keeps it in step with its node.

import { app } from "../../../scripts/app.js";
import { Editor } from "../model/editor.js";
import { View } from "../view/view.js";
import { NodeHost } from "./host.js";
import { readSurroundings } from "./surroundings.js";
import { remount, sceneWidget } from "./widget.js";
import { Wires } from "./wires.js";

/** By workflow, graph and node id, which an undo leaves as they were.
 * @type {Map<string, {host: NodeHost, view: View}>} */
let editors = new Map();
let scheduled = false;

/** Call it whenever anything may have changed. It does its work once, after the caller has finished. */
export function syncSoon() {
  if (scheduled) return;
  scheduled = true;
  queueMicrotask(sync);
}

/** ComfyUI announces neither a finished upload nor a value set by a script, so open editors also look now and then. */
export function syncOpenEditors() {
  if (editors.size && !document.hidden) syncSoon();
}

function sync() {
  scheduled = false;
  const wires = new Wires(app.rootGraph);
  const unclaimed = editors;
  editors = new Map();
  for (const node of wires.nodes) {
    const slot = sceneWidget(node)?.element;
    if (!slot) continue;
    const key = `${app.rootGraph.id}/${node.graph.id}/${node.id}`;
    const around = readSurroundings(wires, node);
    const host = unclaimed.get(key)?.host ?? new NodeHost(node);
    const view = unclaimed.get(key)?.view ?? new View(new Editor(host, around));
    unclaimed.delete(key);
    editors.set(key, { host, view });
    host.node = node;
    view.editor.update(around);
    remount(node, slot);
    view.liveIn(slot);
  }
  for (const { view } of unclaimed.values()) view.close();
}
