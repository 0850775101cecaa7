"""A box lands on the right tokens and frames, and the audio is left alone. The expected places are written out here."""

import pytest
import torch
from host.rigs import PROMPT, build, random_models, scene_of

from harness.inprocess import pack_module, run_node

# The upper right quarter, for a moment. Of 7 latent frames, that is video frames 17-19 of 25, or 34-39 of 49: both in
# latent frame 5. On MiniMax H3 it is 15-17 of 22, and its latent frames 4 and 5 hold 13-16 and 17.
MOMENT = [{"id": "dog", "label": "brown dog", "visible": [0.7, 0.82], "keys": [{"t": 0, "box": [0.5, 0, 1, 0.5]}]}]
FRAMES = {
    "wan": [5],
    "wan reference": [5],
    "wan phantom": [5],
    "vace first frame": [5],
    "vace reference": [6],
    "vace reference and first frame": [6],
    "ltx guide": [5],
    "ltx-2": [5],
    "ltx-2.3 guide": [5],
    "hunyuan": [5],
    "hunyuan picture": [5],
    "hunyuan reference": [5],
    "hunyuan 1.5 picture": [5],
    "cogvideox": [5],
    "cogvideox 1.5 picture": [4, 5],  # one token
    "minimax": [4, 5],
    "minimax keyframes": [4, 5],
    "minimax reference": [4, 5],
}


def one_block(name):
    """With no later attention to spread it, a change stays in the tokens that were steered."""
    rig = build(name)
    network = rig.model.model.diffusion_model
    for blocks, kept in (("blocks", 1), ("transformer_blocks", 1), ("double_blocks", 1), ("single_blocks", 0)):
        del getattr(network, blocks, [])[kept:]
    return rig.sized(*rig.shape[:2], 7, 8, 12)


def check_changed_cells(rig, model, frames):
    steered, positive = rig.steer(scene_of(MOMENT), model, noise=False, method="MOVi")
    change = rig.sample(steered, positive, steps=1, cfg=1.0) - rig.sample(model, positive, steps=1, cfg=1.0)
    changed = change[0].abs().amax(0) > 1e-4
    expected = torch.zeros_like(changed)
    expected[frames, :4, 6:] = True
    assert changed.equal(expected)


@pytest.mark.parametrize("name", FRAMES)
def test_a_box_changes_its_own_cells_and_no_others(name):
    rig = one_block(name)
    check_changed_cells(rig, rig.model, FRAMES[name])


@pytest.mark.parametrize("retained", ["", "0"])
@pytest.mark.parametrize("name", ["wan", "vace reference", "ltx-2.3 guide", "hunyuan", "hunyuan 1.5 picture"])
def test_and_so_it_does_in_context_windows(name, retained):
    rig = one_block(name)
    windows = {"context_length": 4, "context_overlap": 2, "dim": 2, "latent_retain_index_list": retained}
    check_changed_cells(rig, run_node("ContextWindowsManual", model=rig.model, **windows)[0], FRAMES[name])


def test_minimaxs_latent_frames_span_what_its_node_counts():
    from comfy_extras.nodes_minimax_h3 import temporal_shape

    family = pack_module("stagewright.host.families").family_of(build("minimax").model)
    for length in (5, 22, 124):
        frames, latent_frames, _ = temporal_shape(length)
        assert family.grid(scene_of(), latent_frames, 4, 6, 4).motion.boxes.shape[1] == frames


def first_step(rig, model):
    """Each stream as the model first sees it, as the model predicts it, and as the sampler gets that prediction."""
    from comfy.patcher_extension import WrappersMP
    from comfy.utils import unpack_latents

    seen = []

    def outermost(predict, x, *args, **kwargs):
        seen.append(x.clone())
        seen.append(predict(x, *args, **kwargs))
        return seen[-1]

    model = model.clone()
    model.set_model_sampler_post_cfg_function(lambda step: seen.append(step["denoised"].clone()) or step["denoised"])
    model.add_wrapper(WrappersMP.PREDICT_NOISE, outermost)
    shapes = [stream.shape for stream in rig.sample_streams(model, rig.encode(PROMPT), steps=1)]
    return [unpack_latents(latent, shapes) for latent in seen]


def changed_frames(one, other):
    return (one != other).any(4).any(3).any(1)[0].nonzero().flatten().tolist()


@pytest.mark.parametrize(
    ("name", "with_new_noise", "carried"),
    [
        ("vace", [0, 1, 2], [0, 1, 2]),
        ("vace first frame", [0, 1, 2], [1, 2]),
        ("vace reference", [1, 2, 3], [1, 2, 3]),
        ("vace reference and first frame", [1, 2, 3], [2, 3]),
        ("ltx-2 picture", [1, 2], [1, 2]),
        ("ltx-2.3 guide", [0, 1, 2], [0, 1, 2]),
        ("hunyuan concat", [0, 1, 2], [1, 2]),
        ("hunyuan picture", [1, 2], [1, 2]),
        ("hunyuan 1.5 picture", [0, 1, 2], [1, 2]),
        ("cogvideox 1.5 picture", [0, 1, 2], [1, 2]),
        ("minimax", [0, 1, 2, 3, 4, 5, 6], [0, 1, 2, 3, 4, 5, 6]),
        ("minimax keyframes", [0, 1, 2, 3, 4, 5, 6], [1, 2, 3, 4, 5]),
    ],
)
def test_noise_flow_spares_references_guides_given_frames_and_the_audio(name, with_new_noise, carried):
    rig = build(name)
    plain, _, _ = first_step(rig, rig.model)
    noise, before, after = first_step(rig, run_node("StagewrightNoiseFlow", model=rig.model, scene=scene_of())[0])
    assert changed_frames(noise[0], plain[0]) == with_new_noise
    assert changed_frames(after[0], before[0]) == carried
    if name.startswith(("ltx-2", "minimax")):
        assert noise[1].equal(plain[1]) and after[1].equal(before[1])


@pytest.mark.parametrize("method", ["default", "MOVi"])
@pytest.mark.parametrize("name", ["ltx-2", "ltx-2.3 guide"])
def test_ltx2s_audio_is_the_same_bit_for_bit_once_it_cannot_hear_the_video(name, method):
    rig = build(name)
    rig.model.model_options["transformer_options"]["v2a_cross_attn"] = False
    model, positive = rig.steer(method=method)
    (video, audio), (plain_video, plain_audio) = (rig.sample_streams(each, positive) for each in (model, rig.model))
    assert audio.equal(plain_audio) and not video.equal(plain_video)


@pytest.mark.parametrize("method", ["default", "MOVi"])
def test_minimaxs_audio_reads_the_whole_prompt(method):
    rig = one_block("minimax")
    model, positive = rig.steer(noise=False, method=method)
    steered, plain = (rig.sample_streams(each, positive, steps=1)[1] for each in (model, rig.model))
    assert torch.allclose(steered, plain, atol=1e-4)


def test_hunyuans_upscaler_is_refused_by_name():
    upscaler = random_models.hunyuan("HunyuanVideo15_SR_Distilled", in_channels=98)
    with pytest.raises(ValueError, match="model is HunyuanVideo15_SR_Distilled, which Stagewright cannot steer"):
        run_node("StagewrightNoiseFlow", model=upscaler, scene=scene_of())


def test_graphvid_refuses_ltx2_by_name():
    with pytest.raises(ValueError, match="model is LTXAV, and GraphVid works on LTX-Video 2B and 13B"):
        pack_module("stagewright.host.graphvid.models").describe_model(build("ltx-2").model)
