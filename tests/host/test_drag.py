"""Cut and Drag between the stock nodes, on each family's real classes and VAE."""

import copy
import functools
import itertools

import pytest
import torch
from host.rigs import build, portrait, random_models, scene_of

from harness.inprocess import pack_module, run_node
from sandbox.codec import Codec

# On the part of the portrait that a landscape video keeps.
OBJECTS = [
    {
        "id": "dog",
        "label": "brown dog",
        "keys": [{"t": 0, "box": [0.1, 0.45, 0.3, 0.6]}, {"t": 1, "box": [0.5, 0.45, 0.7, 0.6]}],
    }
]
VAES = {16: functools.cache(random_models.wan_vae), 48: Codec, 128: functools.cache(random_models.ltx_vae)}
rig_of = functools.cache(build)


@pytest.fixture
def rig():
    return rig_of("wan 2.2 5b picture")


def scene():
    return scene_of(OBJECTS, aspect=0.6)


def drag(rig, model=None, **inputs):
    inputs = {"vae": VAES[rig.shape[1]](), "image": portrait(), "scene": scene(), "output_length": 1, **inputs}
    return run_node("StagewrightDrag", model=model or rig.model, **inputs)


def stage(rig, model, first, last, latent=None):
    inputs = {**rig.inputs(rig.encode("a dog")), **({"latent_image": latent} if latent else {})}
    flags = {"add_noise": "disable" if first else "enable", "return_with_leftover_noise": "enable"}
    steps = {"steps": 8, "start_at_step": first, "end_at_step": last}
    return run_node("KSamplerAdvanced", model=model, noise_seed=1, cfg=1.0, **inputs, **flags, **steps)[0]


def predicted(rig, model, sigmas):
    """What a custom sampler's last step took for the clean video."""
    inputs = rig.inputs(rig.encode("a dog"))
    return run_node(
        "SamplerCustomAdvanced",
        noise=run_node("RandomNoise", noise_seed=1)[0],
        guider=run_node("BasicGuider", model=model, conditioning=inputs["positive"])[0],
        sampler=run_node("KSamplerSelect", sampler_name="euler")[0],
        sigmas=torch.tensor(sigmas),
        latent_image=inputs["latent_image"],
    )[1]["samples"]


@pytest.mark.parametrize(
    ("name", "written"),
    [
        ("wan", slice(0, 3)),
        ("wan 2.1 picture", slice(1, 3)),
        ("wan 2.2 picture", slice(1, 3)),
        ("wan 2.2 5b picture", slice(1, 3)),
        ("ltx picture", slice(1, 3)),
        ("ltx guide", slice(0, 3)),
        ("ltx-2 picture", slice(1, 3)),
        ("vace reference and first frame", slice(2, 4)),
    ],
)
def test_the_first_step_predicts_the_output_clip_except_in_conditioned_frames(name, written):
    rig = rig_of(name)
    vae = VAES[rig.shape[1]]()
    zoom, stride = vae.spacial_compression_decode(), vae.temporal_compression_decode()
    size = {"output_height": rig.shape[3] * zoom, "output_width": rig.shape[4] * zoom, "output_length": 2 * stride + 1}
    model, images, mask = drag(rig, **size).args
    assert mask.shape == images.shape[:3]
    steered, plain = (predicted(rig, each, [1, 0.99]) for each in (model, rig.model))
    if steered.is_nested:
        (steered, audio), (plain, plain_audio) = steered.unbind(), plain.unbind()
        assert torch.equal(audio, plain_audio)
    clip = run_node("VAEEncode", vae=vae, pixels=images)[0]["samples"][:, :, written.start - written.stop :]
    assert (steered[:, :, written] - clip).norm() < 0.01 * clip.norm()
    for others in (slice(written.start), slice(written.stop, None)):
        assert torch.equal(steered[:, :, others], plain[:, :, others])


def test_strength_sets_how_far_four_steps_move_and_zero_is_off(rig):
    batch, positive = rig.sized(2, 48, 3, 6, 10), rig.encode("a dog")
    models = [rig.model, *(drag(rig, strength=strength)[0] for strength in (0, 0.3, 1, 3))]
    plain, *steered = (batch.sample(model, positive, steps=4, cfg=1.0) for model in models)
    off, *changes = ((video - plain).flatten(1).norm(dim=1) for video in steered)
    assert not off.any()
    assert all((less < more).all() for less, more in itertools.pairwise([off, *changes]))


def test_the_three_patches_give_one_video_in_any_order(rig):
    def sample(order):
        model = rig.model
        for node in order:
            if node == "attention":
                model, positive = run_node("StagewrightAttention", model=model, clip=rig.clip, scene=scene()).args
            elif node == "noise":
                model = run_node("StagewrightNoiseFlow", model=model, scene=scene())[0]
            else:
                model = drag(rig, model)[0]
        return rig.sample(model, positive)

    first, *others = map(sample, itertools.permutations(["attention", "noise", "drag"]))
    assert all(torch.equal(first, other) for other in others)
    assert not any(torch.equal(first, sample(["attention", node])) for node in ("noise", "drag"))


def watched(rig):
    """The rig's VAE, and a list of the sizes that it encodes."""
    vae, sizes = copy.copy(VAES[rig.shape[1]]()), []
    encode = vae.encode
    vae.encode = lambda pixels: sizes.append(tuple(pixels.shape[:3])) or encode(pixels)
    return vae, sizes


def test_the_clip_is_encoded_once_for_each_size_that_is_sampled(rig):
    (vae, encoded), positive = watched(rig), rig.encode("a dog")
    model = drag(rig, vae=vae)[0]
    for sized, seed in [(rig, 1), (rig, 2), (rig.sized(1, 48, 2, 6, 4), 1)]:
        sized.sample(model, positive, seed=seed, steps=1)
    assert encoded == [(9, 144, 208), (5, 96, 64)]


def test_two_stages_equal_one_run_wherever_they_meet(caplog):
    rig = rig_of("wan 2.2 picture").sized(1, 16, 2, 5, 7)
    model = drag(rig)[0]
    whole = stage(rig, model, 0, 8)["samples"]
    for split, second in [(1, drag(rig)[0]), (4, model), (4, rig.model)]:
        assert torch.allclose(stage(rig, second, split, 8, stage(rig, model, 0, split))["samples"], whole, atol=1e-3)
    assert "later stage" not in caplog.text
    vae, encoded = watched(rig)
    stage(rig, drag(rig, vae=vae)[0], 4, 5, stage(rig, rig.model, 0, 4))
    assert "later stage" in caplog.text
    assert not encoded


def test_a_scene_that_does_not_know_the_pictures_shape_is_warned_of(rig, caplog):
    for each, warned in [(scene(), False), (scene_of(OBJECTS), True)]:
        rig.sample(drag(rig, scene=each)[0], rig.encode("a dog"), steps=1)
        assert ("Scene Graph Builder" in caplog.text) == warned


def test_a_run_that_cannot_be_steered_is_refused(rig):
    error, model, positive = pack_module("stagewright.errors").StagewrightError, drag(rig)[0], rig.encode("a dog")
    with pytest.raises(error, match="Set denoise to 1"):
        rig.sample(model, positive, denoise=0.5)
    with pytest.raises(error, match="nothing to steer"):
        rig.sized(1, 48, 1, 6, 10).sample(model, positive)
    with pytest.raises(error, match="already been through"):
        drag(rig, model)
    with pytest.raises(error, match="vae makes 16 channels"):
        drag(rig, vae=VAES[16]())
    with pytest.raises(error, match="past the limit"):
        drag(rig, output_width=8192, output_length=100)
    for other in (random_models.unet(), random_models.minimax()):
        with pytest.raises(error, match="which Cut and Drag cannot steer"):
            drag(rig, other)


def test_a_sampler_that_never_asks_the_guider_is_reported(rig):
    import comfy.samplers

    idle = comfy.samplers.KSAMPLER(lambda model, x, sigmas, **_: x)
    inputs = {"sampler": idle, "sigmas": torch.tensor([1, 0.0]), **rig.inputs(rig.encode("a dog"))}
    with pytest.raises(ValueError, match="never saw the model's prediction"):
        run_node("SamplerCustom", model=drag(rig)[0], **inputs)


@pytest.mark.parametrize(
    ("widgets", "size"), [({}, (512, 256)), ({"output_width": 40}, (80, 40)), ({"output_height": 40}, (40, 20))]
)
def test_outputs_follow_the_pictures_shape_and_stay_small(rig, widgets, size):
    _, images, mask = drag(rig, image=torch.zeros(2, 1200, 600, 4), masks=torch.zeros(64, 64), **widgets).args
    assert (images.shape, mask.shape) == ((1, *size, 3), (1, *size))
