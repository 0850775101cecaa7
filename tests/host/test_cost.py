"""What keeps steering cheap, counted and not timed."""

import sys
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

import pytest
import torch
from host.literal import relative_error
from host.shared import shared_rig
from torch.overrides import TorchFunctionMode

from harness.inprocess import run_node

OVERRIDE = "optimized_attention_override"
# Each reads a tensor on the host or makes one from the host's data, and so waits for a GPU.
WAITS = {"item", "tolist", "numpy", "cpu", "__bool__", "__int__", "__float__", "__index__", "__array__"}
WAITS |= {"nonzero", "unique", "equal", "masked_select", "tensor", "as_tensor", "new_tensor"}
CASES = [(name, method) for name in ("wan", "ltx guide", "sd15") for method in ("default", "MOVi", "separate prompts")]
CASES += [("ltx-2", "default"), ("hunyuan", "default"), ("cogvideox", "MOVi")]


class Waits(TorchFunctionMode):
    def __init__(self):
        super().__init__()
        self.counts = Counter()

    def __torch_function__(self, function, types, args=(), kwargs=None):
        if function.__name__ in WAITS:
            self.counts[function.__name__] += 1
        return function(*args, **kwargs or {})


def each_pass(rig, model, positive, watch):
    """What `watch()`, a context manager, gives for each call of the network. All three are inside every window."""
    network, seen, stack = model.model.diffusion_model, [], ExitStack()
    inputs = {"noise_seed": 1, "steps": 200, "end_at_step": 3, "return_with_leftover_noise": "enable", "cfg": 3.0}
    with (
        network.register_forward_pre_hook(lambda *_: seen.append(stack.enter_context(watch()))),
        network.register_forward_hook(lambda *_: stack.close(), always_call=True),
    ):
        run_node("KSamplerAdvanced", model=model, **rig.inputs(positive, rig.encode("a dog and a cat")), **inputs)
    return seen


@pytest.mark.parametrize(("name", "method"), CASES)
def test_after_the_first_step_the_network_waits_no_more_often_than_a_plain_one(name, method):
    rig = shared_rig(name)
    model, positive = rig.steer(method=method)
    steered, plain = ([waits.counts for waits in each_pass(rig, each, positive, Waits)] for each in (model, rig.model))
    later = len(plain) // 3
    assert later and steered[later:] == plain[later:]


@pytest.mark.parametrize(("name", "method"), CASES)
def test_a_run_plans_once_for_each_grid(name, method):
    rig, calls = shared_rig(name), Counter()
    model, positive = rig.steer(method=method)

    def count(frame, event, _):
        if event == "call" and "stagewright" in (path := Path(frame.f_code.co_filename)).parts[-3:-1]:
            calls[path.stem, frame.f_code.co_name] += 1

    def calls_in(steps):
        calls.clear()
        inputs = {"noise_seed": 1, "steps": 200, "end_at_step": steps, **rig.inputs(positive)}
        sys.setprofile(count)
        try:
            run_node("KSamplerAdvanced", model=model, return_with_leftover_noise="enable", **inputs)
        finally:
            sys.setprofile(None)
        return calls.copy()

    once = calls_in(1)
    again = calls_in(2) - once
    assert once["positives", "_plan"] == (2 if name == "sd15" else 1)  # the tiny UNet has two levels
    assert again["attention_patch", "attend"]
    assert not [call for call in again if call[0] in ("grid", "groups") or call[1] in ("_plan", "__init__")]


@pytest.mark.parametrize("method", ["default", "separate prompts"])
def test_steps_after_the_window_get_no_hook_and_the_plain_prompt(method):
    from comfy.patcher_extension import WrappersMP

    rig, steps = shared_rig("wan"), []

    def watch(forward, x, timestep, context, *args, **kwargs):
        steps.append((float(timestep[0]) > 670, OVERRIDE in args[-1], context.shape[1]))
        return forward(x, timestep, context, *args, **kwargs)

    model, positive = rig.steer(method=method)
    model.add_wrapper(WrappersMP.DIFFUSION_MODEL, watch)
    rig.sample(model, positive, steps=8)
    assert all(hooked for inside, hooked, _ in steps if inside)
    assert {step for step in steps if not step[0]} == {(False, False, 512)}


@pytest.mark.parametrize("method", ["default", "MOVi", "separate prompts"])
def test_wans_padding_is_one_key_unless_another_pack_has_a_hand_in_attention(method, monkeypatch):
    import comfy.ops

    rig, lengths, kernel = shared_rig("wan"), set(), comfy.ops.scaled_dot_product_attention
    model, positive = rig.steer(method=method)

    def measuring(q, k, v, **kwargs):
        assert kwargs["attn_mask"] is None
        lengths.add(k.shape[2])
        return kernel(q, k, v, **kwargs)

    def sample(model):
        lengths.clear()
        return rig.sample(model, positive, positive, cfg=1.0, steps=1), max(lengths)

    overridden, patched = model.clone(), model.clone()
    overridden.model_options["transformer_options"][OVERRIDE] = lambda backend, *args, **kw: backend(*args, **kw)
    path = "diffusion_model.blocks.0.cross_attn.forward"
    patched.add_object_patch(path, patched.get_model_object(path))
    monkeypatch.setattr(comfy.ops, "scaled_dot_product_attention", measuring)
    folded, longest = sample(model)
    assert longest == 3 * 5 * 7  # the video attending to itself
    for other in (overridden, patched):
        video, longest = sample(other)
        assert longest >= 512 and relative_error(video, folded) < 1e-5


def test_padding_that_another_pack_has_changed_is_not_folded():
    from comfy.patcher_extension import WrappersMP

    def noising(apply_model, x, t, concat, text, *args, **extra):
        noise = torch.randn(text.shape, generator=torch.Generator().manual_seed(0))
        return apply_model(x, t, concat, text + noise.to(text), *args, **extra)

    rig = shared_rig("wan")
    noised = rig.model.clone()
    noised.add_wrapper(WrappersMP.APPLY_MODEL, noising)
    inputs = {"model": noised, "noise": False, "method": "MOVi", "own_scale": 1, "rival_scale": 1}
    model, positive = rig.steer(**inputs)
    assert relative_error(rig.sample(model, positive), rig.sample(noised, positive)) < 1e-5
