"""The patches beside caches, compilers, kernels, quantised or offloaded weights, and each other."""

import json
from dataclasses import replace

import pytest
import torch
from host.literal import relative_error, sample_literally
from host.rigs import OBJECTS, PROMPT, random_models, scene_of
from host.shared import shared_rig

from harness.inprocess import run_node

OVERRIDE = "optimized_attention_override"
METHODS = ["default", "MOVi", "separate prompts"]


@pytest.fixture(scope="module")
def rig():
    return shared_rig("wan")


def overridden(model, override):
    model = model.clone()
    model.model_options["transformer_options"][OVERRIDE] = override
    return model


def both_orders(rig, neighbour, **widgets):
    """Our patches after `neighbour(model)`, and before it."""
    model, positive = rig.steer(**widgets)
    return [rig.steer(model=neighbour(rig.model), **widgets)[0], neighbour(model)], positive


def check_against_oracle(rig, **settings):
    model, positive = rig.steer(noise=False)
    expected = sample_literally(rig, scene_of(), positive, "default", **settings)
    assert relative_error(rig.sample(model, positive, **settings), expected) < 1e-4
    assert relative_error(rig.sample(rig.model, positive, **settings), expected) > 1e-3


def dropping(backend, q, k, v, heads, mask=None, **kwargs):
    return backend(q, k, v, heads, **kwargs)


def refusing(backend, q, k, v, heads, mask=None, **kwargs):
    assert mask is None, "this kernel takes no mask"
    return backend(q, k, v, heads, **kwargs)


@pytest.mark.parametrize("override", [dropping, refusing])
@pytest.mark.parametrize(
    ("name", "method"),
    [*((name, method) for name in ("wan", "ltx", "sd15") for method in METHODS), ("cogvideox", "default")],
)
def test_a_kernel_that_drops_or_refuses_masks_loses_nothing_of_ours(name, method, override):
    # LTX-Video masks its own padding in the negative and in idle steps, which such a kernel spoils without us too.
    rig, settings = shared_rig(name), {"cfg": 1.0, "steps": 1} if name == "ltx" else {}
    models, positive = both_orders(rig, lambda model: overridden(model, override), method=method)
    expected = rig.sample(*rig.steer(method=method), **settings)
    for model in models:
        assert relative_error(rig.sample(model, positive, **settings), expected) < 1e-4


def test_a_kernel_that_takes_the_hook_from_inside_the_model_is_an_error(rig):
    from comfy.patcher_extension import WrappersMP

    def taking(forward, *args, **kwargs):
        return forward(*args[:-1], {**args[-1], OVERRIDE: dropping}, **kwargs)

    model, positive = rig.steer()
    model.add_wrapper(WrappersMP.DIFFUSION_MODEL, taking)
    with pytest.raises(ValueError, match="has replaced the model's attention"):
        rig.sample(model, positive)


def compiled(model, keys=("diffusion_model",)):
    """As the stock node does it, with a backend that needs no C++ compiler."""
    from comfy_api.torch_helpers import set_torch_compile_wrapper
    from comfy_extras.nodes_torch_compile import skip_torch_compile_dict

    model, options = model.clone(), {"guard_filter_fn": skip_torch_compile_dict}
    set_torch_compile_wrapper(model, lambda graph, inputs, **_: graph.forward, options, keys=list(keys))
    return model


@pytest.mark.parametrize(
    "keys",
    [
        ["diffusion_model.blocks.0", "diffusion_model.blocks.1"],
        pytest.param(["diffusion_model"], marks=pytest.mark.slow),
    ],
)
def test_one_compiled_model_runs_plain_then_steered_then_plain(rig, keys):
    torch.compiler.reset()
    fast, plain = compiled(rig.model, keys), rig.encode(PROMPT)
    runs = [{"strength": 0}, {}, {"scene": scene_of(OBJECTS[:1])}, {"method": "separate prompts"}, {"strength": 0}]
    for widgets in runs:
        actual, expected = (rig.sample(*rig.steer(model=model, **widgets), steps=6) for model in (fast, rig.model))
        assert relative_error(actual, expected) < 1e-4, widgets
    assert relative_error(rig.sample(fast, plain), rig.sample(rig.model, plain)) < 1e-4


@pytest.mark.parametrize("cache", ["EasyCache", "LazyCache"])
@pytest.mark.parametrize("name", ["wan", "ltx"])
def test_a_cache_skips_steps_of_the_steered_model(name, cache):
    rig, passes = shared_rig(name), []

    def cached(model, threshold=1.0):
        return run_node(cache, model=model, reuse_threshold=threshold, start_percent=0.0)[0]

    check_against_oracle(replace(rig, model=cached(rig.model)), steps=12)
    models, positive = both_orders(rig, cached)
    network = rig.model.model.diffusion_model
    with (network.head if name == "wan" else network.proj_out).register_forward_hook(lambda *_: passes.append(1)):
        videos = [rig.sample(model, positive, steps=12) for model in models]
    assert len(passes) < 2 * 12 and torch.equal(*videos)
    never_skipping = rig.sample(*rig.steer(model=cached(rig.model, 0.0)), steps=12)
    assert torch.equal(never_skipping, rig.sample(*rig.steer(), steps=12))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("name", ["wan", "ltx"])
def test_two_stages_split_inside_the_window_equal_one_run(name, method):
    rig = shared_rig(name)
    model, positive = rig.steer(method=method, noise=False)
    sampler = run_node("KSamplerSelect", sampler_name="euler")[0]
    sigmas = run_node("BasicScheduler", model=model, scheduler="simple", steps=8)[0]

    def stage(sigmas, **inputs):
        inputs = {**rig.inputs(positive), "sampler": sampler, "noise_seed": 1, "cfg": 3.0, **inputs}
        return run_node("SamplerCustom", model=model, sigmas=sigmas, **inputs)[0]

    for split in (2, 4):
        halves = stage(sigmas[split:], add_noise=False, latent_image=stage(sigmas[: split + 1]))
        assert relative_error(halves["samples"], stage(sigmas)["samples"]) < 1e-3


@pytest.mark.parametrize("name", ["wan", "ltx", "sd15"])
def test_after_a_latent_upscale_the_boxes_are_at_the_new_size(name):
    rig = shared_rig(name)
    model, positive = rig.steer(noise=False)
    small = {"samples": rig.sample(model, positive)}
    large = run_node("LatentUpscaleBy", samples=small, upscale_method="bilinear", scale_by=1.6)[0]
    second = replace(rig, shape=large["samples"].shape, condition=lambda *conds: (*conds[:2], large))
    expected = sample_literally(second, scene_of(), positive, "default", denoise=0.8)
    assert relative_error(second.sample(model, positive, denoise=0.8), expected) < 1e-4
    assert relative_error(second.sample(rig.model, positive, denoise=0.8), expected) > 5e-4
    # A light second pass lies below the windows: it is left to the model, and that is no error.
    assert torch.equal(second.sample(model, positive, denoise=0.1), second.sample(rig.model, positive, denoise=0.1))
    assert second.sample(*rig.steer(), denoise=0.1).isfinite().all()


@pytest.mark.parametrize("first", METHODS)
@pytest.mark.parametrize("second", METHODS)
def test_a_second_attention_patch_is_refused_unless_one_is_off(rig, first, second):
    with pytest.raises(ValueError, match="already been through Attention Reweight Patch"):
        rig.steer(model=rig.steer(method=first)[0], noise=False, method=second)
    off = rig.steer(method=first, strength=0)[0]
    assert torch.equal(rig.sample(*rig.steer(model=off, method=second)), rig.sample(*rig.steer(method=second)))


def test_the_two_patches_go_in_either_order_and_branches_do_not_meet(rig):
    model, positive = rig.steer()
    expected = rig.sample(model, positive)
    noised = run_node("StagewrightNoiseFlow", model=rig.model, scene=scene_of())[0]
    branch, other = rig.steer(model=noised, noise=False), rig.steer(scene_of(OBJECTS[:1]), noised, noise=False)
    assert not torch.equal(rig.sample(*other), expected)
    assert torch.equal(rig.sample(*branch), expected)


@pytest.mark.parametrize("kind", ["e4m3fn", "e5m2", "scaled"])
@pytest.mark.parametrize("name", ["wan", "ltx"])
def test_fp8_weights(name, kind):
    import comfy.sd

    rig = shared_rig(name)
    weights, sizes = rig.model.model.diffusion_model.state_dict(), rig.model.model.model_config.unet_config
    if kind == "scaled":
        for key in [
            key for key, weight in weights.items() if "blocks." in key and key.endswith("weight") and weight.ndim == 2
        ]:
            scale = weights[key].abs().max() / 448
            weights |= {key: (weights[key] / scale).to(torch.float8_e4m3fn), key[:-6] + "scale_weight": scale}
        weights["scaled_fp8"] = torch.zeros(0, dtype=torch.float8_e4m3fn)
    options = {} if kind == "scaled" else {"dtype": getattr(torch, f"float8_{kind}")}
    config = json.dumps({"transformer": {key: size for key, size in sizes.items() if key != "dtype"}})
    with torch.inference_mode():
        model = comfy.sd.load_diffusion_model_state_dict(weights, options, metadata={"config": config})
    assert any("float8" in str(weight.dtype) for weight in model.model.state_dict().values())
    model.set_model_compute_dtype(torch.float32)  # a GPU would choose 16 bits, which round too much to compare
    check_against_oracle(replace(rig, model=model))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("name", ["wan", "ltx"])
def test_offloaded_weights_with_a_lora_and_no_room_to_batch_the_negative(name, method):
    from comfy.patcher_extension import WrappersMP

    rig, sides = replace(shared_rig(name), model=getattr(random_models, name)()), []
    tuned = rig.model.clone()
    key = next(key for key in tuned.model.state_dict() if key.endswith(("cross_attn.v.weight", "attn2.to_v.weight")))
    tuned.add_patches({key: (tuned.model.state_dict()[key].flip(0).cpu(),)})
    model, positive = rig.steer(model=tuned, method=method)
    expected = rig.sample(model, positive)

    def offloading(sample, guider, *args):
        patcher = guider.model_patcher
        patcher.partially_unload(patcher.offload_device, patcher.model_size())
        assert patcher.lowvram_patch_counter() == 1
        return sample(guider, *args)

    def watching(apply_model, *args, **extra):
        sides.append(args[-1]["cond_or_uncond"])
        return apply_model(*args, **extra)

    model.add_wrapper(WrappersMP.SAMPLER_SAMPLE, offloading)
    model.add_wrapper(WrappersMP.APPLY_MODEL, watching)
    model.model.memory_usage_factor = 1e9
    assert relative_error(rig.sample(model, positive), expected) < 1e-4
    assert len(sides) == 6 and all(len(each) == 1 for each in sides)


@pytest.mark.parametrize("method", METHODS)
def test_cancelled_between_two_layers_a_guider_runs_again_at_another_size(rig, method):
    import comfy.model_management

    model, positive = rig.steer(method=method)
    guider = run_node("CFGGuider", model=model, positive=positive, negative=rig.encode("blurry"), cfg=3.0)[0]
    inputs = {
        "noise": run_node("RandomNoise", noise_seed=1)[0],
        "sampler": run_node("KSamplerSelect", sampler_name="euler")[0],
        "sigmas": run_node("BasicScheduler", model=model, scheduler="simple", steps=3)[0],
    }

    def sample(shape):
        return run_node("SamplerCustomAdvanced", guider=guider, latent_image={"samples": torch.zeros(shape)}, **inputs)

    first_layer = rig.model.model.diffusion_model.blocks[0].cross_attn
    with (
        first_layer.register_forward_hook(lambda *_: comfy.model_management.interrupt_current_processing()),
        pytest.raises(comfy.model_management.InterruptProcessingException),
    ):
        sample((1, 16, 2, 6, 8))
    assert torch.equal(sample(rig.shape)[0]["samples"], rig.sample(*rig.steer(method=method)))
