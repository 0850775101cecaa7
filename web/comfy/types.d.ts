// The parts of ComfyUI's frontend that the editor uses.

type NodeId = string | number;

interface ComfyWidget {
  name: string;
  value: any;
  element?: HTMLElement;
  computeLayoutSize?(): { minWidth: number; minHeight: number };
}

interface ComfyLink {
  origin_id: NodeId;
  origin_slot: number;
  target_id: NodeId;
  target_slot: number;
}

interface ComfyGraph {
  id: string;
  nodes: ComfyNode[];
  links: Map<number, ComfyLink>;
  getNodeById(id: NodeId): ComfyNode | null;
}

interface ComfyNode {
  id: NodeId;
  type: string;
  title: string;
  mode: number;
  graph: ComfyGraph;
  subgraph?: ComfyGraph;
  isVirtualNode?: boolean;
  inputs: { name: string; type: string; link: number | null }[];
  outputs: { type: string }[];
  widgets?: ComfyWidget[];
  properties: Record<string, any>;
  getInputLink(slot: number): ComfyLink | null;
  addDOMWidget(name: string, type: string, element: HTMLElement, options: object): ComfyWidget;
}

interface ComfyFile {
  filename: string;
  subfolder?: string;
  type?: string;
}

type ApiPrompt = Record<string, { class_type: string; inputs: Record<string, unknown> }>;

declare module "*/scripts/app.js" {
  export const app: {
    rootGraph: ComfyGraph;
    canvas: { graph: ComfyGraph; canvas: HTMLCanvasElement };
    nodeOutputs: Record<string, Record<string, any[] | undefined> | null | undefined>;
    registerExtension(extension: object): void;
    graphToPrompt(): Promise<{ output: ApiPrompt; workflow: object }>;
    extensionManager: {
      command: { execute(id: string): void };
      workflow: { activeWorkflow?: { changeTracker?: { captureCanvasState(): void } } };
    };
    api: EventTarget & {
      apiURL(route: string): string;
      fetchApi(route: string, options?: RequestInit): Promise<Response>;
      queuePrompt(place: number, data: object, options: { partialExecutionTargets: string[] }): Promise<unknown>;
    };
  };
}
