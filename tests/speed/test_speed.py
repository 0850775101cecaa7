"""The speed benchmark runs, and each baseline computes what ours does. Nothing here looks at a time."""

import argparse
from contextlib import ExitStack

import pytest
import torch

from harness.inprocess import boot

boot()
import comfy.sample  # noqa: E402
import comfy.samplers  # noqa: E402

from benchmarks import speed  # noqa: E402
from benchmarks.speed import features, kernels, loading, measuring, models, steps  # noqa: E402
from benchmarks.speed.graphvid import workshop  # noqa: E402
from benchmarks.speed.scenes import crossing_scene  # noqa: E402
from stagewright.steering.grid import LatentGrid  # noqa: E402
from stagewright.steering.noise import LowPass, flow_noise, mix_bands  # noqa: E402

pytestmark = pytest.mark.skipif(measuring.GPU, reason="the tolerances are for 32 bits")
# These start ComfyUI again or load an LLM.
SLOW = ("plan/node", "plan/command", "dataset/command")


def rows(*only):
    parser = argparse.ArgumentParser()
    speed.add_arguments(parser)
    arguments = parser.parse_args(["--size=tiny", "--runs=1", "--only", *only], argparse.Namespace(seed=3))
    return {row["case"]: row for row in speed.run(arguments)}


def error(actual, expected):
    return float((actual - expected).norm() / expected.norm())


def test_loading_the_pack_imports_no_package_that_comfyui_has_not():
    assert loading.measure_loading()["packages"] == []


def test_every_race_gives_a_ratio_and_a_peak():
    found = rows("step", "dense", "reweight", "noise", "graphvid")
    variants = {f"step/{family}{variant}" for family in ("wan", "ltx") for variant in ("", "/30-objects", "/cfg-1")}
    others = {"step/joint", "step/joint/contrast", "dense-mask/wan", "reweight", "noise"}
    assert set(found) >= {*variants, *others, "graphvid/train", "graphvid/sample"}
    assert all(row["method"] == "default" and row["seconds"] > 0 for row in found.values())
    assert all(row["ratio"] > 0 and row["peak_mib"] > 0 for case, row in found.items() if "apply" not in case)


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[pytest.mark.slow] * (name in SLOW)) for name in features.FEATURES]
)
def test_every_feature_runs(name):
    case = f"{name}/{next(iter(features.FEATURES[name][1]))}"
    assert list(rows(case)) == [case]


def test_a_mistyped_case_is_an_error():
    with pytest.raises(ValueError, match="no case starts with steps"):
        rows("steps")


def test_the_gauges_see_what_is_held_at_once():
    def work():
        for _ in range(3):
            torch.ones(2**22).add(1)

    assert measuring.tensor_peak(work) == pytest.approx(2**25, abs=1024)
    features.release_free_memory()
    assert features.resident_peak(lambda: torch.ones(2**25)) == pytest.approx(2**27, rel=0.1)


@pytest.mark.parametrize("family", models.SIZES)
def test_a_dense_mask_gives_our_routing_and_the_plain_step_is_the_samplers(family):
    rig = models.load_family(family, "tiny")
    with ExitStack() as runs:
        sides = [steps.Side(method) for method in ("plain", "routing", "dense-mask", "default")]
        opened = [runs.enter_context(steps.open_side(rig, side, 0)) for side in sides]
        plain, routed, dense, default = (step() for step in opened)
    assert error(dense, routed) < 1e-4 < 1e-3 < min(error(plain, routed), error(default, routed))
    start, denoised = rig.latent["samples"], []
    inputs = comfy.sample.prepare_noise(start, 0), 5.0, comfy.samplers.sampler_object("euler"), models.SIGMAS[:2]
    prompts = rig.encode(crossing_scene(3, 0).prompt), rig.encode("")
    with torch.inference_mode():
        comfy.sample.sample_custom(rig.model, *inputs, *prompts, start, callback=lambda _, x, *__: denoised.append(x))
    torch.testing.assert_close(plain, denoised[0])


def test_the_literal_equations_give_what_ours_do():
    grid = LatentGrid(crossing_scene(3, 0), 5, 12, 20, 4)
    ours, literal = (side() for side in kernels.reweight_sides(grid).values())
    assert error(ours, literal) < 1e-5
    fresh, background, local = torch.randn(4, 5, 12, 20), torch.randn(4, 5, 12, 20), torch.randn(3, 4, 12, 20)
    literal = kernels.literal_noise(fresh, background, local, grid)
    flow = flow_noise(background.movedim(0, -1), local.movedim(1, -1), grid).movedim(-1, 0)
    assert error(mix_bands(flow, fresh, LowPass().gain(5, 12, 20), keep_variance=False), literal) < 1e-5


def test_diffusers_samples_and_learns_as_we_do():
    with workshop("tiny", 0) as shop:
        with shop.sampling_steps(3) as sides:
            peer, ours, plain = (step() for step in sides.values())
        assert error(peer, ours) < 1e-3 < 1e-2 < error(plain, ours)
        with shop.training_runs() as (ours, peer):
            assert ours.accumulate() == pytest.approx(peer.accumulate(), rel=1e-4)
            assert error(peer.gradients, ours.gradients) < 1e-3
