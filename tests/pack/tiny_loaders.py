"""A node pack for the templates' test server: the stock loaders hand out tiny models, by the name of the file.

Their inputs stay as they are, so ComfyUI still checks each file's name and folder.
"""

import comfy.clip_vision
import comfy.model_patcher
import nodes
import torch
from comfy.ldm.rt_detr.rtdetr_v4 import COCO_CLASSES

from harness import random_models

NODE_CLASS_MAPPINGS = {}


class Detector(torch.nn.Module):
    """In place of RT-DETR's network: sees a dog on the left and a cat on the right."""

    def diffusion_model(self, images, size):
        boxes = torch.tensor([[0.1, 0.4, 0.4, 0.9], [0.6, 0.5, 0.8, 0.9]]) * torch.tensor(size * 2)
        labels = torch.tensor([COCO_CLASSES.index(name) for name in ("dog", "cat")])
        return [{"boxes": boxes, "labels": labels, "scores": torch.tensor([0.9, 0.8])}] * len(images)


def _clip_vision():
    config = {"hidden_size": 1280, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 8}
    config |= {"hidden_act": "gelu", "image_size": 28, "patch_size": 14, "num_channels": 3, "projection_dim": 8}
    encoder = comfy.clip_vision.ClipVisionModel({**config, "model_type": "clip_vision_model"})
    random_models.randomise(encoder.model)
    return encoder


MODELS = {
    "wan2.1_t2v": random_models.wan,
    "wan2.2_i2v": lambda: random_models.wan(in_dim=36),
    "Wan21-WanMove": lambda: random_models.wan("WAN21_I2V"),
    "rt_detr": lambda: comfy.model_patcher.ModelPatcher(Detector(), torch.device("cpu"), torch.device("cpu")),
    "umt5": random_models.wan_clip,
    "t5xxl": random_models.ltx_clip,
    "wan_2.1_vae": random_models.wan_vae,
    "clip_vision_h": _clip_vision,
}


def _load(self, **inputs):
    (name,) = (value for key, value in inputs.items() if key.endswith("_name"))
    return tuple(make() for prefix, make in MODELS.items() if name.startswith(prefix))


for loader in (nodes.UNETLoader, nodes.CLIPLoader, nodes.VAELoader, nodes.CLIPVisionLoader):
    setattr(loader, loader.FUNCTION, _load)
