"""Saved workflows hold node ids, and widget values by position. Inputs and outputs may only be appended."""

import pytest

from harness.install import ROOT

RELEASED = {
    "StagewrightDirector": ("prompt llm method seed image scene clip reply model", "STAGEWRIGHT_SCENE"),
    "StagewrightSceneBuilder": ("scene_json image plan detections", "STAGEWRIGHT_SCENE"),
    "StagewrightImport": ("text width height labels tracks", "STAGEWRIGHT_SCENE"),
    "StagewrightPreview": ("scene width height length fps images", "IMAGE"),
    "StagewrightNoiseFlow": ("model scene method strength cutoff_space cutoff_time filter_order", "MODEL"),
    "StagewrightGraphVidSampler": (
        "model clip vae image scene adapter seed steps cfg sampler_name width height length frame_rate strength "
        "positive negative",
        "LATENT",
    ),
    "StagewrightGraphVidApply": (
        "model clip vae image scene adapter width height length frame_rate strength positive negative",
        "MODEL CONDITIONING CONDITIONING LATENT",
    ),
    "StagewrightGraphVidTrain": (
        "model vae dataset name steps batch learning_rate rank alpha width layers max_nodes dropout pure_noise "
        "micro_batch precision checkpointing validation_clips save_every marks ablation seed start_from",
        "IMAGE",
    ),
    "StagewrightToTracks": ("scene width height length objects points", "TRACKS STRING STRING STRING"),
    "StagewrightToControlVideo": ("scene width height length objects images", "IMAGE MASK"),
    "StagewrightToMasks": ("scene width height length objects separate", "MASK"),
    "StagewrightToBoxes": ("scene width height length objects", "BOUNDING_BOX"),
    "StagewrightDraftTakes": (
        "model positive negative latent_image vae seed takes steps cfg sampler_name scheduler denoise draft_steps "
        "frames",
        "IMAGE STAGEWRIGHT_DRAFTS",
    ),
    "StagewrightBestTake": ("scene drafts detections finish", "LATENT INT STRING"),
    "StagewrightPickTake": ("scene images detections takes", "IMAGE INT STRING"),
    "StagewrightMarkLabels": ("clip scene", "CLIP STRING"),
    "StagewrightDrag": (
        "model vae image scene strength masks background output_width output_height output_length",
        "MODEL IMAGE MASK",
    ),
    "StagewrightAttention": (
        "model clip scene method strength prompt own_scale rival_scale background",
        "MODEL CONDITIONING",
    ),
    "StagewrightSandboxLoader": ("", "MODEL CLIP VAE"),
    "StagewrightSandboxLtxLoader": ("", "MODEL CLIP VAE"),
    "StagewrightSandboxPicture": ("scene", "IMAGE"),
}


@pytest.mark.parametrize("node_id", RELEASED)
def test_a_released_node_keeps_its_inputs_and_outputs_in_order(comfyui, node_id):
    node, (inputs, outputs) = comfyui.NODE_CLASS_MAPPINGS[node_id], map(str.split, RELEASED[node_id])
    declared = node.INPUT_TYPES()
    assert [*declared.get("required", {}), *declared.get("optional", {})][: len(inputs)] == inputs
    assert list(node.RETURN_TYPES)[: len(outputs)] == outputs


def test_every_node_is_pinned_and_has_help_and_tooltips(comfyui):
    ours = {name: node for name, node in comfyui.NODE_CLASS_MAPPINGS.items() if name.startswith("Stagewright")}
    assert ours.keys() == RELEASED.keys()
    for name, node in ours.items():
        assert (ROOT / "web" / "docs" / f"{name}.md").exists()
        assert all(field.tooltip for field in (*node.GET_SCHEMA().inputs, *node.GET_SCHEMA().outputs)), name
