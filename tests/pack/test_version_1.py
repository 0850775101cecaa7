"""Files that release 0.1.0 saved, which every later release must open whole. Never write them again.

In data/version_1/, the scene has every field. The `dataset` command cut one clip to it, and `train` made the adapter
from that on the miniature LTX-Video. encoded.safetensors is what the adapter's encoder then made of the clip's graph.
"""

import json

import pytest
import torch
from safetensors import safe_open
from safetensors.torch import load_file

from harness.inprocess import pack_module, run_node
from harness.install import ROOT
from stagewright.graphvid.adapter import read_adapter
from stagewright.scene import read_scene
from stagewright.training.dataset import Dataset

SAVED = ROOT / "tests" / "data" / "version_1"
ADAPTER, DATASET = SAVED / "adapter.safetensors", SAVED / "dataset"


def holds(opened, saved):
    """Whether all that was saved is there. A later release may add fields."""
    if isinstance(saved, dict):
        return all(name in opened and holds(opened[name], value) for name, value in saved.items())
    if isinstance(saved, list):
        return len(opened) == len(saved) and all(map(holds, opened, saved))
    return opened == saved


@pytest.mark.parametrize("path", [SAVED / "scene.json", SAVED.with_name("scene_v1.json")], ids=lambda path: path.name)
def test_the_scene(path):
    assert holds(read_scene(path).model_dump(mode="json"), json.loads(path.read_bytes()))


def test_the_data_set():
    dataset = Dataset(DATASET)
    assert holds(dataset.index.model_dump(mode="json"), json.loads((DATASET / "dataset.json").read_bytes()))
    (clip,) = DATASET.glob("clips/*.safetensors")
    opened = {"latent": dataset[0].latent, "prompt": dataset[0].prompt, **vars(dataset[0].graph)}
    assert all(torch.equal(opened[name], tensor) for name, tensor in load_file(clip).items())


def test_the_adapter_encodes_a_graph_as_it_did():
    adapter = read_adapter(ADAPTER)
    with safe_open(ADAPTER, "pt") as file:
        assert holds(adapter.card.model_dump(mode="json"), json.loads(file.metadata()["stagewright_graphvid"]))
    encoded = adapter.encoder()([Dataset(DATASET)[0].graph], 2, 3)
    made = {"tokens": encoded.tokens, "marks": encoded.marks}
    torch.testing.assert_close(made, load_file(SAVED / "encoded.safetensors"), atol=1e-4, rtol=1e-4)


def test_the_adapter_goes_on_its_model_and_trains_further_on_the_data_set(comfyui, tmp_path):
    import folder_paths

    folder_paths.add_model_folder_path("graphvid", str(SAVED))
    model, clip, vae = run_node("StagewrightSandboxLtxLoader").args
    scene = run_node("StagewrightSceneBuilder", scene_json=(SAVED / "scene.json").read_text("utf-8"))[0]
    inputs = {"model": model, "clip": clip, "vae": vae, "scene": scene, "image": torch.rand(1, 64, 96, 3)}
    applied = run_node("StagewrightGraphVidApply", adapter=ADAPTER.name, **inputs)[0]
    saved = load_file(ADAPTER)
    assert {key.removesuffix("weight") + "alpha" for key in applied.patches} == {n for n in saved if "alpha" in n}

    sizes = {"width": 4, "rank": 1, "alpha": 0.5, "steps": 1, "batch": 1, "learning_rate": 1e-9}
    settings = pack_module("stagewright.training.settings").Settings(**sizes)
    dataset = pack_module("stagewright.training.dataset").Dataset(DATASET)
    train = pack_module("stagewright.host.graphvid.training").train
    train(model, None, dataset, settings, tmp_path, lambda *_: None, ADAPTER)
    further = load_file(tmp_path / ADAPTER.name)
    torch.testing.assert_close({name: further[name] for name in saved}, saved)
