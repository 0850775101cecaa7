"""Encodes a prompt, and records on the conditioning which tokens belong to each label."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from ..errors import StagewrightError
from ..steering.words import find_words, subject

WORDS_KEY = "stagewright_words"
_UNKNOWN = "\ufffd"


@dataclass(frozen=True)
class PromptWords:
    """A class and not a dict, because ComfyUI merges and slices the dicts that it finds on a conditioning."""

    positions: Mapping[str, tuple[int, ...]]  # by subject


@dataclass(frozen=True)
class EncodedPrompt:
    conditioning: list[Any]
    text: str
    appended: list[str]  # the labels that the prompt lacked


def encode_prompt(clip: Any, prompt: str, labels: Iterable[str]) -> EncodedPrompt:
    by_subject = {subject(label): label for label in labels}
    spellings = {name: "".join(_pieces(clip, clip.tokenize(name))) for name in by_subject}
    for name, spelling in spellings.items():
        if not spelling.strip(f" -{_UNKNOWN}"):
            raise StagewrightError(
                f"clip has no words for the label {by_subject[name]!r}. Write it in a language that this text "
                "encoder reads, such as English."
            )
    tokens = clip.tokenize(prompt)
    positions = find_words(_pieces(clip, tokens), spellings)
    missing = [name for name in by_subject if name not in positions]
    if missing:
        prompt = ", ".join(filter(None, [prompt.rstrip(" .,\r\n"), *missing]))
        tokens = clip.tokenize(prompt)
        positions = find_words(_pieces(clip, tokens), spellings)
    conditioning = clip.encode_from_tokens_scheduled(tokens, add_dict={WORDS_KEY: PromptWords(positions)})
    lost = [label for name, label in by_subject.items() if name not in positions]
    if lost:
        raise StagewrightError(f"The label {lost[0]!r} cannot be told apart in the prompt. Reword it in plain words.")
    if conditioning[0][0].shape[1] != len(_pieces(clip, tokens)):
        raise StagewrightError(
            "clip does not give one vector a token, so the labels' words cannot be found. Wire the model's own text "
            "encoder: UMT5 for Wan, T5 for LTX-Video, CLIP for SD1.5 and SDXL."
        )
    return EncodedPrompt(conditioning, prompt, [by_subject[name] for name in missing])


def _pieces(clip: Any, tokens: Mapping[str, Any]) -> list[str]:
    """The text of each position of the context, with spaces between words. SDXL's two streams are aligned."""
    stream, chunks = next(iter(tokens.items()))
    tokenizer = getattr(clip.tokenizer, f"clip_{stream}", None) or getattr(clip.tokenizer, stream)
    pieces = []
    for chunk in chunks:
        ended = False
        for token, *_ in chunk:
            if not isinstance(token, int):  # a textual inversion's vector
                pieces.append(" ")
                continue
            ended = ended or token == tokenizer.end_token
            piece = "" if ended or token == tokenizer.start_token else tokenizer.inv_vocab[token]
            pieces.append(_readable(piece))
    return pieces


def _readable(piece: str) -> str:
    if byte := re.fullmatch(r"<0x(..)>", piece):  # UMT5 spells a rare character in bytes
        code = int(byte[1], 16)
        return chr(code if code < 0x80 else 0xE000 + code)  # private use, which has no case and is not a space
    return piece.replace("\u2581", " ").replace("</w>", " ").replace("<unk>", _UNKNOWN)
