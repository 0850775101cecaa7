"""The sandbox's CLIP: a frozen flan-t5-small in ComfyUI's own T5 classes, padded with zeros as Wan's encoder is."""

import json
from pathlib import Path
from typing import Any

import comfy.sd
import comfy.sd1_clip
import comfy.supported_models_base
import comfy.text_encoders.sd3_clip
import comfy.text_encoders.t5
import torch
from safetensors.torch import load_file

REPOSITORY = "google/flan-t5-small"
FILES = ["config.json", "model.safetensors"]
MIN_TOKENS = 48


class _Tokenizer(comfy.sd1_clip.SD1Tokenizer):
    def __init__(self, **kwargs: Any) -> None:
        super().__init__(name="t5", tokenizer=comfy.text_encoders.sd3_clip.T5XXLTokenizer, **kwargs)
        self.t5.min_length = MIN_TOKENS


def load_clip(folder: Path | None = None) -> comfy.sd.CLIP:
    """`folder` holds config.json and model.safetensors; without one they come from Hugging Face's cache or hub."""
    if folder is None:
        from huggingface_hub import snapshot_download

        folder = Path(snapshot_download(REPOSITORY, allow_patterns=FILES))
    config = json.loads((folder / "config.json").read_bytes())
    target = comfy.supported_models_base.ClipTarget(_Tokenizer, comfy.sd1_clip.SD1ClipModel)
    target.params = {
        "name": "t5",
        "clip_model": comfy.sd1_clip.SDClipModel,
        "model_class": comfy.text_encoders.t5.T5,
        "textmodel_json_config": {**config, "dense_act_fn": "gelu_pytorch_tanh", "is_gated_act": True},
        "special_tokens": {"end": 1, "pad": 0},
        "enable_attention_masks": True,
        "zero_out_masked": True,
    }
    weights = [load_file(folder / "model.safetensors")]
    return comfy.sd.CLIP(target, state_dict=weights, model_options={"dtype": torch.float32})
