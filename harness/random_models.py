"""ComfyUI's own model, tokenizer and VAE classes at their true geometry, with seeded random weights.

Import it after `harness.inprocess.boot()`. The default sizes are tiny; benchmarks pass the true widths.
"""

import io
import json
from collections.abc import Callable
from typing import Any

import comfy.model_management
import comfy.model_patcher
import comfy.ops
import comfy.sd
import comfy.sd1_clip
import comfy.sdxl_clip
import comfy.supported_models
import comfy.text_encoders.cogvideo
import comfy.text_encoders.hunyuan_image
import comfy.text_encoders.hunyuan_video
import comfy.text_encoders.lt
import comfy.text_encoders.minimax
import comfy.text_encoders.wan
import sentencepiece
import torch
from comfy.ldm.lightricks.vae.causal_video_autoencoder import VideoVAE
from comfy.ldm.wan.vae import WanVAE
from comfy.supported_models_base import ClipTarget
from comfy.text_encoders import qwen3vl

TEXT_WIDTH = 64
_T5 = {"num_layers": 1, "num_heads": 2, "d_kv": 16, "d_ff": 32}
_CLIP = {"num_hidden_layers": 3, "num_attention_heads": 2, "intermediate_size": 32}
_LLAMA = {"num_hidden_layers": 4, "num_attention_heads": 1, "num_key_value_heads": 1, "intermediate_size": 32}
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


def ltx2(dtype: torch.dtype = torch.float32, **sizes: Any) -> Any:
    """As in the real model, the audio stream is half as wide as the video's."""
    tiny = {"num_attention_heads": 2, "attention_head_dim": 16, "cross_attention_dim": 32, "num_layers": 2}
    tiny |= {"audio_num_attention_heads": 2, "audio_attention_head_dim": 8, "audio_cross_attention_dim": 16}
    tiny |= {"connector_num_attention_heads": 2, "connector_attention_head_dim": TEXT_WIDTH // 2}
    tiny |= {"connector_num_layers": 1, "caption_channels": TEXT_WIDTH}
    return diffusion_model("LTXAV", dtype, rope_type="split", **{**tiny, **sizes})


# The real model has depth=20 double blocks and depth_single_blocks=40. The text encoder's width reaches neither.
HUNYUAN_WIDTH = {"hidden_size": 3072, "num_heads": 24, "axes_dim": [16, 56, 56]}


def hunyuan(config_name: str = "HunyuanVideo", dtype: torch.dtype = torch.float32, **sizes: Any) -> Any:
    """For a benchmark: `hunyuan(**HUNYUAN_WIDTH, depth=1, depth_single_blocks=2)`, with `hunyuan_clip()`."""
    is_15 = config_name.startswith("HunyuanVideo15")
    tiny = {"hidden_size": 32, "num_heads": 2, "axes_dim": [4, 6, 6], "context_in_dim": TEXT_WIDTH}
    tiny |= {"mlp_ratio": 4.0, "theta": 256, "qkv_bias": True, "meanflow": False, "guidance_embed": not is_15}
    tiny |= {"byt5": is_15, "use_cond_type_embedding": is_15, "meanflow_sum": is_15}
    if is_15:
        tiny |= {"depth": 2, "depth_single_blocks": 0, "in_channels": 65, "out_channels": 32, "patch_size": [1, 1, 1]}
        tiny |= {"vec_in_dim": None}
    else:
        tiny |= {"depth": 1, "depth_single_blocks": 1, "in_channels": 16, "out_channels": 16, "patch_size": [1, 2, 2]}
        tiny |= {"vec_in_dim": TEXT_WIDTH, "vision_in_dim": None}
    return diffusion_model(config_name, dtype, **{**tiny, **sizes})


def cogvideo(config_name: str = "CogVideoX_T2V", **sizes: Any) -> Any:
    tiny = {"num_attention_heads": 2, "attention_head_dim": 16, "num_layers": 2, "time_embed_dim": 32}
    tiny |= {"text_embed_dim": TEXT_WIDTH, "use_rotary_positional_embeddings": True}
    return diffusion_model(config_name, **{**tiny, **sizes})


def minimax() -> Any:
    tiny = {"hidden_size": 48, "num_layers": 2, "token_refiner_num_layers": 1, "ffn_hidden_size": 64}
    tiny |= {"num_attention_heads": 2, "attention_head_dim": 16, "rope_inv_freq_len": 2, "text_dim": TEXT_WIDTH}
    model = diffusion_model("MiniMaxH3", torch.float32, time_embed_hidden_size=32, time_embed_dim=32, **tiny)
    model.model.diffusion_model.rope.inv_freq.copy_(torch.tensor([1.0, 0.1]))
    return model


def unet(config_name: str = "SD15") -> Any:
    levels = {"channel_mult": [1, 1], "num_res_blocks": [1, 1], "transformer_depth": [1, 1]}
    levels["transformer_depth_output"] = [1, 1, 1, 1]
    sizes = {"image_size": 32, "in_channels": 4, "out_channels": 4, "model_channels": 32, "context_dim": TEXT_WIDTH}
    sizes |= {"num_heads": 2, "num_head_channels": -1, "transformer_depth_middle": 1}
    xl = {"num_classes": "sequential", "adm_in_channels": TEXT_WIDTH // 2 + 1536} if config_name == "SDXL" else {}
    return diffusion_model(
        config_name, torch.float32, use_spatial_transformer=True, legacy=False, **levels, **sizes, **xl
    )


def _clip(
    tokenizer: type,
    encoder: type,
    sizes: dict[str, Any],
    shrink: Callable[[Any], None] = lambda _: None,
    **tokenizer_data: Any,
) -> Any:
    """`shrink` replaces the encoder's parts that have no size option. They take no memory until they are filled."""
    options = {"dtype": torch.float32, **{f"{name}_model_config": config for name, config in sizes.items()}}
    clip = comfy.sd.CLIP(ClipTarget(tokenizer, encoder), tokenizer_data=tokenizer_data, model_options=options)
    shrink(clip.cond_stage_model)
    randomise(clip.cond_stage_model)
    return clip


def _sentencepiece(**options: Any) -> bytes:
    """UMT5's and Gemma's vocabularies ship inside their weights, so a small one is learned in their place."""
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
        **options,
    )
    return vocabulary.getvalue()


def wan_clip(width: int = TEXT_WIDTH) -> Any:
    sizes = {"umt5xxl": {**_T5, "d_model": width, "vocab_size": 360}}
    classes = comfy.text_encoders.wan.WanT5Tokenizer, comfy.text_encoders.wan.te()
    return _clip(*classes, sizes, spiece_model=_sentencepiece())


def ltx2_clip() -> Any:
    def shrink(encoder: Any) -> None:
        gemma = encoder.gemma3_12b.transformer
        del gemma.vision_model, gemma.multi_modal_projector
        every_layer = 2 * TEXT_WIDTH  # the embeddings and the one layer's output
        encoder.text_embedding_projection = comfy.ops.manual_cast.Linear(every_layer, TEXT_WIDTH, bias=False)

    # Gemma's encoder is given no name, so its options go under the empty one.
    sizes = {"": {**_LLAMA, "hidden_size": TEXT_WIDTH, "num_hidden_layers": 1, "vocab_size": 360}}
    vocabulary = _sentencepiece(add_dummy_prefix=False, remove_extra_whitespaces=False)
    classes = comfy.text_encoders.lt.LTXAVGemmaTokenizer, comfy.text_encoders.lt.ltxav_te()
    return _clip(*classes, sizes, shrink, spiece_model=vocabulary)


def hunyuan_clip() -> Any:
    sizes = {"llama": {**_LLAMA, "hidden_size": TEXT_WIDTH}, "clip_l": {**_CLIP, "hidden_size": TEXT_WIDTH}}
    module = comfy.text_encoders.hunyuan_video
    return _clip(module.HunyuanVideoTokenizer, module.hunyuan_video_clip(), sizes)


def hunyuan15_clip() -> Any:
    def shrink(encoder: Any) -> None:
        del encoder.qwen25_7b.transformer.visual

    sizes = {"qwen25_7b": {**_LLAMA, "hidden_size": TEXT_WIDTH}, "": _T5}  # byT5 is given no name
    classes = comfy.text_encoders.hunyuan_video.HunyuanVideo15Tokenizer, comfy.text_encoders.hunyuan_image.te()
    return _clip(*classes, sizes, shrink)


def cogvideo_clip() -> Any:
    classes = comfy.text_encoders.cogvideo.CogVideoXTokenizer, comfy.text_encoders.cogvideo.cogvideo_te()
    return _clip(*classes, {"t5xxl": {**_T5, "d_model": TEXT_WIDTH}})


def minimax_clip() -> Any:
    def shrink(encoder: Any) -> None:
        config = {**qwen3vl.QWEN3VL_VISION_COMMON, "hidden_size": 64, "intermediate_size": 32, "num_heads": 2}
        config |= {"depth": 1, "deepstack_visual_indexes": [0], "out_hidden_size": TEXT_WIDTH}
        encoder.qwen3vl_32b.transformer.visual = qwen3vl.Qwen3VLVisionModel(config, ops=comfy.ops.manual_cast)

    classes = comfy.text_encoders.minimax.MiniMaxH3Tokenizer, comfy.text_encoders.minimax.te()
    return _clip(*classes, {"qwen3vl_32b": {**_LLAMA, "hidden_size": TEXT_WIDTH}}, shrink)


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
