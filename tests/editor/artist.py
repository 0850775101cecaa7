"""Works the editor as a person does: with real pointer and key events, at places read from the screen."""

import json

from harness.browser import Frontend

BUILDER = "StagewrightSceneBuilder"
TITLE = (400, 135)  # where a click selects the editor's node

# The nodes around the editor are set up by script. The editor's node fills the window and the rest lie beside it.
_BUILD = """async (nodes) => {
    const graph = new LGraph();
    for (const [place, [id, { class_type, inputs }]] of Object.entries(nodes).entries()) {
        const node = LiteGraph.createNode(class_type);
        if (!node) throw new Error(`The server has no ${class_type}. Its log says why.`);
        node.id = Number(id);
        node.pos = id === "1" ? [120, 150] : [1000, 150 + 60 * place];
        graph.add(node);
    }
    for (const [id, { inputs }] of Object.entries(nodes)) {
        const node = graph.getNodeById(id);
        for (const [name, value] of Object.entries(inputs)) {
            if (Array.isArray(value)) graph.getNodeById(value[0]).connect(value[1], node, node.findInputSlot(name));
            else node.widgets.find((widget) => widget.name === name).value = value;
        }
    }
    const workflow = JSON.parse(JSON.stringify(graph.serialize()));
    graph.clear();
    workflow.id = crypto.randomUUID();
    workflow.extra = { ...workflow.extra, ds: { scale: 1, offset: [0, 0] } };
    const tabs = app.extensionManager.workflow;
    const earlier = [...tabs.openWorkflows];
    await app.loadGraphData(workflow);
    for (const tab of earlier) if (tab.path !== tabs.activeWorkflow.path) await tabs.closeWorkflow(tab);
}"""
_SETTLED = """async () => {
    const frame = () => new Promise(requestAnimationFrame);
    const all = (selector) => [...document.querySelectorAll(selector)];
    const layout = () => JSON.stringify(all(".sw-frame").map((each) => each.getBoundingClientRect()));
    const busy = () => app.extensionManager.workflow.activeWorkflow.changeTracker._restoringState
        || !all(".sw-editor").some((editor) => editor.checkVisibility())
        || all(".sw-editor[aria-busy=true]").length
        || all(".sw-frame img").some((picture) => !picture.complete);
    const deadline = performance.now() + 60000;
    for (let calm = 0, before; calm < 3; ) {
        await frame();
        calm = !busy() && before === layout() ? calm + 1 : 0;
        before = layout();
        if (performance.now() > deadline) throw new Error("The editor never came to rest.");
    }
}"""
_TEXTS = f"""() => [app.rootGraph, ...app.rootGraph.subgraphs.values()]
    .flatMap((graph) => graph.nodes).filter((node) => node.type === "{BUILDER}").map((node) => node.widgets[0].value)"""


def node(class_type, **inputs):
    return {"class_type": class_type, "inputs": inputs}


class Artist:
    def __init__(self, frontend: Frontend):
        self.frontend, self.page = frontend, frontend.page
        self.editor = self.page.locator(".sw-editor:visible").first
        self.actions = 0

    def open(self, scene="", others=None, **wires):
        """A new tab with the editor as node 1, and a stock output node after it."""
        text = scene if isinstance(scene, str) else json.dumps(scene)
        nodes = {"1": node(BUILDER, scene_json=text, **wires), "2": node("PreviewAny", source=["1", 0])}
        self.page.evaluate(_BUILD, {**nodes, **(others or {})})
        self.settle()
        self.actions = 0

    def settle(self):
        self.page.evaluate(_SETTLED)

    @property
    def texts(self):
        return self.page.evaluate(_TEXTS)

    @property
    def scene(self):
        return json.loads(self.texts[0])

    def find(self, selector):
        return self.editor.locator(selector)

    def button(self, name):
        return self.editor.get_by_role("button", name=name, exact=True)

    def on_stage(self, x, y):
        """Shares of the frame -> a place on the screen."""
        frame = self.find(".sw-frame").bounding_box()
        return frame["x"] + x * frame["width"], frame["y"] + y * frame["height"]

    def on_timeline(self, t, row=".sw-ruler"):
        lane = self.find(f"{row} .sw-lane").bounding_box()
        return lane["x"] + t * lane["width"], lane["y"] + lane["height"] / 2

    def middle(self, selector):
        box = self.find(selector).bounding_box()
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    def shown_box(self, object_id):
        """The box that the stage draws, in shares of the frame."""
        frame = self.find(".sw-frame").evaluate("({ style: s }) => [s.left, s.top, s.width, s.height].map(parseFloat)")
        x, y, width, height = self.find(f".sw-box[data-object='{object_id}']").evaluate(
            "(box) => ['x', 'y', 'width', 'height'].map((name) => Number(box.getAttribute(name)))"
        )
        corners = (x, y, x + width, y + height)
        return [round((value - frame[axis % 2]) / frame[2 + axis % 2], 5) for axis, value in enumerate(corners)]

    def hold(self, start, end):
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=3)

    def drag(self, start, end):
        self.hold(start, end)
        self.page.mouse.up()
        self._acted()

    def click(self, target, **options):
        """A button's name, or a place on the screen."""
        if isinstance(target, str):
            self.button(target).click(**options)
        else:
            self.page.mouse.click(*target, **options)
        self._acted()

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
            self._acted()

    def answer(self, text):
        self.page.keyboard.type(text)
        self.press("Enter")

    def draw(self, label, box):
        self.drag(self.on_stage(*box[:2]), self.on_stage(*box[2:]))
        self.answer(label)

    def arrow(self, source, end):
        """From an object's socket to another object, by its id, or to a place on the screen."""
        end = self.middle(f".sw-box[data-object='{end}']") if isinstance(end, str) else end
        self.drag(self.middle(f".sw-socket[data-object='{source}']"), end)

    def run(self):
        """Queues the workflow and returns the node's output as the stock Preview Any node prints it."""
        outputs = self.frontend.queue()
        self.settle()
        return outputs["2"]["text"][0]

    def _acted(self):
        self.actions += 1
        self.settle()
