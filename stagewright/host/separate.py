"""Separately encoded prompts: one for each object and one for the background, carried on the ordinary conditioning."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..errors import StagewrightError
from ..scene.wordiness import check_prompt
from ..steering.groups import key_counts
from ..steering.words import find_words, subject
from .families import LtxVideo, UNet, Wan, WanVace, family_of
from .labels import with_appended
from .prompt import WORDS_KEY, Appendix, EncodedPrompt, PromptWords

BACKGROUND = "a scene, the background and its surroundings"
# Only the video reads their text, one token at a time, so more tokens can follow the prompt unseen.
_FAMILIES = (Wan, WanVace, LtxVideo, UNet)


def check_family(model: Any) -> None:
    if type(family := family_of(model)) not in _FAMILIES:
        raise StagewrightError(
            f"method is 'separate prompts', which {family.name} cannot use, because it mixes all text into one "
            "prompt. Set method to 'default'."
        )


def encode_separately(clip: Any, prompt: str, labels: Iterable[str], background: str) -> EncodedPrompt:
    by_subject = {subject(label): label for label in labels}
    for label in by_subject.values():
        check_prompt(label, f"The label {label!r:.40}")  # here it is a prompt of its own
    check_prompt(prompt)
    check_prompt(background, "background")
    # The prompt takes over after the window, and would let an object that it lacks fade.
    named = find_words([character.encode() for character in prompt], {name: name for name in by_subject})
    appended = [label for name, label in by_subject.items() if name not in named]
    if appended:
        prompt = with_appended(prompt, appended)

    texts = [background.strip() or BACKGROUND, *by_subject.values()]
    vectors, counts = zip(*(_distinct_tokens(clip, text) for text in texts), strict=True)
    edges = np.cumsum([len(each) for each in counts]).tolist()
    positions = {name: tuple(range(*edges[at : at + 2])) for at, name in enumerate(by_subject)}
    words = PromptWords(positions, Appendix(torch.cat(vectors), np.concatenate(counts)))
    conditioning = clip.encode_from_tokens_scheduled(clip.tokenize(prompt), add_dict={WORDS_KEY: words})
    return EncodedPrompt(conditioning, prompt, appended)


def _distinct_tokens(clip: Any, text: str) -> tuple[Tensor, np.ndarray]:
    """The encoding [E, D] less its padding, and how often the model would attend to each token."""
    context, fields = clip.encode_from_tokens_scheduled(clip.tokenize(text))[0]
    counts = fields["attention_mask"][0].cpu().numpy() if "attention_mask" in fields else key_counts(context)
    kept = np.flatnonzero(counts)
    return context[0, kept], counts[kept]
