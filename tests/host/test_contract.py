"""One contract for every family, through the real nodes and the stock KSampler."""

import pytest
import torch
from host.literal import relative_error, sample_literally
from host.rigs import FAMILIES, PROMPT, build, scene_of

from harness.inprocess import run_node

METHODS = ["default", "MOVi"]
TOLERANCE = 1e-4
torch.backends.cudnn.allow_tf32 = False  # or CUDA's convolutions would round by more than that


@pytest.fixture(scope="module", params=FAMILIES)
def family(request):
    return request.param


@pytest.fixture(scope="module")
def rig(family):
    return build(family)


def check_against_oracle(rig, method, scene=None, **settings):
    scene = scene or scene_of()
    model, positive = rig.steer(scene, noise=False, method=method)
    expected = sample_literally(rig, scene, positive, method, **settings)
    assert relative_error(rig.sample(model, positive, **settings), expected) < TOLERANCE
    assert relative_error(rig.sample(rig.model, positive, **settings), expected) > 5 * TOLERANCE


@pytest.mark.parametrize("cfg", [1.0, 3.0])
@pytest.mark.parametrize("method", METHODS)
def test_attention_equals_its_dense_oracle(rig, method, cfg):
    check_against_oracle(rig, method, cfg=cfg, steps=4)


@pytest.mark.parametrize("method", METHODS)
def test_strength_zero_is_the_unpatched_model_bit_for_bit(rig, method):
    assert torch.equal(rig.sample(*rig.steer(method=method, strength=0)), rig.sample(rig.model, rig.encode(PROMPT)))


@pytest.mark.parametrize("method", METHODS)
def test_a_seed_gives_one_video_and_the_original_model_is_untouched(rig, method):
    before = rig.sample(rig.model, rig.encode(PROMPT))
    model, positive = rig.steer(method=method)
    first = rig.sample(model, positive)
    assert not torch.equal(first, rig.sample(model, positive, seed=2))
    assert torch.equal(first, rig.sample(model, positive))
    assert not torch.equal(first, rig.sample(*rig.steer(method=method, noise=False)))
    assert torch.equal(before, rig.sample(rig.model, rig.encode(PROMPT)))


@pytest.mark.parametrize("method", METHODS)
def test_bf16_follows_fp32(family, rig, method):
    exact, plain = rig.sample(*rig.steer(method=method)), rig.sample(rig.model, rig.encode(PROMPT))
    halved = build(family)
    halved.model.model.diffusion_model.to(torch.bfloat16).dtype = torch.bfloat16
    for name, module in halved.model.model.diffusion_model.named_children():
        if name == "patch_embedding":  # Wan keeps this layer in fp32
            module.float()
    assert relative_error(halved.sample(*halved.steer(method=method)), exact) < relative_error(plain, exact) / 2


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("name", ["wan", "wan 2.2 picture", "ltx", "ltx picture"])
def test_batch_of_two(name, method):
    rig = build(name)
    pair = rig.sized(2, *rig.shape[1:])
    check_against_oracle(pair, method)
    steered = rig.steer(method=method)
    alone = rig.sample(*steered)
    assert relative_error(pair.sample(*steered)[:1], alone) < 0.02  # the tail of torch's noise differs by size


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("wan", (1, 16, 2, 32, 32)),
        ("wan 2.1 picture", (1, 16, 2, 32, 32)),
        ("wan 2.1 picture, no clip vision", (1, 16, 2, 32, 32)),
        ("ltx", (1, 128, 4, 4, 8)),
        ("ltx guide", (1, 128, 3, 4, 8)),
        ("sd15", (3, 4, 7, 11)),
    ],
)
def test_a_video_with_as_many_tokens_as_the_text(name, shape):
    check_against_oracle(build(name).sized(*shape), "default")


@pytest.mark.parametrize(
    ("name", "shape"), [("wan", (1, 16, 1, 6, 8)), ("ltx", (1, 128, 1, 4, 5)), ("sd15", (1, 4, 8, 8))]
)
def test_one_frame(name, shape):
    rig = build(name).sized(*shape)
    check_against_oracle(rig, "default")
    assert rig.sample(*rig.steer()).isfinite().all()


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("name", ["wan", "ltx", "sdxl"])
def test_long_prompt_with_twins_tiny_overlapping_and_absent_boxes(name, method):
    def item(name, label, box, **fields):
        return {"id": name, "label": label, "keys": [{"t": 0, "box": box}], **fields}

    objects = [
        item("a", "brown dog", [0.1, 0.1, 0.7, 0.8]),
        item("b", "brown dog", [0.5, 0.4, 1.2, 1.1], visible=[0.5, 1]),
        item("c", "red ball", [0.3, 0.3, 0.301, 0.301], depth=1),
        item("d", "grey cat", [1.5, 0, 1.9, 1]),
    ]
    prompt = "the light falls softly on " * 19 + "two brown dogs, a red ball and a grey cat"
    check_against_oracle(build(name), method, scene_of(objects, prompt))


def test_a_unet_prompt_repeated_to_the_length_of_a_longer_negative():
    rig = build("sd15")
    check_against_oracle(rig, "default", negative=rig.encode("bad " * 100))


@pytest.mark.parametrize("name", ["wan 2.1 picture", "wan 2.2 picture", "wan 2.2 5b picture", "ltx picture"])
def test_boxes_on_a_portrait_picture_follow_its_crop(name):
    rig = build(name)
    kept = (96 / 160) / (rig.shape[-1] / rig.shape[-2])  # the share of the picture's height that the video shows
    top = (1 - kept) / 2

    def dog(box):
        return [{"id": "dog", "label": "brown dog", "keys": [{"t": 0, "box": box}]}]

    on_picture = scene_of(dog([0.1, top + 0.13 * kept, 0.6, top + 0.57 * kept]), aspect=96 / 160)
    on_video = rig.sample(*rig.steer(scene_of(dog([0.1, 0.13, 0.6, 0.57]))))
    assert relative_error(rig.sample(*rig.steer(on_picture)), on_video) < 1e-5


@pytest.mark.parametrize("name", ["wan", "ltx", "sd15"])
def test_a_zeroed_positive_as_the_negative_is_not_steered(name):
    rig = build(name)
    model, positive = rig.steer()
    ours, stock = (run_node("ConditioningZeroOut", conditioning=cond)[0] for cond in (positive, rig.encode(PROMPT)))
    assert torch.equal(rig.sample(model, positive, ours), rig.sample(model, positive, stock))
