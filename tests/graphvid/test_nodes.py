import json
from dataclasses import replace

import pytest
import torch
from graphvid import tiny
from safetensors.torch import save_file

from harness import random_models
from harness.inprocess import pack_module, run_node
from stagewright.graphvid.adapter import CARD_KEY, read_adapter
from stagewright.graphvid.features import extract
from stagewright.graphvid.graph import graph_of
from stagewright.graphvid.schedule import sampling_sigmas
from stagewright.host.graphvid.backbone import trainable
from stagewright.host.graphvid.models import encoders_of
from stagewright.scene import validate_scene
from stagewright.training.dataset import Dataset
from stagewright.training.loop import Run
from stagewright.training.trainee import Condition

NAME = "nodes/adapter.safetensors"
PICTURE = tiny.video(0)[:1]


def adapters():
    return pack_module("stagewright.host.graphvid.folders").run_path("nodes")


@pytest.fixture(scope="module")
def trained():
    """The model, and a noisy latent with the trainer's own estimate of its clean video."""
    model, dataset = tiny.model(), Dataset(tiny.dataset_folder())
    with trainable(model, "fp32") as backbone:
        run = Run(backbone, dataset, tiny.settings(), adapters())
        run.train(lambda *_: None)
        example = dataset[0]
        with torch.no_grad():
            # Not the data set's own, which are rounded to 16 bits.
            prompt = encoders_of(tiny.clip(), None).text([tiny.SCENE["prompt"]])[0]
            noisy = torch.randn(1, *example.latent.shape, generator=torch.Generator().manual_seed(0))
            noisy[:, :, :1] = tiny.vae().encode(PICTURE)
            velocity = run.trainee.velocity(noisy, torch.ones(1), [Condition(prompt, example.graph)], tiny.SIZE.fps)
    return model, noisy, noisy - velocity


@pytest.fixture
def inputs(trained):
    return {"model": trained[0], "clip": tiny.clip(), "vae": tiny.vae(), "image": PICTURE, "scene": scene_of()}


def scene_of(**changes):
    return run_node("StagewrightSceneBuilder", scene_json=json.dumps(tiny.SCENE | changes))[0]


def apply(inputs, **changes):
    return run_node("StagewrightGraphVidApply", **{"adapter": NAME, **inputs, **changes})


def sample(inputs, **changes):
    return run_node("StagewrightGraphVidSampler", **{"adapter": NAME, "steps": 3, **inputs, **changes})[0]["samples"]


def ksample(model, positive, negative, latent, **settings):
    sides = {"positive": positive, "negative": negative}
    return run_node("KSampler", model=model, latent_image=latent, **sides, **{"steps": 2, **settings})[0]["samples"]


def differ(first, second):
    return (first - second).abs().max() > 1e-3


def test_the_saved_adapter_agrees_with_the_trained_model(trained, inputs):
    _, noisy, expected = trained
    once = sample(inputs, steps=1, cfg=1.0, seed=0)
    torch.testing.assert_close(once[:, :, 1:], expected[:, :, 1:], atol=1e-4, rtol=0)
    torch.testing.assert_close(once[:, :, 0], noisy[:, :, 0], atol=1e-5, rtol=0)  # it starts from the picture
    assert (sample(inputs, steps=1, cfg=1.0, strength=0.0) - once).abs().max() > 0.02


def test_a_data_set_holds_the_features_that_the_node_makes(trained):
    encoders = encoders_of(tiny.clip(), tiny.vae())
    with torch.inference_mode():
        fresh = extract(graph_of(validate_scene(tiny.SCENE), 1.5), encoders.video(PICTURE)[:, 0], encoders)
    torch.testing.assert_close(vars(fresh), vars(Dataset(tiny.dataset_folder())[0].graph), atol=1e-4, rtol=0)


def test_the_sampler_is_apply_with_the_stock_schedule(inputs):
    model, positive, negative, latent = apply(inputs).args
    sigmas = run_node("LTXVScheduler", steps=3, latent=latent)[0]
    torch.testing.assert_close(sampling_sigmas(3, latent["samples"]), sigmas)
    euler = run_node("KSamplerSelect", sampler_name="euler")[0]
    sides = {"positive": positive, "negative": negative, "latent_image": latent}
    custom = run_node("SamplerCustom", model=model, sampler=euler, sigmas=sigmas, cfg=3.0, noise_seed=0, **sides)[0]
    torch.testing.assert_close(custom["samples"], sample(inputs), atol=1e-4, rtol=0)


def test_only_the_positive_has_the_graph_and_the_prompt_comes_first(inputs):
    wired = {
        side: run_node("CLIPTextEncode", clip=tiny.clip(), text=text)[0]
        for side, text in (("positive", tiny.SCENE["prompt"]), ("negative", ""))
    }
    _, [(context, options)], [(other, other_options)], _ = apply(inputs, **wired).args
    words = int(wired["positive"][0][1]["attention_mask"].sum())
    assert (options["attention_mask"].sum(), other_options["attention_mask"].sum()) == (words + 3, 1)
    assert context.shape == other.shape
    assert torch.equal(context[:, :words], wired["positive"][0][0][:, :words])
    torch.testing.assert_close(sample(inputs, **wired), sample(inputs), atol=1e-4, rtol=0)


def test_a_very_long_prompt_does_not_lengthen_the_negative(inputs):
    scene = scene_of(prompt="a brown dog " * 50)
    _, positive, negative, _ = apply(inputs, scene=scene).args
    assert positive[0][0].shape[1] > 150 and negative[0][0].shape[1] == 8
    assert differ(sample(inputs, scene=scene), sample(inputs, scene=scene, cfg=1.0))


def test_a_zeroed_negative_has_no_marks(inputs):
    model, positive, negative, latent = apply(inputs).args
    zeroed = [run_node("ConditioningZeroOut", conditioning=side)[0] for side in (positive, negative)]
    first, second = (ksample(model, positive, side, latent) for side in zeroed)
    torch.testing.assert_close(first, second, atol=1e-3, rtol=0)


@pytest.mark.parametrize(
    "change",
    [
        lambda: {"seed": 1},
        lambda: {"cfg": 1.0},
        lambda: {"sampler_name": "heun"},
        lambda: {"frame_rate": 25.0},
        lambda: {"scene": scene_of(prompt="a grey cat")},
        lambda: {"scene": scene_of(relations=[tiny.PUSH | {"action": "lifts"}])},
        lambda: {"scene": scene_of(relations=[tiny.PUSH | {"source": "ball", "target": "dog"}])},
    ],
)
def test_each_input_changes_the_video(inputs, change):
    assert differ(sample(inputs), sample(inputs, **change()))


@pytest.mark.parametrize(
    ("picture", "widgets", "shape"),
    [
        ((640, 960), {}, (3, 2, 3)),
        ((900, 600), {}, (3, 3, 2)),
        ((64, 96), {"width": 192, "length": 30}, (5, 4, 6)),
        ((64, 96), {"width": 128, "height": 128}, (3, 4, 4)),
    ],
)
def test_the_video_takes_the_pictures_shape(inputs, picture, widgets, shape):
    assert apply(inputs, image=torch.rand(1, *picture, 4), **widgets)[3]["samples"].shape[2:] == shape


def test_the_report_says_what_was_understood_and_what_was_not(inputs):
    scene = scene_of(relations=[tiny.PUSH | {"span": [0.5, 1]}], aspect=1.0)
    report = apply(inputs, scene=scene, image=tiny.video(0)[:2]).ui.as_dict()["text"][0]
    for words in (
        "96 x 64, 17 frames at 16 fps: brown dog pushes red ball",
        "timing",
        "another shape",
        "first of the 2",
    ):
        assert words in report


def test_it_composes_with_both_steering_patches_and_another_lora(inputs):
    import comfy.sd

    scene, plain = inputs["scene"], sample(inputs)
    steered, positive = run_node("StagewrightAttention", model=inputs["model"], clip=tiny.clip(), scene=scene).args
    attended = sample(inputs, model=steered, positive=positive)
    both = run_node("StagewrightNoiseFlow", model=steered, scene=scene)[0]
    composed = sample(inputs, model=both, positive=positive)
    assert differ(plain, attended) and differ(attended, composed)
    assert differ(composed, sample(inputs, model=both, positive=positive, scene=scene_of(relations=[])))
    torch.testing.assert_close(composed[:, :, 0], plain[:, :, 0])
    other = comfy.sd.load_lora_for_models(
        inputs["model"], None, read_adapter(adapters() / "adapter.safetensors").lora(), 1, 0
    )[0]
    torch.testing.assert_close(sample(inputs, model=other), sample(inputs, strength=2.0), atol=1e-3, rtol=0)
    assert torch.equal(sample(inputs), plain)


def test_it_works_with_the_model_mostly_offloaded(inputs):
    model, positive, _, latent = apply(inputs, model=tiny.model()).args
    (context, options), sigma = positive[0], torch.ones(1)
    extra = {"attention_mask": options["attention_mask"], "transformer_options": {}}
    results = []
    for memory in (1, 0):  # bytes on the device; 0 is all of it
        with torch.inference_mode():
            model.patch_model(torch.device("cpu"), lowvram_model_memory=memory)
            assert model.model.model_lowvram == bool(memory)
            results.append(model.model.apply_model(latent["samples"], sigma, c_crossattn=context, **extra))
            model.unpatch_model(torch.device("cpu"))
    torch.testing.assert_close(*results, atol=1e-4, rtol=0)


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float8_e4m3fn])
def test_another_precision_is_the_same_model(inputs, dtype):
    import comfy.sd

    smaller = comfy.sd.load_diffusion_model(str(tiny.checkpoint()), model_options={"dtype": dtype})
    videos = [sample(inputs, model=model, cfg=1.0).flatten() for model in (smaller, inputs["model"])]
    assert 0.98 < torch.cosine_similarity(*videos, dim=0) < 1


def test_progress_is_shown_and_cancel_stops_it(inputs, monkeypatch):
    import comfy.model_management
    import comfy.utils

    seen = []

    def watch(value, total, *_, **__):
        seen.append((value, total))
        comfy.model_management.interrupt_current_processing()

    monkeypatch.setattr(comfy.utils, "PROGRESS_BAR_HOOK", watch)
    with pytest.raises(comfy.model_management.InterruptProcessingException):
        sample(inputs, steps=20)
    assert seen == [(1, 20)]


def reseeded(patcher, module):
    random_models.randomise(module(patcher), seed=1)
    return patcher


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda: {"model": random_models.wan()}, "model is WAN21.*LTX-Video"),
        (lambda: {"model": random_models.ltx(num_layers=3)}, "trained on tiny-ltx.*3 layers.*train an adapter"),
        (lambda: {"model": reseeded(random_models.ltx(), lambda model: model.model)}, "other weights"),
        (lambda: {"vae": random_models.wan_vae()}, "vae is not LTX"),
        (lambda: {"vae": reseeded(random_models.ltx_vae(), lambda vae: vae.first_stage_model)}, "vae is not the one"),
        (lambda: {"clip": reseeded(random_models.ltx_clip(), lambda clip: clip.cond_stage_model)}, "clip is not the"),
        (lambda: {"clip": random_models.sd15_clip()}, "clip is not LTX"),
        (lambda: {"scene": scene_of(objects=[tiny.DOG | {"id": n} for n in range(31)], relations=[])}, "31 objects"),
        (lambda: {"adapter": "missing.safetensors"}, "GraphVid Train.*no training.*template"),
        (lambda: {"adapter": str(adapters() / "adapter.safetensors")}, "is not in models/graphvid"),
        (lambda: {"adapter": "../graphvid/" + NAME}, "is not in models/graphvid"),
    ],
)
def test_wrong_inputs_are_named(inputs, change, words):
    with pytest.raises(ValueError, match=words):
        apply(inputs, **change())


def test_wrong_wiring_is_named(inputs):
    model, positive, negative, latent = apply(inputs).args
    with pytest.raises(ValueError, match="already has a GraphVid adapter"):
        apply(inputs, model=model)
    with pytest.raises(ValueError, match="already been through GraphVid"):
        apply(inputs, positive=positive)
    with pytest.raises(ValueError, match="holds no picture"):
        ksample(model, positive, negative, {"samples": latent["samples"]})


def renamed(old, new):
    def damage(adapter, path):
        replace(adapter, tensors={name.replace(old, new): value for name, value in adapter.tensors.items()}).write(path)

    return damage


def recarded(old, new):
    def damage(adapter, path):
        save_file(adapter.tensors, path, {CARD_KEY: adapter.card.model_dump_json().replace(old, new)})

    return damage


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (renamed("diffusion_model.", "transformer."), "matches no layer"),
        (renamed("blocks.1.", "blocks.7."), "matches no layer of model at .*blocks.7"),
        (renamed(".alpha", ".beta"), "matches no layer"),
        (recarded('"version":1', '"version":2'), "version 2.*Update the pack"),
        (recarded('"width":16', '"width":65536'), "does not have the sizes"),
        (recarded("{", "["), "not JSON"),
        (lambda adapter, path: save_file(adapter.lora(), path), "not made by Stagewright"),
        (lambda _, path: path.write_bytes((path.parent / "adapter.safetensors").read_bytes()[:-9]), "not a whole"),
    ],
)
def test_a_damaged_or_foreign_file_is_named(inputs, damage, words):
    import folder_paths

    damage(read_adapter(adapters() / "adapter.safetensors"), adapters() / "damaged.safetensors")
    folder_paths.filename_list_cache.clear()  # it goes by the folder's date, which is too coarse for a test
    with pytest.raises(ValueError, match=words):
        apply(inputs, adapter="nodes/damaged.safetensors")
