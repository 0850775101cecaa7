"""One contract for every family, through the real nodes and a stock sampler."""

from dataclasses import replace

import pytest
import torch
from host.literal import relative_error, sample_literally
from host.rigs import FAMILIES, PROMPT, build, scene_of

from harness.inprocess import run_node

METHODS = ["default", "MOVi"]
TOLERANCE = 1e-4
KEPT_IN_FP32 = ("patch_embedding", "patch_embed", "_patch_proj", "time_embedder", "video_out", "audio_out")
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
    error, effect = (relative_error(rig.sample(each, positive, **settings), expected) for each in (model, rig.model))
    assert error < TOLERANCE < effect and error < effect / 20


@pytest.mark.parametrize("cfg", [1.0, 3.0])
@pytest.mark.parametrize("method", METHODS)
def test_attention_equals_its_dense_oracle(rig, method, cfg):
    check_against_oracle(rig, method, cfg=cfg, steps=4)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    "name",
    [
        *("wan move", "wan ati", "wan reference", "wan phantom"),
        *("vace", "vace first frame", "ltx-2 silent", "ltx-2 picture"),
        *("hunyuan concat", "hunyuan skyreels", "hunyuan reference", "hunyuan 1.5", "minimax reference"),
    ],
)
def test_a_familys_other_wirings(name, method):
    rig = build(name)
    check_against_oracle(rig, method)
    assert rig.sample(*rig.steer(method=method)).isfinite().all()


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
    for name, module in halved.model.model.diffusion_model.named_modules():
        if name.endswith(KEPT_IN_FP32):
            module.float()
    assert relative_error(halved.sample(*halved.steer(method=method)), exact) < relative_error(plain, exact) / 2


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("name", ["wan", "wan 2.2 picture", "ltx", "ltx picture", "hunyuan", "cogvideox"])
def test_batch_of_two(name, method):
    rig = build(name)
    pair = rig.sized(2, *rig.shape[1:])
    check_against_oracle(pair, method)
    steered = rig.steer(method=method)
    alone = rig.sample(*steered)
    assert relative_error(pair.sample(*steered)[:1], alone) < 0.02  # the tail of torch's noise differs by size


def test_a_batch_of_two_with_audio():
    rig = build("ltx-2")
    check_against_oracle(rig.sized(2, *rig.shape[1:]), "default")


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("wan", (1, 16, 2, 32, 32)),
        ("wan 2.1 picture", (1, 16, 2, 32, 32)),
        ("wan 2.1 picture, no clip vision", (1, 16, 2, 32, 32)),
        ("ltx", (1, 128, 4, 4, 8)),
        ("ltx guide", (1, 128, 3, 4, 8)),
        ("vace reference", (1, 16, 1, 32, 32)),
        ("ltx-2", (1, 128, 4, 16, 16)),
        ("ltx-2.3 guide", (1, 128, 3, 16, 16)),
        ("sd15", (3, 4, 7, 11)),
    ],
)
def test_a_video_with_as_many_tokens_as_the_text(name, shape):
    check_against_oracle(build(name).sized(*shape), "default")


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("wan", (1, 16, 1, 6, 8)),
        ("ltx", (1, 128, 1, 4, 5)),
        ("hunyuan", (1, 16, 1, 6, 8)),
        ("cogvideox", (1, 16, 1, 6, 8)),
        ("sd15", (1, 4, 8, 8)),
    ],
)
def test_one_frame(name, shape):
    rig = build(name).sized(*shape)
    check_against_oracle(rig, "default")
    assert rig.sample(*rig.steer()).isfinite().all()


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("name", ["wan", "ltx", "ltx-2", "hunyuan", "cogvideox", "minimax", "sdxl"])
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


def test_a_cogvideox_prompt_repeated_to_the_length_of_a_longer_negative():
    rig = build("cogvideox")
    negative = rig.encode("bad " * 451)
    assert negative[0][0].shape[1] == 2 * 226
    check_against_oracle(rig, "default", negative=negative)


@pytest.mark.parametrize("method", METHODS)
def test_quoted_text_puts_byt5_tokens_before_the_prompt(method):
    rig, scene = build("hunyuan 1.5 picture"), scene_of(prompt=f'{PROMPT} by a sign that says "dog"')
    assert "conditioning_byt5small" in rig.steer(scene)[1][0][1]
    check_against_oracle(rig, method, scene)


def test_padding_that_a_joint_model_masks_stays_masked():
    rig = build("hunyuan 1.5")
    padded = replace(rig, clip=rig.clip.clone())
    padded.clip.set_tokenizer_option("qwen25_7b_min_length", 160)
    assert not padded.encode(PROMPT)[0][1]["attention_mask"].all()
    check_against_oracle(padded, "default", cfg=1.0)


@pytest.mark.parametrize("schedule", ["standard_static", "looped_uniform"])
@pytest.mark.parametrize("name", ["wan", "vace reference", "ltx-2.3 guide", "hunyuan", "cogvideox 1.5 picture"])
def test_context_windows(name, schedule):
    rig = build(name)
    windows = {"context_length": 4, "context_overlap": 1, "context_schedule": schedule, "closed_loop": True, "dim": 2}
    windowed = run_node("ContextWindowsManual", model=rig.model, **windows)[0]
    check_against_oracle(replace(rig, model=windowed).sized(*rig.shape[:2], 7, *rig.shape[3:]), "default")


@pytest.mark.parametrize(
    "name", ["wan 2.1 picture", "wan 2.2 picture", "wan 2.2 5b picture", "ltx picture", "hunyuan 1.5 picture"]
)
def test_boxes_on_a_portrait_picture_follow_its_crop(name):
    rig = build(name)
    kept = (96 / 160) / (rig.shape[-1] / rig.shape[-2])  # the share of the picture's height that the video shows
    top = (1 - kept) / 2

    def dog(box):
        return [{"id": "dog", "label": "brown dog", "keys": [{"t": 0, "box": box}]}]

    on_picture = scene_of(dog([0.1, top + 0.13 * kept, 0.6, top + 0.57 * kept]), aspect=96 / 160)
    on_video = rig.sample(*rig.steer(scene_of(dog([0.1, 0.13, 0.6, 0.57]))))
    assert relative_error(rig.sample(*rig.steer(on_picture)), on_video) < 1e-5


def test_boxes_on_minimaxs_first_frame_are_stretched_with_it():
    rig = build("minimax keyframes")
    assert torch.equal(rig.sample(*rig.steer(scene_of(aspect=96 / 160))), rig.sample(*rig.steer()))


@pytest.mark.parametrize("name", ["wan", "ltx", "ltx-2", "hunyuan", "sd15"])
def test_a_zeroed_positive_as_the_negative_is_not_steered(name):
    rig = build(name)
    model, positive = rig.steer()
    ours, stock = (run_node("ConditioningZeroOut", conditioning=cond)[0] for cond in (positive, rig.encode(PROMPT)))
    assert torch.equal(rig.sample(model, positive, ours), rig.sample(model, positive, stock))
