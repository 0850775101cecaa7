"""ComfyUI's own model, tokenizer and VAE classes at their true geometry, with seeded random weights.

Import it after `harness.inprocess.boot()`. The default sizes are tiny; benchmarks pass the true widths.
"""

import io
import json
from typing import Any

import comfy.model_management
import comfy.model_patcher
import comfy.sd
import comfy.sd1_clip
import comfy.sdxl_clip
import comfy.supported_models
import comfy.text_encoders.lt
import comfy.text_encoders.wan
import sentencepiece
import torch
from comfy.ldm.lightricks.vae.causal_video_autoencoder import VideoVAE
from comfy.ldm.wan.vae import WanVAE
from comfy.supported_models_base import ClipTarget

TEXT_WIDTH = 64
_T5 = {"num_layers": 1, "num_heads": 2, "d_kv": 16, "d_ff": 32}
_CLIP = {"num_hidden_layers": 3, "num_attention_heads": 2, "intermediate_size": 32}
_VOCABULARY = "a brown dog pushes the red ball while a grey cat sits and two birds fly over green blue white black"


def randomise(module: torch.nn.Module, seed: int = 0) -> None:
    """ComfyUI's layers skip initialisation. These scales keep activations near 1, so that every input matters."""
    generator = torch.Generator(next(module.parameters()).device).manual_seed(seed)
    for name, weight in module.named_parameters():
        if weight.squeeze().ndim > 1:
            weight.data.normal_(0, weight[0].numel() ** -0.5, generator=generator)
        else:
            weight.data.normal_(0 if name.endswith("bias") else 1, 0.1, generator=generator)


def diffusion_model(config_name: str, dtype: torch.dtype = torch.float32, **sizes: Any) -> Any:
    """A MODEL of one of comfy.supported_models' configurations."""
    config_class = getattr(comfy.supported_models, config_name)
    config = config_class(config_class.unet_config)
    config.unet_config.update(sizes)
    config.set_inference_dtype(dtype, None)
    device = comfy.model_management.get_torch_device()
    model = config.get_model({}, device=device)
    randomise(model.diffusion_model)
    return comfy.model_patcher.ModelPatcher(model, device, device)


def wan(config_name: str = "WAN21_T2V", dtype: torch.dtype = torch.float32, **sizes: Any) -> Any:
    tiny = {"dim": 48, "num_heads": 2, "ffn_dim": 64, "num_layers": 2, "text_dim": TEXT_WIDTH}
    return diffusion_model(config_name, dtype, **{**tiny, **sizes})


def ltx(dtype: torch.dtype = torch.float32, **sizes: Any) -> Any:
    tiny = {"num_attention_heads": 2, "attention_head_dim": 16, "cross_attention_dim": 32, "num_layers": 2}
    return diffusion_model("LTXV", dtype, **{**tiny, "caption_channels": TEXT_WIDTH, **sizes})


def unet(config_name: str = "SD15") -> Any:
    levels = {"channel_mult": [1, 1], "num_res_blocks": [1, 1], "transformer_depth": [1, 1]}
    levels["transformer_depth_output"] = [1, 1, 1, 1]
    sizes = {"image_size": 32, "in_channels": 4, "out_channels": 4, "model_channels": 32, "context_dim": TEXT_WIDTH}
    sizes |= {"num_heads": 2, "num_head_channels": -1, "transformer_depth_middle": 1}
    xl = {"num_classes": "sequential", "adm_in_channels": TEXT_WIDTH // 2 + 1536} if config_name == "SDXL" else {}
    return diffusion_model(
        config_name, torch.float32, use_spatial_transformer=True, legacy=False, **levels, **sizes, **xl
    )


def _clip(tokenizer: type, encoder: type, sizes: dict[str, Any], **tokenizer_data: Any) -> Any:
    options = {"dtype": torch.float32, **{f"{name}_model_config": config for name, config in sizes.items()}}
    clip = comfy.sd.CLIP(ClipTarget(tokenizer, encoder), tokenizer_data=tokenizer_data, model_options=options)
    randomise(clip.cond_stage_model)
    return clip


def wan_clip(width: int = TEXT_WIDTH) -> Any:
    """UMT5's vocabulary ships inside its weights, so this one learns a small one with the same special tokens."""
    vocabulary = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter([_VOCABULARY]),
        model_writer=vocabulary,
        model_type="bpe",
        vocab_size=360,
        hard_vocab_limit=False,
        byte_fallback=True,
        minloglevel=2,
        pad_id=0,
        eos_id=1,
        bos_id=2,
        unk_id=3,
    )
    sizes = {"umt5xxl": {**_T5, "d_model": width, "vocab_size": 360}}
    classes = comfy.text_encoders.wan.WanT5Tokenizer, comfy.text_encoders.wan.te()
    return _clip(*classes, sizes, spiece_model=vocabulary.getvalue())


def ltx_clip(width: int = TEXT_WIDTH) -> Any:
    classes = comfy.text_encoders.lt.LTXVT5Tokenizer, comfy.text_encoders.lt.ltxv_te()
    return _clip(*classes, {"t5xxl": {**_T5, "d_model": width}})


def sd15_clip(width: int = TEXT_WIDTH) -> Any:
    return _clip(comfy.sd1_clip.SD1Tokenizer, comfy.sd1_clip.SD1ClipModel, {"clip_l": {**_CLIP, "hidden_size": width}})


def sdxl_clip() -> Any:
    half = {**_CLIP, "hidden_size": TEXT_WIDTH // 2}
    return _clip(comfy.sdxl_clip.SDXLTokenizer, comfy.sdxl_clip.SDXLClipModel, {"clip_l": half, "clip_g": half})


def wan_vae() -> Any:
    network = WanVAE(dim=4, z_dim=16, temperal_downsample=[False, True, True])
    randomise(network)
    return comfy.sd.VAE(network.state_dict(), dtype=torch.float32)


def ltx_vae() -> Any:
    blocks = [*[["compress_all", 1]] * 3, ["res_x", 1]]
    config = {"dims": 3, "latent_channels": 128, "blocks": blocks, "patch_size": 4, "norm_layer": "pixel_norm"}
    config |= {
        "encoder_base_channels": 8,
        "decoder_base_channels": 8,
        "latent_log_var": "uniform",
        "use_quant_conv": False,
    }
    network = VideoVAE(config=config)
    randomise(network)
    weights = network.state_dict()
    weights["per_channel_statistics.std-of-means"].fill_(1)
    weights["per_channel_statistics.mean-of-means"].zero_()
    return comfy.sd.VAE(weights, dtype=torch.float32, metadata={"config": json.dumps({"vae": config})})
