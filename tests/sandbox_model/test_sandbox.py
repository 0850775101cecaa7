import random
import re

import pytest
import torch

from benchmarks.sandbox_shots import Studio, random_shots, true_video
from benchmarks.steering.measures import measure
from harness.inprocess import pack_module, run_node
from sandbox import captions, codec, schedules
from stagewright.scene import validate_scene


@pytest.fixture(scope="module")
def studio():
    return Studio()


def test_captions_name_every_object_and_no_place_or_direction():
    rng = random.Random(0)
    for _ in range(2000):
        cast = captions.random_cast(rng)
        caption = captions.random_caption(cast, rng).lower()
        assert all(f"{colour} {shape}" in caption for colour, shape in cast)
        assert not re.search(
            r"\b(left|right|up|down|top|bottom|above|below|middle|centre|across|rises|falls)\b", caption
        )


def test_the_codec_is_lossless_and_causal():
    video = torch.rand(2, 9, 4, 6, 3)
    latent = codec.fold(video)
    torch.testing.assert_close(codec.unfold(latent), video)
    assert torch.equal(latent[:, :, :2], codec.fold(video[:, :5]))


def test_steering_puts_objects_in_their_boxes(studio):
    shots = list(random_shots(2, 4, seed=5))
    steered = measure(lambda shot: studio.film(shot, {}, {}), shots, "default")
    assert steered["iou"] > 0.5 > 0.25 > measure(lambda shot: studio.film(shot, None, None), shots, "none")["iou"]
    assert steered["present"] == 1


def test_a_faint_object_is_brought_out_at_cfg_1(studio):
    shots = list(random_shots(3, 8, seed=5))
    assert measure(lambda shot: studio.film(shot, {}, {}, cfg=1.0, steps=6), shots, "default")["present"] == 1


@pytest.mark.parametrize("drag", [None, {}])
def test_carry_reads_the_picture_and_not_the_prediction_for_its_frame(studio, drag):
    (shot,) = random_shots(2, 1, seed=6, entering=False)
    video = studio.film_from_picture(shot, {}, {}, drag)
    assert abs(video[0] - true_video(shot)[0]).mean() < 0.01
    row = measure(lambda _: video, [shot], "default")
    assert (row["iou"] > 0.65, row["stray"], row["imprint"]) == (True, 0, 0)


def test_the_dragged_clip_alone_fails_the_pose_measure(studio):
    row = measure(studio.paste, list(random_shots(3, 4, seed=5, entering=False)), "paste")
    assert (row["iou"] > 0.8, row["frozen"]) == (True, 1)


def test_the_other_schedule_is_stable_diffusions(comfyui):
    import comfy.model_sampling

    levels = schedules.stable_diffusion_levels()
    theirs = comfy.model_sampling.ModelSamplingDiscrete().sigmas
    torch.testing.assert_close(levels / (1 - levels), theirs, atol=1e-4, rtol=1e-3)


def test_the_loaders_tuning_stays_on_its_own_model(studio):
    families, loader = pack_module("stagewright.host.families"), pack_module("sandbox.loader")
    assert families.tuning_of(studio.model.clone()) != families.family_of(studio.model).tuning
    assert loader.WEIGHTS.stat().st_size <= 10_000_000


def test_training_writes_weights_that_the_loader_samples(studio, tmp_path, monkeypatch):
    from sandbox import train

    monkeypatch.setattr(train, "STAGES", 2)
    train.train(pack_module("sandbox.text").load_clip(), tmp_path / "new.safetensors", train.Recipe(4, 1, 4))
    monkeypatch.setattr(pack_module("sandbox.loader"), "WEIGHTS", tmp_path / "new.safetensors")
    video = Studio().film(next(random_shots(2, 1, seed=0)), None, None, steps=1)
    assert 0 < video.std() < 0.1


def test_the_stock_tiled_nodes_take_the_vae(studio):
    latent = run_node("VAEEncodeTiled", vae=studio.vae, pixels=torch.full((6, 70, 90, 3), 0.25))[0]
    frames = run_node("VAEDecodeTiled", vae=studio.vae, samples=latent)[0]
    torch.testing.assert_close(frames, torch.full((5, 64, 80, 3), 0.25))


@pytest.mark.parametrize("field", ["label", "prompt", "background"])
def test_separate_prompts_refuse_text_past_the_limits(studio, field):
    texts = {"label": "red circle", "prompt": "a red circle", "background": "", field: "red " * 2501}
    objects = [{"id": "a", "label": texts.pop("label"), "keys": [{"t": 0, "box": [0, 0, 0.5, 0.5]}]}]
    inputs = {"model": studio.model, "clip": studio.clip, "scene": validate_scene({"objects": objects})}
    with pytest.raises(ValueError, match=f"{field} .*past the limit"):
        run_node("StagewrightAttention", method="separate prompts", **inputs, **texts)
