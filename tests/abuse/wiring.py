"""Wires up any node that takes a scene, from its schema alone, so that a new node is swept with no change here."""

import json

from harness.server import ServerError

SCENE = "STAGEWRIGHT_SCENE"
PATIENCE = 120  # seconds for one workflow
WIDTH, HEIGHT = 96, 64
_SAMPLING = {"seed": 0, "steps": 2, "cfg": 1, "sampler_name": "euler", "scheduler": "simple", "denoise": 1}
_PLACE = {"x": 48, "y": 26, "resize_source": False}  # of the blue square in `scenes.pair`
_EDIT = json.dumps({"add": [{"id": "new", "label": "green circle", "path": ["left", "right"]}]})


def node(kind, **inputs):
    return {"class_type": kind, "inputs": inputs}


def takers(info):
    return [name for name in info if any(kind == SCENE for kind, *_ in inputs_of(info[name]).values())]


def inputs_of(schema):
    return schema["input"].get("required", {}) | schema["input"].get("optional", {})


def workflow(info, name, scene_json, length=5, **changes):
    """The node, named "it", with small inputs before it. Each output is sampled from if it is a MODEL, and checked."""
    declared, required = inputs_of(info[name]), info[name]["input"]["required"]
    size = {"width": WIDTH, "height": HEIGHT, "length": length}
    sampling = _SAMPLING | {"model": ["models", 0], "positive": ["text", 0], "negative": ["text", 0]}
    sampling["latent_image"] = ["latent", 0]
    loaders = ["StagewrightSandboxLoader", "StagewrightSandboxLtxLoader"][:: -1 if "adapter" in declared else 1]
    graph = {
        "scene": node("StagewrightSceneBuilder", scene_json=scene_json),
        "models": node(loaders[0]),
        "kept in the cache": node(loaders[1]),
        "ground": node("EmptyImage", width=WIDTH, height=HEIGHT, batch_size=1, color=0x404040),
        "square": node("EmptyImage", width=19, height=19, batch_size=1, color=0x0000FF),
        "picture": node("ImageCompositeMasked", destination=["ground", 0], source=["square", 0], **_PLACE),
        "text": node("CLIPTextEncode", clip=["models", 1], text=""),
        "latent": node("Wan22ImageToVideoLatent", vae=["models", 2], start_image=["picture", 0], batch_size=1, **size),
        "drafts": node("StagewrightDraftTakes", vae=["models", 2], takes=2, **sampling),
        "judged": node("GetImageSize", image=["drafts" if "drafts" in declared else "picture", 0]),
        "repeated": node("RepeatImageBatch", image=["picture", 0], amount=["judged", 2]),
        "seen": node("ImageToMask", image=["repeated", 0], channel="blue"),
    }
    wires = {SCENE: ["scene", 0], "MODEL": ["models", 0], "CLIP": ["models", 1], "VAE": ["models", 2]}
    wires |= {"IMAGE": ["picture", 0], "BOUNDING_BOX,MASK": ["seen", 0], "STAGEWRIGHT_DRAFTS": ["drafts", 1]}
    small = size | {"output_length": length, "steps": 2, "reply": _EDIT, "adapter": "sandbox_shapes.safetensors"}
    inputs = {}
    for field, (kind, options) in declared.items():
        if field in small:
            inputs[field] = small[field]
        elif kind == SCENE or field in required:
            inputs[field] = wires.get(kind) or (options["default"] if "default" in options else options["options"][0])
    graph["it"] = node(name, **inputs | changes)
    outputs = {kind: ["it", slot] for slot, kind in reversed(list(enumerate(info[name]["output"])))}
    ends = [["it", slot] for slot in range(len(info[name]["output"]))]
    if "MODEL" in outputs:
        own = {"model": "MODEL", "positive": "CONDITIONING", "latent_image": "LATENT"}
        graph["sampler"] = node("KSampler", **sampling | {to: outputs[of] for to, of in own.items() if of in outputs})
        ends.append(["sampler", 0])
    if "CLIP" in outputs:
        graph["encoded"] = node("CLIPTextEncode", clip=outputs["CLIP"], text=outputs.get("STRING", ""))
        ends.append(["encoded", 0])
    return graph | {f"end {number}": node("Finite", value=end) for number, end in enumerate(ends)}


def faults(server, workflows):
    """Runs them all, and gives the errors by the same keys."""
    queued, found = {key: server.queue(prompt) for key, prompt in workflows.items()}, {}
    for key, prompt_id in queued.items():
        try:
            server.wait(prompt_id, PATIENCE)
        except ServerError as error:
            found[key] = error
    server.http.post("/history", json={"clear": True})
    return found


def unclear(errors):
    """Those that are not a short message of ours."""
    return {
        key: f"{error.kind}: {error!s:.300}"
        for key, error in errors.items()
        if error.kind not in ("StagewrightError", "UnreadableWords") or len(str(error)) > 1000
    }


def training(name, **changes):
    settings = {"steps": 1, "batch": 1, "learning_rate": 1e-4, "rank": 1, "width": 4, "validation_clips": 0}
    inputs = {"model": ["models", 0], "vae": ["models", 2], "dataset": "squares", "name": name} | settings | changes
    return {"models": node("StagewrightSandboxLtxLoader"), "it": node("StagewrightGraphVidTrain", **inputs)}
