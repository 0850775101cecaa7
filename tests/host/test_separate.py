"""The method `separate prompts`, through the real node and the stock KSampler, against whole encodings under a mask."""

import pytest
import torch
from host.literal import relative_error
from host.rigs import OBJECTS, PROMPT, random_models, scene_of
from host.shared import shared_rig

from harness import oracles
from harness.inprocess import pack_module, run_node

SEPARATE = {"method": "separate prompts", "background": "a green field"}
OVERRIDE = "optimized_attention_override"


def relabelled(*labels, prompt=PROMPT):
    return scene_of([{**item, "label": label} for item, label in zip(OBJECTS, labels, strict=True)], prompt)


def sample_with_a_dense_mask(rig, scene, positive, **settings):
    from comfy.patcher_extension import WrappersMP

    families = pack_module("stagewright.host.families")
    family, tuning, is_unet = families.family_of(rig.model), families.tuning_of(rig.model), len(rig.shape) == 4
    stride, patch = (1, 0) if is_unet else (8, 1) if rig.shape[1] == 128 else (4, 2)
    grid = family.grid(scene, rig.shape[0 if is_unet else 2], *rig.shape[-2:], stride)
    labels = sorted({item.label for item in scene.objects})
    encoded = [rig.encode(text)[0] for text in (SEPARATE["background"], *labels)]
    whole = torch.cat([context for context, _ in encoded], dim=1)
    texts = torch.block_diag(*(each.get("attention_mask", torch.ones(context.shape[:2])) for context, each in encoded))
    level = length = None

    def lengthen(apply_model, x, t, concat, text, *args, **extra):
        nonlocal level, length
        level, length = family.noise_level(float(t[0])), text.shape[1]
        if "attention_mask" in extra:
            extra["attention_mask"] = torch.nn.functional.pad(extra["attention_mask"], (0, whole.shape[1]))
        text = torch.cat([text, whole.to(text).expand(len(text), -1, -1)], dim=1)
        return apply_model(x, t, concat, text, *args, **extra)

    def attend(backend, q, k, v, heads, mask=None, **kwargs):
        if k.shape[1] != length + whole.shape[1]:
            return backend(q, k, v, heads, mask=mask, **kwargs)
        out = backend(
            q, k[:, :length], v[:, :length], heads, mask=None if mask is None else mask[..., :length], **kwargs
        )
        if level <= tuning.route_above:
            return out
        sides, shape = map(kwargs["transformer_options"].get, ("cond_or_uncond", "activations_shape"))
        cells = grid.cells((rig.shape[2] / shape[2], rig.shape[3] / shape[3]) if is_unet else (patch, patch))
        cells = torch.from_numpy(grid.unhidden(cells))
        covers = torch.stack([cells[[item.label == label for item in scene.objects]].any(0) for label in labels])
        contrast = tuning.contrast * (level > tuning.contrast_above), tuning.contrast_limit
        for row in torch.arange(len(q)).chunk(len(sides))[sides.index(0)].tolist() if 0 in sides else ():
            boxes = (covers[:, row % grid.frames] if is_unet else covers).flatten(1).to(q.device)
            start = rig.references * cells[0, 0].numel()
            video = row, slice(start, start + boxes.shape[1])
            inputs = q[video][None], k[None, row, length:], v[None, row, length:]
            out[video] = oracles.separate(*inputs, heads, boxes, texts.to(q.device), *contrast)[0]
        return out

    model = rig.model.clone()
    model.model_options["transformer_options"][OVERRIDE] = attend
    model.add_wrapper(WrappersMP.APPLY_MODEL, lengthen)
    return rig.sample(model, positive, **settings)


def check_against_oracle(rig, scene, **settings):
    settings = {"steps": 4, **settings}
    model, positive = rig.steer(scene, noise=False, **SEPARATE)
    expected = sample_with_a_dense_mask(rig, scene, positive, **settings)
    assert relative_error(rig.sample(model, positive, **settings), expected) < 1e-4
    assert relative_error(rig.sample(rig.model, positive, **settings), expected) > 5e-4


@pytest.mark.parametrize(
    ("name", "cfg"),
    [
        ("wan", 1.0),
        ("wan", 3.0),
        ("wan 2.1 picture, no clip vision", 3.0),
        ("wan 2.2 5b picture", 1.0),
        ("vace reference", 3.0),
        ("ltx", 1.0),
        ("ltx guide", 3.0),
        ("sd15", 1.0),
        ("sdxl", 3.0),
    ],
)
def test_equals_its_dense_oracle(name, cfg):
    check_against_oracle(shared_rig(name), scene_of(), cfg=cfg)


@pytest.mark.parametrize("name", ["wan", "ltx", "sd15"])
def test_long_descriptions_other_scripts_twins_and_overlaps(name):
    long = "a grey cat that sits while the light falls softly, " * 16
    objects = [
        {"id": "a", "label": long.strip(), "keys": [{"t": 0, "box": [0.1, 0.1, 0.7, 0.8]}]},
        {"id": "b", "label": "棕色的狗", "keys": [{"t": 0, "box": [0.5, 0.4, 1.2, 1.1]}], "visible": [0.5, 1]},
        {"id": "c", "label": "棕色的狗", "keys": [{"t": 0, "box": [0, 0.8, 0.2, 1]}]},
        {"id": "d", "label": "🐕", "keys": [{"t": 0, "box": [0.3, 0.3, 0.4, 0.4]}], "depth": 1},
        {"id": "e", "label": "red ball", "keys": [{"t": 0, "box": [1.5, 0, 1.9, 1]}]},
    ]
    rig = shared_rig(name)
    check_against_oracle(rig, scene_of(objects, "一只棕色的狗"), negative=rig.encode("bad " * 100))


@pytest.mark.parametrize("name", ["wan", "ltx"])
def test_batch_of_two(name):
    rig = shared_rig(name)
    check_against_oracle(rig.sized(2, *rig.shape[1:]), scene_of())


@pytest.mark.parametrize("name", ["wan", "ltx", "sd15"])
def test_strength_zero_and_steps_after_the_window_are_the_ordinary_prompt_bit_for_bit(name):
    rig = shared_rig(name)
    plain = rig.encode(PROMPT)
    assert torch.equal(rig.sample(*rig.steer(noise=False, strength=0, **SEPARATE)), rig.sample(rig.model, plain))
    late = {"seed": 1, "steps": 2, "cfg": 3.0, "denoise": 0.1, "latent_image": {"samples": torch.rand(rig.shape)}}
    videos = [
        run_node("KSampler", model=model, positive=positive, negative=plain, **late)[0]["samples"]
        for model, positive in (rig.steer(noise=False, **SEPARATE), (rig.model, plain))
    ]
    assert torch.equal(*videos)


def test_two_positives_with_appendices_of_different_lengths_share_a_batch():
    rig = shared_rig("wan")
    model, short = rig.steer(noise=False, **SEPARATE)
    long = rig.steer(noise=False, method="separate prompts", background="a green field and a blue sky")[1]
    both, *each = (rig.sample(model, positive, steps=1) for positive in (short + long, short, long))
    assert relative_error(both, sum(each) / 2) < 1e-5 < 1e-3 < relative_error(*each)


def test_the_node_says_what_it_filled_in():
    rig = shared_rig("wan")

    def report(scene, **widgets):
        inputs = {"model": rig.model, "clip": rig.clip, "scene": scene, **SEPARATE, **widgets}
        return run_node("StagewrightAttention", **inputs).ui.value

    assert report(scene_of()) == report(relabelled("棕色的狗", "A Red Ball", prompt="一只棕色的狗, red balls")) == ""
    assert report(relabelled("brown dog", "Tall Tree")) == "Appended to the prompt: Tall Tree"
    assert report(scene_of(), background=" ").startswith("background is empty")
    assert torch.equal(
        rig.steer(scene_of(prompt=""), noise=False, **SEPARATE)[1][0][0], rig.encode("brown dog, red ball")[0][0]
    )


@pytest.mark.parametrize("name", ["ltx2", "hunyuan", "cogvideo", "minimax"])
def test_a_family_that_cannot_do_it_names_the_method_to_use(name):
    model = getattr(random_models, name)()
    with pytest.raises(ValueError, match=r"'separate prompts', which .* cannot use.*Set method to 'default'"):
        run_node("StagewrightAttention", model=model, clip=None, scene=scene_of(), **SEPARATE)


def test_a_positive_of_another_method_is_an_error():
    rig = shared_rig("wan")
    (model, positive), (other_model, other_positive) = rig.steer(noise=False, **SEPARATE), rig.steer()
    for pair in ((model, other_positive), (other_model, positive)):
        with pytest.raises(ValueError, match="made for different methods"):
            rig.sample(*pair)
