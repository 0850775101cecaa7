"""The patches among other nodes: two stages, custom samplers, other packs' patches, and wrong wiring."""

import pytest
import torch
from host.literal import relative_error
from host.rigs import OBJECTS, PROMPT, build, random_models, scene_of

from harness.inprocess import pack_module, run_node

OVERRIDE = "optimized_attention_override"


@pytest.fixture(scope="module")
def rig():
    return build("wan")


def with_option(model, key, value):
    model = model.clone()
    model.model_options["transformer_options"][key] = value
    return model


def stage(rig, model, positive, first, last, latent=None):
    inputs = {**rig.inputs(positive), **({"latent_image": latent} if latent else {})}
    flags = {"add_noise": "disable" if first else "enable", "return_with_leftover_noise": "enable"}
    steps = {"steps": 8, "start_at_step": first, "end_at_step": last}
    return run_node("KSamplerAdvanced", model=model, noise_seed=1, cfg=3.0, **inputs, **flags, **steps)[0]


def test_two_models_share_either_positive_and_equal_one_run():
    rig = build("wan 2.2 picture")
    (high, high_positive), (low, low_positive) = rig.steer(), rig.steer(model=build("wan 2.2 picture").model)
    whole = stage(rig, high, high_positive, 0, 8)["samples"]
    for positive in (high_positive, low_positive):
        halves = stage(rig, low, positive, 4, 8, stage(rig, high, positive, 0, 4))["samples"]
        assert relative_error(halves, whole) < 1e-3


def test_the_second_stage_keeps_its_noise_and_may_lie_outside_the_window(rig):
    model, positive = rig.steer()
    noise_only = run_node("StagewrightNoiseFlow", model=rig.model, scene=scene_of())[0]
    for patched, split in ((noise_only, 1), (model, 7)):
        first = stage(rig, model, positive, 0, split)
        steered, plain = (stage(rig, second, positive, split, 8, first)["samples"] for second in (patched, rig.model))
        assert torch.equal(steered, plain)


def test_a_custom_sampler_gives_the_ksamplers_video(rig):
    model, positive = rig.steer()
    inputs = rig.inputs(positive)
    custom = run_node(
        "SamplerCustomAdvanced",
        noise=run_node("RandomNoise", noise_seed=1)[0],
        guider=run_node("BasicGuider", model=model, conditioning=positive)[0],
        sampler=run_node("KSamplerSelect", sampler_name="euler")[0],
        sigmas=run_node("BasicScheduler", model=model, scheduler="simple", steps=3)[0],
        latent_image=inputs["latent_image"],
    )[0]
    assert torch.equal(custom["samples"], rig.sample(model, positive, cfg=1.0))


@pytest.mark.parametrize("name", ["wan", "ltx", "sd15"])
def test_another_packs_kernel_runs_every_call_in_either_order_and_never_gets_our_mask(name):
    rig, masks = build(name), []

    def halving(backend, q, k, v, heads, mask=None, **kwargs):
        masks.append(mask)
        return backend(q, k, v, heads, mask=mask, **kwargs) / 2

    ours, positive = rig.steer()
    theirs_first = rig.sample(*rig.steer(model=with_option(rig.model, OVERRIDE, halving)), cfg=1.0, steps=1)
    assert masks and all(mask is None for mask in masks)
    assert torch.equal(theirs_first, rig.sample(with_option(ours, OVERRIDE, halving), positive, cfg=1.0, steps=1))
    assert not torch.equal(theirs_first, rig.sample(ours, positive, cfg=1.0, steps=1))
    assert not torch.equal(
        theirs_first, rig.sample(with_option(rig.model, OVERRIDE, halving), positive, cfg=1.0, steps=1)
    )


@pytest.mark.parametrize("backend", ["attention_sub_quad", "attention_split", "attention_basic"])
@pytest.mark.parametrize("name", ["wan", "ltx"])
def test_every_stock_kernel_agrees(name, backend):
    import comfy.ldm.modules.attention

    rig, kernel = build(name), getattr(comfy.ldm.modules.attention, backend)
    model, positive = rig.steer()
    other = with_option(model, OVERRIDE, lambda _, *args, **kwargs: kernel(*args, **kwargs))
    assert relative_error(rig.sample(other, positive), rig.sample(model, positive)) < 1e-3


@pytest.mark.parametrize("method", ["default", "separate prompts"])
def test_a_unet_patch_that_replaces_the_text_attention_is_steered_too(method):
    from comfy.ldm.modules.attention import optimized_attention

    rig = build("sd15")
    model, positive = rig.steer(method=method)
    replaced = model.clone()
    replaced.set_model_attn2_replace(lambda q, k, v, extra: optimized_attention(q, k, v, extra["n_heads"]), "middle", 0)
    assert relative_error(rig.sample(replaced, positive), rig.sample(model, positive)) < 1e-3


def test_context_windows_see_their_own_frames(rig):
    """An object that shows only at the end changes no frame of a window that does not reach it."""
    long = rig.sized(1, 16, 8, 6, 8)
    windows = {"context_length": 4, "context_overlap": 0, "context_schedule": "standard_static", "dim": 2}
    windowed = run_node("ContextWindowsManual", model=rig.model, fuse_method="flat", **windows)[0]
    late = scene_of([{**OBJECTS[0], "visible": [0.8, 1]}])
    model, positive = long.steer(late, windowed, noise=False, method="MOVi")
    change = (long.sample(model, positive) - long.sample(windowed, positive)).abs().amax((0, 1, 3, 4))
    assert change[:4].max() < 1e-4 < 0.01 < change[-1]


@pytest.mark.parametrize("name", ["wan 2.2 picture", "wan 2.2 5b picture", "ltx picture", "ltx guide"])
def test_carry_never_writes_to_conditioned_frames(name):
    from comfy.patcher_extension import WrappersMP

    rig, before, after = build(name), [], []

    def outermost(predict, *args, **kwargs):
        after.append(predict(*args, **kwargs))
        return after[-1]

    model = run_node("StagewrightNoiseFlow", model=rig.model, scene=scene_of())[0]
    model.set_model_sampler_post_cfg_function(lambda step: before.append(step["denoised"].clone()) or step["denoised"])
    model.add_wrapper(WrappersMP.PREDICT_NOISE, outermost)
    rig.sample(model, rig.encode(PROMPT), steps=1)
    written = (after[0] != before[0]).any(4).any(3).any(1)[0].tolist()
    assert written == ([True, True, True, False] if name == "ltx guide" else [False, True, True])


def test_real_families_stay_within_the_limits_set_for_untested_methods():
    for family in pack_module("stagewright.host.families").FAMILIES:
        for strength in (0.3, 1, 2):
            tuning = family.tuning.at_strength(strength)
            assert tuning.carry_gain <= 1 and tuning.carry_blend < 1 and tuning.carry_above >= 0.95
            assert tuning.contrast_limit <= 1.5


def test_every_widget_changes_the_video(rig):
    def video(node, **widgets):
        extra = {"clip": rig.clip} if node == "StagewrightAttention" else {}
        outputs = run_node(node, model=rig.model, scene=scene_of(), **extra, **widgets)
        return rig.sample(outputs[0], outputs[1] if extra else rig.encode(PROMPT))

    for node, base, changes in (
        ("StagewrightAttention", {}, {"strength": 0.5, "prompt": "a red ball and a brown dog", "method": "MOVi"}),
        ("StagewrightAttention", {"method": "MOVi"}, {"strength": 0.5, "own_scale": -2, "rival_scale": -1}),
        ("StagewrightAttention", {"method": "separate prompts"}, {"strength": 0.5, "background": "a green field"}),
        (
            "StagewrightNoiseFlow",
            {},
            {"strength": 0.5, "method": "MOVi", "cutoff_space": 1, "cutoff_time": 1, "filter_order": 1},
        ),
    ):
        for name, value in changes.items():
            assert not torch.equal(video(node, **base), video(node, **{**base, name: value})), name


def test_a_foreign_positive_is_an_error(rig):
    with pytest.raises(ValueError, match="positive did not come from Attention Reweight Patch"):
        rig.sample(rig.steer()[0], rig.encode(PROMPT))
    with pytest.raises(ValueError, match="another scene, which has no 'red ball'"):
        rig.sample(rig.steer()[0], rig.steer(scene_of(OBJECTS[:1]))[1])


def test_a_hook_that_never_fires_is_an_error_at_the_first_step(rig):
    model, positive = rig.steer()
    passes = []
    for block in range(2):
        model.set_model_patch_replace(
            lambda args, _: passes.append(1) or {"img": args["img"]}, "dit", "double_block", block
        )
    with pytest.raises(ValueError, match="never saw the model attend"):
        rig.sample(model, positive, steps=10)
    assert len(passes) == 2


@pytest.mark.parametrize("node", ["StagewrightAttention", "StagewrightNoiseFlow"])
def test_wrong_inputs_are_named(rig, node):
    def patch(model, scene):
        return run_node(node, model=model, scene=scene, **({"clip": rig.clip} if "Attention" in node else {}))[0]

    with pytest.raises(ValueError, match=r"model is WAN21_Camera, which Stagewright cannot steer.*LTX-Video"):
        patch(random_models.wan("WAN21_Camera"), scene_of())
    with pytest.raises(ValueError, match="scene has no objects"):
        patch(rig.model, scene_of([]))
    with pytest.raises(ValueError, match="already been through"):
        patch(patch(rig.model, scene_of()), scene_of())


def test_a_cancelled_run_leaves_nothing_behind(rig):
    import comfy.model_management

    model, positive = rig.steer()
    expected = rig.sample(model, positive)
    comfy.model_management.interrupt_current_processing()
    with pytest.raises(comfy.model_management.InterruptProcessingException):
        rig.sample(model, positive)
    assert torch.equal(rig.sample(model, positive), expected)


def test_a_compiled_model_is_steered_only_inside_the_window(rig):
    from comfy_api.torch_helpers import set_torch_compile_wrapper
    from comfy_extras.nodes_torch_compile import skip_torch_compile_dict

    model, positive = rig.steer()
    compiled = model.clone()
    set_torch_compile_wrapper(
        compiled,
        backend=lambda graph, inputs, **_: graph.forward,
        options={"guard_filter_fn": skip_torch_compile_dict},
    )
    assert relative_error(rig.sample(compiled, positive, steps=8), rig.sample(model, positive, steps=8)) < 1e-4


def test_an_override_that_treats_the_negative_apart_still_finds_its_rows(rig):
    def muting_the_negative(backend, q, k, v, heads, **kwargs):
        sides = kwargs["transformer_options"]["cond_or_uncond"]
        out = backend(q, k, v, heads, **kwargs)
        return torch.cat([rows * (side == 0) for rows, side in zip(out.chunk(len(sides)), sides, strict=True)])

    theirs = with_option(rig.model, OVERRIDE, muting_the_negative)
    model, positive = rig.steer(model=theirs, noise=False, method="MOVi")
    unchanged = run_node(
        "StagewrightAttention", model=theirs, clip=rig.clip, scene=scene_of(), method="MOVi", own_scale=1, rival_scale=1
    )[0]
    assert relative_error(rig.sample(unchanged, positive), rig.sample(theirs, positive)) < 1e-4
    assert relative_error(rig.sample(model, positive), rig.sample(theirs, positive)) > 1e-3


def test_another_packs_regional_mask_is_an_error_and_is_not_dropped():
    from comfy.patcher_extension import WrappersMP

    def regional(apply_model, x, *args, attention_mask, **extra):
        bias = torch.zeros(len(x), 1, x[0, 0].numel(), attention_mask.shape[1], device=x.device)
        return apply_model(x, *args, attention_mask=bias, **extra)

    rig = build("ltx")
    model, positive = rig.steer()
    model.add_wrapper(WrappersMP.APPLY_MODEL, regional)
    with pytest.raises(ValueError, match="Another patch masks the prompt"):
        rig.sample(model, positive)


@pytest.mark.parametrize("name", ["wan", "ltx", "sd15"])
def test_the_lowest_strength_still_steers_the_first_step(name):
    rig = build(name)
    model, positive = rig.steer(noise=False, strength=0.05)
    assert not torch.equal(rig.sample(model, positive), rig.sample(rig.model, positive))
