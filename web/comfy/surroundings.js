// Reads what an editor needs from the workflow around its node: the picture, the clip, the plan and the result.

import { app } from "../../../scripts/app.js";
import { SEEN_PROPERTY, sceneWidget } from "./widget.js";
import { reach } from "./wires.js";

/** @typedef {import("./wires.js").Wires} Wires */

const USUAL_CLIP = { frames: 81, fps: 16 };
const LENGTH_NAMES = ["length", "num_frames", "video_frames", "frames"];
const RATE_NAMES = ["fps", "frame_rate"];
const MOST = 100_000;

/** For each picture that a run sent, the file that was upstream then. @type {Map<string, string | undefined>} */
const rawMaterial = new Map();

/** @type {(wires: Wires, node: ComfyNode) => Surroundings} */
export function readSurroundings(wires, node) {
  const wired = (/** @type {string} */ name) => Boolean(wires.origin(node, name));
  /** @type {{ plan?: Offer, detections?: Offer, fault?: string, picture?: ComfyFile }} */
  const report = JSON.parse(outputOf(node)?.stagewright_inputs?.[0] ?? "{}");
  const feed = /** @type {const} */ (["plan", "detections"]).find(wired);
  const { picture, pictureNeedsRun, computed } = findPicture(wires, node, report.picture);
  return {
    text: sceneWidget(node)?.value ?? "",
    seen: node.properties[SEEN_PROPERTY],
    feed,
    offer: feed && report[feed],
    detections: wired("detections") ? report.detections : undefined,
    fault: wired("detections") ? report.fault : undefined,
    picture,
    pictureNeedsRun,
    inputsAreComputed: Boolean(feed) || computed,
    clip: findClip(wires, node),
    result: findResult(wires, node),
  };
}

/** @param {ComfyNode} node */
function outputOf(node) {
  return app.nodeOutputs[node.graph === app.rootGraph ? node.id : `${node.graph.id}:${node.id}`];
}

/** @type {(file: ComfyFile) => string} */
function fileUrl({ filename, subfolder = "", type = "input" }) {
  return app.api.apiURL(`/view?${new URLSearchParams({ filename, subfolder, type })}`);
}

/** The file of a Load Image node, whose widget reads "folder/name.png" or "name.png [output]".
 * @type {(wires: Wires, node: ComfyNode) => string | undefined} */
function loadedFile(wires, node) {
  const value = wires.value(node, "image");
  const parts = typeof value === "string" && value.match(/^(?:(.*)[/\\])?([^/\\]+?)(?: \[(input|output|temp)\])?$/);
  return parts ? fileUrl({ filename: parts[2], subfolder: parts[1], type: parts[3] }) : undefined;
}

/** A loaded file needs no run. A computed picture comes from the last run, and until then its file stands in.
 * @param {Wires} wires @param {ComfyNode} node @param {ComfyFile | undefined} fromRun */
function findPicture(wires, node, fromRun) {
  const first = wires.origin(node, "image")?.node;
  const direct = first && loadedFile(wires, first);
  if (!first || direct) return { picture: direct, pictureNeedsRun: false, computed: false };
  const chain = reach([first], (step) =>
    step.inputs.flatMap(({ name, type }) => (type === "IMAGE" && wires.origin(step, name)?.node) || []),
  );
  const standIn = chain.map((step) => loadedFile(wires, step)).find(Boolean);
  const ran = fromRun && fileUrl(fromRun);
  if (ran && !rawMaterial.has(ran)) rawMaterial.set(ran, standIn);
  const current = Boolean(ran && rawMaterial.get(ran) === standIn);
  return { picture: current ? ran : standIn, pictureNeedsRun: !current, computed: true };
}

/** @type {(node: ComfyNode) => boolean} */
const isPreview = ({ type }) => type === "StagewrightPreview";

/** @type {(node: ComfyNode, ...types: string[]) => boolean} */
const makes = ({ outputs }, ...types) => outputs.some(({ type }) => types.includes(type));

/** The length, size and rate of the video that the scene leads to, from the widgets of the nodes that make it.
 * @type {(wires: Wires, builder: ComfyNode) => Clip} */
function findClip(wires, builder) {
  /** @type {(node: ComfyNode, names: string[], least?: number) => number | undefined} */
  const number = (node, names, least = 1) =>
    names.map((name) => Number(wires.value(node, name))).find((value) => value >= least && value <= MOST);
  // The latent decides. Scene Preview's own size and length count only while it has no images.
  const rank = (/** @type {ComfyNode} */ node) => (makes(node, "LATENT") ? 0 : isPreview(node) ? 2 : 1);
  const downstream = reach([builder], (node) => wires.children(node));
  const nodes = reach(downstream, (node) => wires.parents(node)).sort((a, b) => rank(a) - rank(b));
  const fps = nodes.map((node) => number(node, RATE_NAMES)).find(Boolean) ?? USUAL_CLIP.fps;
  for (const node of nodes) {
    // Image models such as AnimateDiff's take their frames as the batch.
    const hasLength = node.widgets?.some(({ name }) => LENGTH_NAMES.includes(name));
    const frames = number(node, hasLength ? LENGTH_NAMES : ["batch_size"], 2);
    if (!frames || !node.widgets?.some(({ name }) => name === "width")) continue;
    const [width, height] = wires.origin(node, "images") ? [] : [number(node, ["width"]), number(node, ["height"])];
    return { frames: Math.round(frames), fps, size: width && height ? [width, height] : undefined, origin: node.title };
  }
  return { frames: USUAL_CLIP.frames, fps };
}

/** The nearest video that the last run made from the scene, without Scene Preview's boxes if there is one.
 * Scene Preview's drawing of the plan alone is no result.
 * @type {(wires: Wires, builder: ComfyNode) => Surroundings["result"]} */
function findResult(wires, builder) {
  const clean = reach([builder], (node) => wires.children(node).filter((child) => !isPreview(child)));
  const footage = clean.filter((node) => makes(node, "IMAGE", "VIDEO"));
  for (const output of [...clean, ...reach(footage, (node) => wires.children(node))].map(outputOf)) {
    /** @type {ComfyFile[]} */
    const files = output?.images ?? output?.gifs ?? [];
    if (!files[0]?.filename) continue;
    if (/\.(mp4|webm|mov|mkv)$/i.test(files[0].filename)) return { video: fileUrl(files[0]) };
    if (output?.gifs || output?.animated?.[0]) return { animation: fileUrl(files[0]) };
    if (files.length > 1) return { stills: files.map(fileUrl) };
  }
}
