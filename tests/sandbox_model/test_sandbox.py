import random
import re

import numpy as np
import pytest
import torch

from benchmarks.sandbox_shots import SIZE, Studio, random_shots, true_video
from benchmarks.steering import measure
from harness.inprocess import pack_module, run_node
from sandbox import captions, codec, detector, world
from stagewright.scene import solve


@pytest.fixture(scope="module")
def studio():
    return Studio()


def score(video, shot):
    motion = solve(shot.scene, world.FRAMES)
    return detector.score(video, [colour for colour, _ in shot.cast], motion.boxes, motion.visible)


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


def test_benchmark_objects_travel_a_third_of_the_frame():
    for shot in random_shots(3, 20, seed=5):
        first, last = solve(shot.scene, 2).boxes[..., :2].swapaxes(0, 1)
        assert np.linalg.norm(last - first, axis=1).min() >= 1 / 3


def test_the_detector_passes_the_worlds_own_render():
    row = measure(true_video, list(random_shots(3, 24, seed=5)), "truth")
    assert (row["iou"] >= 0.85, row["present"], row["frozen"]) == (True, 1, 0)


def test_the_detector_sees_a_dropped_frame_and_a_frozen_wheel():
    shot = next(shot for shot in random_shots(2, 50, seed=5) if shot.cast[0][1] == "wheel")
    video = true_video(shot)
    dropped = video.copy()
    dropped[8] = 0.5
    assert not score(dropped, shot).present.any()

    x0, y0, x1, y1 = np.rint(solve(shot.scene, 1).boxes[0, 0] * [48, 32, 48, 32]).astype(int)
    pasted = np.full_like(video, 0.5)
    for frame in range(world.FRAMES):
        pasted[frame, : y1 - y0, frame : frame + x1 - x0] = video[0, y0:y1, x0:x1]
    assert (score(video, shot).frozen[0], score(pasted, shot).present[0], score(pasted, shot).frozen[0]) == (
        False,
        True,
        True,
    )


def test_steering_puts_objects_in_their_boxes(studio):
    shots = list(random_shots(2, 4, seed=5))
    steered = measure(lambda shot: studio.film(shot, {}, {}), shots, "default")
    assert steered["iou"] > 0.5 > 0.25 > measure(lambda shot: studio.film(shot, None, None), shots, "none")["iou"]
    assert steered["present"] == 1


def test_the_stock_picture_node_starts_the_video_from_a_picture(studio):
    (shot,) = random_shots(2, 1, seed=6)
    first = torch.from_numpy(true_video(shot)[:1]).repeat_interleave(8, 1).repeat_interleave(8, 2)
    latent = run_node("Wan22ImageToVideoLatent", vae=studio.vae, start_image=first, **SIZE)[0]
    video = studio.film(shot, {}, {}, latent_image=latent)
    assert abs(video[0] - true_video(shot)[0]).mean() < 0.01
    assert score(video, shot).iou.mean() > 0.4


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
