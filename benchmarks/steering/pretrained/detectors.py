"""The detectors that judge the videos. Both answer as core's RT-DETR node does."""

from collections.abc import Sequence
from typing import Any, Protocol

import torch
from torch import Tensor

from sandbox import world
from stagewright.steering.words import find_words

from ..takes import colour_boxes

DETR = "facebook/detr-resnet-50"
Boxes = list[list[dict[str, Any]]]


class Detector(Protocol):
    def class_of(self, label: str) -> str | None:
        """The detector's word for an object, if it has one."""

    def __call__(self, images: Tensor, classes: Sequence[str]) -> Boxes:
        """Each frame's boxes of these classes."""


class Colours:
    """The sandbox's."""

    def class_of(self, label: str) -> str | None:
        return next((word for word in label.lower().split() if word in world.COLOURS), None)

    def __call__(self, images: Tensor, classes: Sequence[str]) -> Boxes:
        return colour_boxes(images, classes)


class Transformers:
    """Any of transformers' object detectors that has a fixed list of classes, by its name on the hub or its folder."""

    def __init__(self, name: str, threshold: float) -> None:
        from transformers import AutoImageProcessor, AutoModelForObjectDetection

        self.processor, self.threshold = AutoImageProcessor.from_pretrained(name), threshold
        self.model = AutoModelForObjectDetection.from_pretrained(name).to(
            "cuda" if torch.cuda.is_available() else "cpu"
        )
        self.classes = {number: name.lower() for number, name in self.model.config.id2label.items()}

    def class_of(self, label: str) -> str | None:
        """The longest class that the label ends in: an orange cat is no orange, and a teddy bear no bear."""
        words = [f"{word} ".encode() for word in label.split()]
        mentions = find_words(words, {name: name for name in self.classes.values()})
        return next((name for name, places in mentions.items() if len(words) - 1 in places), None)

    def __call__(self, images: Tensor, classes: Sequence[str]) -> Boxes:
        return [[box for box in self._detect(image) if box["label"] in classes] for image in images]

    @torch.inference_mode()
    def _detect(self, image: Tensor) -> list[dict[str, Any]]:
        inputs = self.processor((image * 255).round().byte().cpu().numpy(), return_tensors="pt")
        output = self.model(**inputs.to(self.model.device))
        (found,) = self.processor.post_process_object_detection(output, self.threshold, [image.shape[:2]])
        rows = zip(*(found[name].tolist() for name in ("scores", "labels", "boxes")), strict=True)
        return [
            {"x": x0, "y": y0, "width": x1 - x0, "height": y1 - y0, "label": self.classes[label], "score": score}
            for score, label, (x0, y0, x1, y1) in rows
        ]
