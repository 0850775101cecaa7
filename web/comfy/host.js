// What an editor asks of ComfyUI: saving, undo, the server's routes, and a run of its inputs alone.

import { app } from "../../../scripts/app.js";
import { emptyScene } from "../model/edits.js";
import { SEEN_PROPERTY, sceneWidget } from "./widget.js";
import { Wires } from "./wires.js";

/** @implements {Host} */
export class NodeHost {
  /** @param {ComfyNode} node Replaced whenever ComfyUI rebuilds it. */
  constructor(node) {
    this.node = node;
  }

  /** @type {Host["save"]} */
  save(text, seen) {
    const widget = sceneWidget(this.node);
    if (widget) widget.value = text;
    if (seen) this.node.properties[SEEN_PROPERTY] = seen;
  }

  endUndoStep() {
    // A field loses the focus as its workflow is torn down, and the emptied graph must not be recorded then.
    if (!new Wires(app.rootGraph).nodes.includes(this.node)) return;
    app.extensionManager.workflow.activeWorkflow?.changeTracker?.captureCanvasState();
  }

  undo() {
    app.extensionManager.command.execute("Comfy.Undo");
  }

  redo() {
    app.extensionManager.command.execute("Comfy.Redo");
  }

  vocabulary() {
    return ask("/stagewright/vocabulary");
  }

  /** @type {Host["solve"]} */
  solve(text, frames) {
    return ask(`/stagewright/solve?frames=${frames}`, { method: "POST", body: text });
  }

  /** Runs the node and what feeds it, and no sampler. ComfyUI runs only for an output, so one is lent to the prompt. */
  async runInputs() {
    const id = new Wires(app.rootGraph).executionId(this.node);
    const { output, workflow } = await app.graphToPrompt();
    const inputs = output[id]?.inputs;
    if (!inputs) throw new Error("This node is muted or bypassed. Switch it on first.");
    // With nothing drawn yet the node would stop, before it had sent its picture.
    if (!inputs.plan && !inputs.detections) inputs.scene_json ||= JSON.stringify(emptyScene());
    const sink = String(Number.MAX_SAFE_INTEGER);
    output[sink] = { class_type: "PreviewAny", inputs: { source: [id, 0] } };
    const listening = new AbortController();
    const queue = () => app.api.queuePrompt(0, { output, workflow }, { partialExecutionTargets: [sink] });
    await Promise.all([endOfRun(listening), queue()]).finally(() => listening.abort());
  }
}

/** Settles when a run ends or the queue empties, as it does when a waiting job is deleted.
 * @param {AbortController} listening */
function endOfRun({ signal }) {
  return new Promise((resolve, reject) => {
    /** @type {(type: string, handle: (detail: any) => void) => void} */
    const on = (type, handle) =>
      app.api.addEventListener(type, (event) => handle(/** @type {CustomEvent} */ (event).detail), { signal });
    on("execution_success", resolve);
    on("execution_error", (detail) => reject(new Error(detail.exception_message)));
    on("status", (detail) => detail?.exec_info.queue_remaining || resolve(undefined));
  });
}

/** @type {(route: string, options?: RequestInit) => Promise<any>} */
async function ask(route, options) {
  const response = await app.api.fetchApi(route, options);
  if (!response.ok) throw new Error(`${route} answered ${response.status}`);
  return response.json();
}
