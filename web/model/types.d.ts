// The scene document (docs/scene.md), and what the editor knows besides.

type Point = [x: number, y: number];
type Box = [x0: number, y0: number, x1: number, y1: number];
type Span = [start: number, end: number];
type Ease = "linear" | "in" | "out" | "in_out" | "hold";

interface Key {
  t: number;
  box: Box;
  ease?: Ease;
}

interface SceneObject {
  id: string;
  label: string;
  keys: Key[];
  visible?: Span;
  depth?: number;
}

interface Relation {
  source: string;
  target: string;
  action: string;
  span?: Span;
}

interface Scene {
  version: number;
  prompt: string;
  aspect?: number;
  objects: SceneObject[];
  relations: Relation[];
}

/** An object, one of its keys, or a relation, by their places in the scene's lists. */
type Chosen = { kind: "object"; index: number; key?: number } | { kind: "relation"; index: number };

/** An object in one frame. A larger `layer` is drawn later. */
interface Pose {
  box: Box;
  visible: boolean;
  layer: number;
  angle: number; // clockwise, in radians
}

// The answers of nodes/routes.py.

interface Vocabulary {
  solo: string[];
  paired: string[];
  colours: string[];
  limits: { objects: number; relations: number; keys: number };
}

interface Note {
  object_id: string;
  t: number;
  message: string;
  relation: number | null;
}

interface Solution {
  scene: Scene;
  frames: number;
  samples: string;
  spans: Span[];
  notes: Note[];
}

// What the editor reads from its node and the workflow around it.

interface Offer {
  text: string;
  digest: string;
}

interface Clip {
  frames: number;
  fps: number;
  size?: [width: number, height: number];
  origin?: string; // the title of the node that gave the length
}

interface Surroundings {
  text: string; // scene_json
  seen?: string; // the digest of the last offer that the artist edited or turned down
  feed?: "plan" | "detections"; // the wired input that is live while scene_json is empty
  offer?: Offer; // what that input held in the last run
  detections?: Offer;
  fault?: string; // why the last run could not read the detections
  picture?: string; // a URL
  pictureNeedsRun: boolean; // the wired picture is computed, so `picture` is missing or only its raw material
  inputsAreComputed: boolean;
  clip: Clip;
  result?: { video: string } | { animation: string } | { stills: string[] }; // URLs
}

/** All that the editor asks of ComfyUI. */
interface Host {
  save(text: string, seen: string | undefined): void;
  endUndoStep(): void;
  undo(): void;
  redo(): void;
  runInputs(): Promise<void>;
  vocabulary(): Promise<Vocabulary>;
  solve(text: string, frames: number): Promise<Solution | { error: string }>;
}
