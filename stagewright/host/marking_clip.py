"""A CLIP that marks the labels' tokens for whichever node encodes with it.

MiniMax H3's nodes, and HunyuanVideo's for image-to-video, encode the prompt together with pictures, and take no
conditioning that could carry the marks.
"""

from collections.abc import Sequence
from typing import Any

from .labels import LabelledPrompt, find_labels
from .prompt import with_words


class _Tokens(dict[str, Any]):
    """What `tokenize` returns, with the labels found in it."""

    labelled: LabelledPrompt


def marking_clip(clip: Any, labels: Sequence[str]) -> Any:
    def tokenize(text: str, *args: Any, **kwargs: Any) -> _Tokens:
        labelled = find_labels(clip, text, labels)
        tokens = _Tokens(clip.tokenize(labelled.text, *args, **kwargs))
        tokens.labelled = labelled
        return tokens

    def encode(tokens: dict[str, Any], *args: Any, **kwargs: Any) -> list[Any]:
        conditioning = clip.encode_from_tokens_scheduled(tokens, *args, **kwargs)
        return with_words(conditioning, tokens.labelled) if isinstance(tokens, _Tokens) else conditioning

    marking = clip.clone()
    marking.tokenize, marking.encode_from_tokens_scheduled = tokenize, encode
    return marking
