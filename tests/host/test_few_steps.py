"""Windows are set in sigma, and must still catch a step of a distilled model's four."""

from dataclasses import replace

import pytest
import torch
from host.shared import shared_rig

from harness.inprocess import pack_module, run_node

NAMES = ["wan", "wan 2.2 5b picture", "vace reference", "ltx guide", "ltx-2", "hunyuan", "cogvideox", "minimax", "sd15"]


def first_step(rig, model, positive, scheduler):
    inputs = {"noise_seed": 1, "steps": 4, "end_at_step": 1, "cfg": 1.0, "scheduler": scheduler}
    latent = run_node("KSamplerAdvanced", model=model, **inputs, **rig.inputs(positive, positive))[0]["samples"]
    return latent.unbind()[0] if latent.is_nested else latent


def tuned(rig, **fields):
    model = rig.model.clone()
    model.model_options["stagewright_tuning"] = fields
    return replace(rig, model=model)


@pytest.mark.parametrize(("scheduler", "strength"), [("simple", 0.05), ("simple", 2), ("ddim_uniform", 0.05)])
@pytest.mark.parametrize("name", NAMES)
def test_route_contrast_and_carry_each_change_the_first_of_four_steps(name, scheduler, strength):
    rig = shared_rig(name)
    routed = tuned(rig, contrast=0, carry_blend=0)

    def step(rig, **widgets):
        return first_step(rig, *rig.steer(strength=strength, **widgets), scheduler)

    model, positive = routed.steer(strength=strength, noise=False)
    route = first_step(rig, model, positive, scheduler)
    assert not torch.allclose(route, first_step(rig, rig.model, positive, scheduler), atol=1e-4)
    assert not torch.equal(route, step(tuned(rig, carry_blend=0), noise=False))
    assert not torch.equal(step(tuned(rig, carry_blend=0)), step(rig))


def test_every_window_holds_the_first_step_at_every_strength():
    for family in pack_module("stagewright.host.families").FAMILIES:
        for strength in (0.001, *torch.arange(0.05, 2.01, 0.05).tolist()):
            tuning = family.tuning.at_strength(strength)
            assert max(tuning.route_above, tuning.contrast_above, tuning.carry_above) < 1
            assert min(tuning.contrast, tuning.carry_blend) > 0


def test_every_stock_scheduler_is_steered():
    import comfy.samplers

    rig = shared_rig("wan")
    model, positive = rig.steer(strength=0.05, noise=False)
    for scheduler in comfy.samplers.SCHEDULER_NAMES:
        steered, plain = (first_step(rig, each, positive, scheduler) for each in (model, rig.model))
        assert not torch.allclose(steered, plain, atol=1e-4), scheduler
