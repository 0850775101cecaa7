// Describes elements as plain data and brings the page in line with it. Strings only ever become text nodes.

/** @typedef {{ tag: string, props: Record<string, any>, children: Child[] }} Shape */
/** @typedef {Shape | string | boolean | null | undefined} Child */

const SVG = "http://www.w3.org/2000/svg";
/** @type {WeakMap<Node, Shape>} */
const drawn = new WeakMap();

/** `h("button.wide", { onclick }, "Go")`. Children are matched by place, so an absent one is `false`, not left out.
 * @type {(selector: string, props?: Record<string, any>, ...children: (Child | Child[])[]) => Shape} */
export function h(selector, props = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  if (props.class) classes.push(props.class);
  return { tag, props: { ...props, class: classes.join(" ") || undefined }, children: children.flat() };
}

/** The names whose values are true, for a `class`.
 * @type {(flags: Record<string, unknown>) => string} */
export const classes = (flags) => Object.keys(flags).filter((name) => flags[name]).join(" ");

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
  while (parent.childNodes.length > children.length) parent.lastChild?.remove();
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
  const namespace = shape.tag === "svg" ? SVG : parent.namespaceURI;
  const element = reused ? node : document.createElementNS(namespace, shape.tag);
  const old = reused ? before.props : {};
  draw(element, shape.children);
  for (const name in { ...old, ...shape.props }) {
    const value = shape.props[name];
    if (name === "value" || name.startsWith("on")) {
      if (Reflect.get(element, name) !== value) Reflect.set(element, name, value ?? null);
    } else if (value === old[name]) continue;
    else if (value === undefined || value === false) element.removeAttribute(name);
    else element.setAttribute(name, value);
  }
  drawn.set(element, shape);
  return element;
}
