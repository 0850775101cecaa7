"""Encodes a prompt, and records on the conditioning which tokens belong to each label."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from torch import Tensor

from .labels import LabelledPrompt, find_labels

WORDS_KEY = "stagewright_words"


@dataclass(frozen=True, eq=False)
class Appendix:
    """Texts that were encoded apart, end to end. They follow the prompt in a steered step."""

    vectors: Tensor  # [E, D]
    counts: np.ndarray  # [E]: how many equal tokens each stands for


@dataclass(frozen=True)
class PromptWords:
    """A class and not a dict, because ComfyUI merges and slices the dicts that it finds on a conditioning."""

    positions: Mapping[str, tuple[int, ...]]  # by subject; in the appendix, if there is one
    appendix: Appendix | None = None


@dataclass(frozen=True)
class EncodedPrompt:
    conditioning: list[Any]
    text: str
    appended: list[str]  # the labels that the prompt lacked


def encode_prompt(clip: Any, prompt: str, labels: Iterable[str]) -> EncodedPrompt:
    labelled = find_labels(clip, prompt, labels)
    conditioning = clip.encode_from_tokens_scheduled(clip.tokenize(labelled.text))
    return EncodedPrompt(with_words(conditioning, labelled), labelled.text, labelled.appended)


def with_words(conditioning: list[Any], labelled: LabelledPrompt) -> list[Any]:
    """`conditioning` is what the text encoder made of `labelled.text`."""
    return [
        [context, {**fields, WORDS_KEY: PromptWords(labelled.positions(context.shape[1]))}]
        for context, fields in conditioning
    ]
