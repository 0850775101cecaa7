// Follows wires as a run would: through reroutes, bypassed nodes and subgraphs' walls.
// ComfyUI's graphToPrompt does this too, but it makes webcams capture and painters upload.

const SUBGRAPH_INPUT = "-10";
const SUBGRAPH_OUTPUT = "-20";
const MUTED = 2;
const BYPASSED = 4;
const LONGEST_DETOUR = 100;

/** @typedef {{ node: ComfyNode, slot: number } | { value: unknown } | undefined} Source */

export class Wires {
  /** Every node, those in subgraphs included. @type {ComfyNode[]} */
  nodes = [];
  /** The node that stands for each subgraph. @type {Map<ComfyGraph, ComfyNode>} */
  #hosts = new Map();
  /** @type {Map<ComfyNode, ComfyNode[]> | undefined} */
  #children;

  /** @param {ComfyGraph} root */
  constructor(root) {
    const graphs = [root];
    for (const graph of graphs) {
      for (const node of graph.nodes) {
        if (!node.subgraph) this.nodes.push(node);
        else if (!this.#hosts.has(node.subgraph)) {
          this.#hosts.set(node.subgraph, node);
          graphs.push(node.subgraph);
        }
      }
    }
  }

  /** The node's id in an API prompt.
   * @type {(node: ComfyNode) => string} */
  executionId(node) {
    const host = this.#hosts.get(node.graph);
    return host ? `${this.executionId(host)}:${node.id}` : String(node.id);
  }

  /** The output that is wired to an input.
   * @type {(node: ComfyNode, name: string) => { node: ComfyNode, slot: number } | undefined} */
  origin(node, name) {
    const source = this.#source(node, name, LONGEST_DETOUR);
    return source && "node" in source ? source : undefined;
  }

  /** A widget's value, or that of the primitive which is wired to it. Undefined if only a run can tell.
   * @type {(node: ComfyNode, name: string) => unknown} */
  value(node, name) {
    const source = this.#source(node, name, LONGEST_DETOUR);
    return source && "node" in source ? ownValue(source.node, "value")?.value : source?.value;
  }

  /** @type {(node: ComfyNode) => ComfyNode[]} */
  parents(node) {
    return node.inputs.flatMap(({ name, link }) => (link == null ? [] : (this.origin(node, name)?.node ?? [])));
  }

  /** @type {(node: ComfyNode) => ComfyNode[]} */
  children(node) {
    if (!this.#children) {
      this.#children = new Map(this.nodes.map((parent) => [parent, []]));
      for (const child of this.nodes) {
        if (child.mode !== MUTED) for (const parent of this.parents(child)) this.#children.get(parent)?.push(child);
      }
    }
    return this.#children.get(node) ?? [];
  }

  /** @type {(node: ComfyNode, name: string, steps: number) => Source} */
  #source(node, name, steps) {
    const link = node.graph.links.get(node.inputs.find((input) => input.name === name)?.link ?? -1);
    return (link && this.#follow(node.graph, link, steps)) ?? ownValue(node, name);
  }

  /** @type {(graph: ComfyGraph, link: ComfyLink | undefined, steps: number) => Source} */
  #follow(graph, link, steps) {
    if (!link || !steps--) return;
    const slot = link.origin_slot;
    if (String(link.origin_id) === SUBGRAPH_INPUT) {
      const host = this.#hosts.get(graph);
      return host?.inputs[slot] && this.#source(host, host.inputs[slot].name, steps);
    }
    const node = graph.getNodeById(link.origin_id);
    if (!node || node.mode === MUTED) return;
    if (node.mode === BYPASSED) {
      const through = node.inputs.find(({ type, link }) => link != null && type === node.outputs[slot].type);
      return through && this.#source(node, through.name, steps);
    }
    if (node.subgraph) {
      const exits = [...node.subgraph.links.values()].filter(({ target_id }) => String(target_id) === SUBGRAPH_OUTPUT);
      return this.#follow(
        node.subgraph,
        exits.find((exit) => exit.target_slot === slot),
        steps,
      );
    }
    if (node.isVirtualNode)
      return this.#follow(graph, node.getInputLink(slot) ?? undefined, steps) ?? ownValue(node, "value");
    return { node, slot };
  }
}

/** @type {(node: ComfyNode, name: string) => { value: unknown } | undefined} */
function ownValue(node, name) {
  const widget = node.widgets?.find((candidate) => candidate.name === name);
  return widget && { value: widget.value };
}

/** The nodes that can be reached from these, nearest first and these included.
 * @type {(start: ComfyNode[], next: (node: ComfyNode) => ComfyNode[]) => ComfyNode[]} */
export function reach(start, next) {
  const found = new Set(start);
  for (const node of found) for (const other of next(node)) found.add(other);
  return [...found];
}
