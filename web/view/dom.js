// Describes elements as plain data and brings the page in line with it. Strings only ever become text nodes.

/** @typedef {{ tag: string, props: Record<string, any>, children: Child[] }} Shape */
/** @typedef {Shape | string | boolean | null | undefined} Child */

const SVG = "http://www.w3.org/2000/svg";
/** @type {WeakMap<Node, Shape>} */
const drawn = new WeakMap();

/** `h("button.wide", { onclick }, "Go")`. Children are matched by place, so an absent one is `false`, not left out.
 * @type {(selector: string, props?: Record<string, any>, ...children: (Child | Child[])[]) => Shape} */
export function h(selector, props = {}, ...children) {
  const dot = selector.indexOf(".");
  if (dot > 0) props = { ...props, class: `${selector.slice(dot + 1).replaceAll(".", " ")} ${props.class ?? ""}` };
  const flat = children.some(Array.isArray) ? children.flat() : /** @type {Child[]} */ (children);
  return { tag: dot > 0 ? selector.slice(0, dot) : selector, props, children: flat };
}

/** The names whose values are true, for a `class`.
 * @type {(flags: Record<string, unknown>) => string} */
export const classes = (flags) =>
  Object.keys(flags)
    .filter((name) => flags[name])
    .join(" ");

/** @type {(shape: Shape) => HTMLElement} */
export function create(shape) {
  const holder = document.createElement("div");
  draw(holder, [shape]);
  return /** @type {HTMLElement} */ (holder.firstChild);
}

/** @type {(parent: Element, children: Child[]) => void} */
export function draw(parent, children) {
  let node = parent.firstChild;
  for (const child of children) {
    const wanted = patch(parent, node, child && child !== true ? child : "");
    if (wanted !== node) node ? node.replaceWith(wanted) : parent.append(wanted);
    node = wanted.nextSibling;
  }
  while (node) {
    const surplus = node;
    node = node.nextSibling;
    surplus.remove();
  }
}

/** @type {(parent: Element, node: ChildNode | null, shape: Shape | string) => ChildNode} */
function patch(parent, node, shape) {
  if (typeof shape === "string") {
    if (!(node instanceof Text)) return new Text(shape);
    if (node.data !== shape) node.data = shape;
    return node;
  }
  const before = node && drawn.get(node);
  const reused = node instanceof Element && before?.tag === shape.tag;
  const element = reused ? node : document.createElementNS(shape.tag === "svg" ? SVG : parent.namespaceURI, shape.tag);
  const old = reused ? before.props : {};
  if (shape.children.length || (reused && before.children.length)) draw(element, shape.children);
  for (const name in old) if (!(name in shape.props)) setProp(element, name, undefined, old[name]);
  for (const name in shape.props) setProp(element, name, shape.props[name], old[name]);
  drawn.set(element, shape);
  return element;
}

/** @type {(element: Element, name: string, value: any, old: unknown) => void} */
function setProp(element, name, value, old) {
  if (name === "value") {
    if (Reflect.get(element, name) !== value) Reflect.set(element, name, value);
  } else if (value === old || (typeof value === "function" && old)) return;
  else if (name.startsWith("on")) Reflect.set(element, name, value ? callHandler : null);
  else if (value === undefined || value === false) element.removeAttribute(name);
  else element.setAttribute(name, value);
}

/** Handlers are new closures in every drawing. Looking up the newest is far cheaper than attaching it.
 * @param {Event} event */
function callHandler(event) {
  drawn.get(/** @type {Node} */ (event.currentTarget))?.props[`on${event.type}`](event);
}
