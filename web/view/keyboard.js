// The keyboard and the clipboard, while the editor has the focus.

/** @typedef {import("./view.js").View} View */

const NUDGE = 0.005;
/** @type {Record<string, Point>} */
const DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** By `event.key` in lower case. sheets.js lists them for the artist.
 * @type {Record<string, (view: View) => void>} */
const SHORTCUTS = {
  " ": ({ playback }) => playback.toggle(),
  ",": (view) => step(view, -1),
  ".": (view) => step(view, 1),
  home: (view) => step(view, -Infinity),
  end: (view) => step(view, Infinity),
  pageup: ({ commands }) => commands.chooseNext(-1),
  pagedown: ({ commands }) => commands.chooseNext(1),
  delete: ({ commands }) => commands.remove(),
  backspace: ({ commands }) => commands.remove(),
  enter: ({ commands }) => commands.rename(),
  f2: ({ commands }) => commands.rename(),
  n: ({ commands }) => commands.addObject(),
  a: ({ commands }) => commands.relate(),
  r: ({ commands }) => commands.reverse(),
  k: ({ commands }) => commands.addKey(),
  i: ({ commands }) => commands.trim("start"),
  o: ({ commands }) => commands.trim("end"),
  "]": ({ commands }) => commands.restack("front"),
  "[": ({ commands }) => commands.restack("back"),
  f: ({ dialog }) => dialog.toggle(),
};

/** @param {View} view @param {number} frames */
function step({ editor, playback }, frames) {
  playback.stop();
  editor.seek((editor.frame + frames) / (editor.frames - 1));
}

/** @param {EventTarget | null} target */
const isField = (target) => target instanceof Element && target.matches("input, textarea, select");

/** @param {View} view @param {KeyboardEvent} event */
export function onKeyDown(view, event) {
  const { key, target } = event;
  // Undo, save and queue stay ComfyUI's. Every other key stops here, or Delete would remove the node.
  if ((event.ctrlKey || event.metaKey) && !/^(Delete|Backspace)$/.test(key)) return;
  event.stopPropagation();
  if (event.defaultPrevented || event.isComposing) return;
  if (key === "Escape") return backOut(view, target);
  const pressesButton = target instanceof HTMLButtonElement && (key === "Enter" || key === " ");
  if (isField(target) || pressesButton || view.sheet || view.abandonDrag) return;
  const shortcut = SHORTCUTS[key.toLowerCase()];
  const direction = DIRECTIONS[key];
  if (direction || key.toLowerCase() in SHORTCUTS) event.preventDefault();
  if (shortcut) return shortcut(view);
  if (!direction) return;
  const [x, y] = direction.map((part) => part * (event.shiftKey ? 10 : 1));
  if (view.editor.chosenObject) view.commands.nudge([x * NUDGE, y * NUDGE], event.altKey);
  else if (x) step(view, x);
  else view.commands.chooseNext(y < 0 ? -1 : 1);
}

/** On Ctrl+Z anywhere in the page, the browser would also undo the last typing in a field that was left long ago.
 * @param {InputEvent} event */
export function onBeforeInput(event) {
  if (event.inputType.startsWith("history") && event.target !== document.activeElement) event.preventDefault();
}

/** Ends a nudge. @param {View} view */
export function onKeyUp({ editor, abandonDrag }) {
  if (editor.inGesture && !abandonDrag) editor.commit();
}

/** Escape leaves one thing at a time. @param {View} view @param {EventTarget | null} target */
function backOut(view, target) {
  if (view.abandonDrag) view.abandonDrag();
  else if (view.sheet) view.toggleSheet(view.sheet);
  else if (isField(target)) view.focus();
  else if (view.editor.peeking) view.editor.peek(false);
  else if (view.dialog.open) view.dialog.toggle();
  else view.editor.choose(undefined);
}

/** Copies the scene as JSON, or pastes one. Anything else that is pasted, such as nodes, is left to ComfyUI.
 * @param {View} view @param {ClipboardEvent} event */
export function onClipboard({ root, editor, commands }, event) {
  if (!root.contains(document.activeElement) || isField(document.activeElement) || getSelection()?.toString()) return;
  const pasted = event.clipboardData?.getData("text/plain") ?? "";
  if (event.type === "copy") event.clipboardData?.setData("text/plain", editor.text);
  else if (/\bobjects\b/.test(pasted) && !/"nodes"\s*:/.test(pasted)) commands.paste(pasted);
  else return;
  event.preventDefault();
  event.stopImmediatePropagation();
}
