"""The three nodes on ComfyUI's real samplers and VAEs, with tiny random weights."""

import json

import pytest
import torch

from harness.inprocess import boot, pack_module, run_node

boot()
import comfy.model_management  # noqa: E402

from harness import random_models  # noqa: E402

BOX = [0.25, 0.25, 0.75, 0.75]
SCENE = {"prompt": "a brown dog", "objects": [{"id": "dog", "label": "brown dog", "keys": [{"t": 0, "box": BOX}]}]}
SETTINGS = {"steps": 5, "cfg": 3.0, "scheduler": "simple", "sampler_name": "euler"}


@pytest.fixture(scope="module")
def scene():
    return run_node("StagewrightSceneBuilder", scene_json=json.dumps(SCENE))[0]


@pytest.fixture(scope="module")
def vae():
    return random_models.wan_vae()


@pytest.fixture(scope="module")
def wired(scene):
    """KSampler's inputs, with both steering patches."""
    clip = random_models.wan_clip()
    model, positive = run_node("StagewrightAttention", model=random_models.wan(), clip=clip, scene=scene).args
    return {
        "model": run_node("StagewrightNoiseFlow", model=model, scene=scene)[0],
        "positive": positive,
        "negative": run_node("CLIPTextEncode", clip=clip, text="grey")[0],
        "latent_image": {"samples": torch.zeros(1, 16, 2, 4, 4)},
        **SETTINGS,
    }


def masks_favouring(best, takes, frames):
    masks = torch.zeros(takes, frames, 8, 8)
    masks[:, :, 2:6, 2:4] = 1
    masks[best, :, 2:6, 2:6] = 1
    return masks.flatten(0, 1)


def draft(vae, wired, **widgets):
    return run_node("StagewrightDraftTakes", **{"vae": vae, "takes": 2, "frames": 2, **wired, **widgets}).args


def counted(wired):
    model, predictions = wired["model"].clone(), []
    model.add_wrapper_with_key(
        "predict_noise", "count", lambda run, *args: predictions.append(run(*args)) or predictions[-1]
    )
    return {**wired, "model": model}, predictions


@pytest.mark.parametrize("sampler", ["euler", "euler_ancestral", "dpmpp_2m_sde", "uni_pc", "heun", "euler_cfg_pp"])
def test_drafts_are_the_start_of_ksamplers_takes_and_the_winner_is_its_whole_take(vae, wired, scene, sampler):
    wired, predictions = counted({**wired, "sampler_name": sampler})
    _, drafts = draft(vae, wired, seed=40, draft_steps=3)
    of_second_draft = predictions[len(predictions) // 2 :]
    latent, seed, _ = run_node(
        "StagewrightBestTake", scene=scene, drafts=drafts, detections=masks_favouring(1, 2, 2)
    ).args
    predictions.clear()
    assert seed == 41
    assert latent["samples"].equal(run_node("KSampler", seed=seed, **wired)[0]["samples"])
    assert 3 <= len(of_second_draft) < len(predictions)
    assert all(map(torch.equal, of_second_draft, predictions))


@pytest.mark.parametrize(("draft_steps", "finish", "calls"), [(2, True, 2 * 2 + 5), (2, False, 4), (9, True, 10)])
def test_only_an_unfinished_winner_is_sampled_again(vae, wired, scene, draft_steps, finish, calls):
    wired, predictions = counted(wired)
    _, drafts = draft(vae, wired, seed=7, draft_steps=draft_steps)
    result = run_node(
        "StagewrightBestTake", scene=scene, drafts=drafts, detections=masks_favouring(0, 2, 2), finish=finish
    )
    assert len(predictions) == calls
    assert result[2].startswith("Best: seed 7, score 1.00. brown dog: IoU 1.00, present 2/2\nseed 8, score 0.55.")
    assert result[0]["samples"].equal(run_node("KSampler", seed=7, **wired)[0]["samples"]) == finish


@pytest.mark.parametrize("frames", [2, 3, 4, 9, 33])
def test_the_frames_decoded_in_stretches_are_those_of_the_whole_video(wired, frames):
    codec, widths = pack_module("sandbox.codec"), []

    class Codec(codec.Codec):  # with no memory of earlier frames, so a stretch equals its part of the whole
        def decode(self, samples):
            widths.append(samples.shape[2])
            return super().decode(samples.repeat(1, 3, 1, 1, 1))

    latent = {"samples": torch.zeros(1, 16, 9, 2, 2)}
    images, drafts = draft(Codec(), wired, latent_image=latent, takes=1, frames=frames, draft_steps=1)
    assert sum(widths) <= min(2 * frames - 1, 9)
    assert drafts.frames == torch.linspace(0, 32, frames).round().tolist()
    assert images.equal(Codec().decode(drafts.latents[0]["samples"])[0, drafts.frames])


def test_an_ltx_guide_is_not_judged_as_part_of_the_video():
    vae, text = random_models.ltx_vae(), run_node("CLIPTextEncode", clip=random_models.ltx_clip(), text="a dog")[0]
    start = {"positive": text, "negative": text, "latent": {"samples": torch.zeros(1, 128, 3, 2, 2)}}
    guided = run_node("LTXVAddGuide", vae=vae, image=torch.rand(1, 64, 64, 3), **start).args
    wired = dict(zip(("positive", "negative", "latent_image"), guided, strict=True), model=random_models.ltx())
    images, drafts = draft(vae, wired, **SETTINGS)
    assert (drafts.frames, images.shape) == ([0, 16], (4, 64, 64, 3))


def test_a_vace_reference_is_not_judged_as_part_of_the_video(vae, wired):
    texts = {"positive": wired["negative"], "negative": wired["negative"]}
    size = {"width": 32, "height": 32, "length": 5}
    *inputs, _ = run_node("WanVaceToVideo", vae=vae, reference_image=torch.rand(1, 32, 32, 3), **texts, **size).args
    model = random_models.wan("WAN21_Vace", vace_layers=1, vace_in_dim=96)
    _, drafts = draft(vae, dict(zip((*texts, "latent_image"), inputs, strict=True), model=model), **SETTINGS)
    assert (drafts.latents[0]["samples"].shape[2], drafts.frames) == (3, [0, 4])


def test_a_vae_that_is_not_causal_decodes_whole_videos(wired):
    class Quadrupling:
        def temporal_compression_decode(self):
            return 4

        def decode(self, samples):
            return samples[:, :3].repeat_interleave(4, 2).movedim(1, -1)

    images, drafts = draft(Quadrupling(), wired, latent_image={"samples": torch.zeros(1, 16, 5, 2, 2)}, takes=1)
    assert drafts.frames == [0, 19]
    assert images.equal(Quadrupling().decode(drafts.latents[0]["samples"])[0, [0, 19]])


def test_cancel_stops_the_drafts_and_leaves_the_model_usable(vae, wired):
    before, model = draft(vae, wired)[0], wired["model"].clone()
    cancel = comfy.model_management.interrupt_current_processing
    model.add_wrapper_with_key("predict_noise", "cancel", lambda run, *args: cancel() or run(*args))
    with pytest.raises(comfy.model_management.InterruptProcessingException):
        draft(vae, {**wired, "model": model})
    assert draft(vae, wired)[0].equal(before)


def test_a_batch_of_videos_is_refused(vae, wired):
    with pytest.raises(ValueError, match="batch of 2 videos"):
        draft(vae, wired, latent_image={"samples": torch.zeros(2, 16, 2, 4, 4)})


@pytest.mark.parametrize("as_list", [False, True])
def test_finished_takes_are_picked_from_a_batch_or_a_list(scene, as_list):
    images, masks, each = torch.rand(12, 16, 16, 3), masks_favouring(2, 3, 4), 4 if as_list else 12
    inputs = {"images": list(images.split(each)), "detections": list(masks.split(each)), "takes": [each // 4]}
    best, index, report = run_node("StagewrightPickTake", scene=[scene], **inputs).args
    assert index == 2 and best.equal(images[8:])
    assert report.startswith("Best: take 2")


def test_takes_that_do_not_divide_the_batch_are_refused(scene):
    with pytest.raises(ValueError, match="takes is 5, and images has 12 frames"):
        run_node("StagewrightPickTake", scene=[scene], images=[torch.rand(12, 8, 8, 3)], detections=[[]], takes=[5])


def test_a_server_shows_the_report_and_the_sheet_on_the_node(server):
    size = {"width": 64, "height": 64}
    judged = {"scene": ["1", 0], "images": ["2", 0], "detections": ["3", 0], "takes": 1}
    nodes = {
        "1": ("StagewrightSceneBuilder", {"scene_json": json.dumps(SCENE)}),
        "2": ("EmptyImage", {**size, "batch_size": 1, "color": 0}),
        "3": ("SolidMask", {**size, "value": 1}),
        "4": ("StagewrightPickTake", judged),
    }
    shown = server.run({key: {"class_type": kind, "inputs": inputs} for key, (kind, inputs) in nodes.items()})["4"]
    assert "brown dog: IoU 0.25, present 1/1" in shown["text"][0]
    assert server.http.get("/view", params=shown["images"][0]).headers["content-type"] == "image/png"
