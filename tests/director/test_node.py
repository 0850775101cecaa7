import base64
import gc
import importlib
import io
import json
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from director.stand_in import PLAN, Reply, StandIn, chat, ollama_chat, refusal
from PIL import Image

from harness.inprocess import pack_module, run_node
from harness.install import ROOT
from harness.server import ServerError
from stagewright.director import Brief
from stagewright.errors import StagewrightError

KEY = "sk-test-7f3a9c0e5b1d48a2"
SEEN = {
    "prompt": "a woman lifts a helmet",
    "objects": [
        {"id": "woman", "label": "woman", "box": {"left": 40, "top": 30, "right": 710, "bottom": 1000}, "path": []},
        {"id": "helmet", "label": "helmet", "box": {"left": 540, "top": 670, "right": 990, "bottom": 1000}, "path": []},
    ],
    "relations": [{"source": "woman", "action": "lift", "target": "helmet"}],
}


def director(**inputs):
    return run_node("StagewrightDirector", **inputs)


def test_inputs_keep_their_order(comfyui):
    inputs = comfyui.NODE_CLASS_MAPPINGS["StagewrightDirector"].INPUT_TYPES()
    assert list(inputs["required"]) == ["prompt", "llm", "method", "seed"]
    assert list(inputs["optional"]) == ["image", "scene", "clip", "reply", "model"]
    assert inputs["required"]["seed"][1]["control_after_generate"] == "fixed"


def test_a_reply_needs_no_llm_and_the_summary_is_shown(comfyui):
    result = director(prompt="a dog pushes a ball", llm="not set up", reply=f"```json\n{json.dumps(PLAN)}\n```")
    assert result[0].prompt == "a dog pushes a ball"
    assert "dog > push > ball" in result.ui.as_dict()["text"][0]


def test_the_built_in_model_is_freed_after_a_plan_and_after_a_cancel(comfyui, monkeypatch):
    memory = importlib.import_module("comfy.model_management")
    local_model = pack_module("stagewright.director.builtin").LocalModel

    def loaded():
        return [item for item in gc.get_objects() if type(item) is local_model and item.network is not None]

    assert [item.label for item in director(prompt="a red circle", llm="smollm2-360m")[0].objects] == ["red circle"]
    assert loaded() == []
    write = local_model.write
    monkeypatch.setattr(local_model, "write", lambda *given: memory.interrupt_current_processing() or write(*given))
    with pytest.raises(memory.InterruptProcessingException) as held:
        director(prompt="a red circle", llm="smollm2-360m")
    assert held.traceback
    assert loaded() == []


def text_model(reply):
    """ComfyUI's own Qwen 3 classes at a tiny size, with the choice of each token taken from `reply`."""
    sd, encoder = (importlib.import_module(f"comfy.{name}") for name in ("sd", "text_encoders.z_image"))
    size = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 3, "num_attention_heads": 1}
    options = {"qwen3_4b_model_config": size | {"num_key_value_heads": 1}, "dtype": torch.float32}
    clip = sd.CLIP(
        SimpleNamespace(params={}, clip=encoder.te(), tokenizer=encoder.ZImageTokenizer), model_options=options
    )
    assert clip.cond_stage_model.qwen3_4b.num_layers == 3  # or the next line would fill 16 GB
    for weight in clip.cond_stage_model.parameters():
        weight.data.fill_(0.01)
    tokens = iter(clip.tokenizer.qwen3_4b.tokenizer.encode(reply))
    clip.cond_stage_model.qwen3_4b.transformer.sample_token = lambda *_, **__: torch.tensor([[next(tokens)]])
    return clip


def test_a_wired_text_model_plans_and_repairs(comfyui):
    clip = text_model(f"No idea.<|im_end|><think>hm</think>{json.dumps(PLAN)}<|im_end|>")
    assert [item.label for item in director(prompt="a dog", clip=clip)[0].objects] == ["brown dog", "red ball"]
    with pytest.raises(ValueError, match="clip cannot see image"):
        director(prompt="a dog", clip=clip, image=torch.zeros(1, 8, 8, 3))


def test_an_encoder_that_cannot_write_says_so(comfyui):
    with pytest.raises(ValueError, match="clip is a text encoder that cannot write"):
        director(prompt="a dog", clip=pack_module("sandbox.text").load_clip())


@pytest.fixture
def photograph():
    from skimage import data

    return Image.fromarray(data.astronaut()).resize((1536, 1024))


def test_a_picture_goes_downscaled_and_its_boxes_come_back(plan_on, photograph):
    with StandIn(chat(SEEN)) as server:
        scene = plan_on(server.url, Brief("", image=photograph))
    picture, _ = server.bodies[0]["messages"][1]["content"]
    sent = Image.open(io.BytesIO(base64.b64decode(picture["image_url"]["url"].removeprefix("data:image/jpeg;base64,"))))
    assert np.abs(np.asarray(sent, float) - photograph.resize((768, 512))).mean() < 4
    assert (scene.prompt, scene.aspect, scene.relations[0].action) == ("a woman lifts a helmet", 1.5, "lift")
    assert [item.keys[0].box for item in scene.objects] == [(0.04, 0.03, 0.71, 1), (0.54, 0.67, 0.99, 1)]


def test_ollama_gets_a_picture_only_if_its_model_can_see(plan_on, photograph):
    with StandIn(Reply({"capabilities": ["completion", "vision"]}), ollama_chat(SEEN)) as server:
        plan_on(server.url, Brief("", image=photograph), dialect="ollama")
    assert len(server.bodies[1]["messages"][1]["images"]) == 1
    with (
        StandIn(Reply({"capabilities": ["completion"]})) as server,
        pytest.raises(StagewrightError, match="cannot see"),
    ):
        plan_on(server.url, Brief("", image=photograph), dialect="ollama")


def test_the_command_prints_a_scene_or_one_line_of_error(profiles, photograph, tmp_path):
    photograph.save(picture := tmp_path / "first frame.png")
    with StandIn(chat(SEEN), refusal("no such model", 404)) as server:
        profiles.write_text(json.dumps({"mine": {"url": server.url, "model": "m"}}))
        command = [sys.executable, "-m", "stagewright", "plan", "she lifts it", "--llm", "mine", "--profiles", profiles]
        good, bad = (
            subprocess.run([*command, "--image", picture], capture_output=True, text=True, cwd=ROOT) for _ in "12"
        )
    assert (good.returncode, json.loads(good.stdout)["prompt"]) == (0, "she lifts it")
    assert (bad.returncode, bad.stdout, "no such model" in bad.stderr, "Traceback" in bad.stderr) == (
        1,
        "",
        True,
        False,
    )


def test_a_configured_key_goes_to_its_server_and_nowhere_else(server):
    """The stand-in echoes the key in every way that it can."""
    echo = {**PLAN, "objects": [{**PLAN["objects"][0], "label": f"dog {KEY}"}, PLAN["objects"][1]]}
    faults = [refusal(f"bad key {KEY}", 401), refusal(KEY * 40), Reply(KEY, 418), chat(None, refusal=KEY), chat(KEY)]
    profiles = server.home / "user" / "__stagewright" / "llm.json"
    profiles.parent.mkdir(parents=True, exist_ok=True)

    def workflow(seed):
        inputs = {"prompt": "a dog pushes a ball", "llm": "keyed", "method": "default", "seed": seed}
        saving = {"filename_prefix": "keyed/out"}
        return {
            "1": {"class_type": "StagewrightDirector", "inputs": inputs},
            "2": {"class_type": "PreviewAny", "inputs": {"source": ["1", 0]}},
            "3": {"class_type": "EmptyImage", "inputs": {"width": 64, "height": 64, "batch_size": 2, "color": 0}},
            "4": {"class_type": "SaveImage", "inputs": {"images": ["3", 0], **saving}},
            "5": {"class_type": "CreateVideo", "inputs": {"images": ["3", 0], "fps": 8}},
            "6": {
                "class_type": "SaveVideo",
                "inputs": {"video": ["5", 0], "format": "auto", "codec": "auto", **saving},
            },
        }

    with StandIn(chat(echo), *faults) as llm:
        profiles.write_text(json.dumps({"keyed": {"url": llm.url, "model": "m", "key": KEY}}))
        assert "dog [key]" in server.run(workflow(0), workflow={"nodes": [workflow(0)]})["2"]["text"][0]
        for seed in range(len(faults)):
            with pytest.raises(ServerError, match="llm"):
                server.run(workflow(seed + 1))
    assert {headers["Authorization"] for _, headers, _ in llm.requests} == {f"Bearer {KEY}"}

    saved = [path.read_bytes() for path in Path(server.home, "output", "keyed").iterdir()]
    assert len(saved) == 3
    assert all(b'"keyed' in content or b'\\"keyed' in content for content in saved)  # the workflow is in each
    routes = (
        "/history",
        "/queue",
        "/internal/logs",
        "/settings",
        "/object_info/StagewrightDirector",
        "/userdata?dir=.",
    )
    served = [server.http.get(route).content for route in (*routes, "/userdata/..%2F__stagewright%2Fllm.json")]
    assert b'"keyed"' in served[4]
    sent = json.dumps(llm.bodies).encode()
    assert not [content for content in (*saved, *served, sent, server.log.read_bytes()) if KEY[8:].encode() in content]
