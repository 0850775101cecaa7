"""What each token of a prompt spells, and where the text encoder leaves it, for every family's tokenizer."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import dropwhile, takewhile
from typing import Any, Literal

from ..errors import StagewrightError

UNKNOWN = "\ufffd"
# Byte-level vocabularies write a printable byte as itself, and the others as the characters from U+0100 on.
_PRINTABLE = [*range(33, 127), *range(161, 173), *range(174, 256)]
_BYTES = {chr(byte): byte for byte in _PRINTABLE}
_BYTES |= {chr(256 + n): byte for n, byte in enumerate(byte for byte in range(256) if byte not in _PRINTABLE)}


@dataclass(frozen=True)
class Pieces:
    """`spelled` is each token's UTF-8, which may be part of a character. A template's tokens spell nothing.

    An encoder that crops a template, or puts pictures first, keeps the prompt at the end of its output. LTX-2's may
    add its connector's registers, so there the prompt is at the start.
    """

    spelled: list[bytes]
    kept_at: Literal["start", "end", "both"] = "both"

    def offset(self, context_length: int) -> int:
        """From a token's position here to that of its vector in the encoder's output."""
        spare = context_length - len(self.spelled)
        cropped = self.spelled[: max(-spare, 0)]
        if not {"both": spare == 0, "start": spare >= 0, "end": not any(cropped)}[self.kept_at]:
            raise StagewrightError(
                "clip does not give one vector a token, so the labels' words cannot be found. Wire the model's own "
                "text encoder, from ComfyUI's loader with the model's type."
            )
        return spare if self.kept_at == "end" else 0


def read_pieces(clip: Any, text: str) -> Pieces:
    streams = clip.tokenize(text)
    # HunyuanVideo's CLIP stream gives only a pooled vector. SDXL's two streams are aligned.
    stream = "llama" if "llama" in streams else next(iter(streams))
    tokenizer = getattr(clip.tokenizer, f"clip_{stream}", None) or getattr(clip.tokenizer, stream)
    chunks = [[token for token, *_ in chunk] for chunk in streams[stream]]
    if tokenizer.pad_left:
        chunks = [list(dropwhile(lambda token: token == tokenizer.pad_token, chunk)) for chunk in chunks]
    names = [name for chunk in chunks for name in _names(tokenizer, chunk)]
    if stream == "llama":
        return _llama(tokenizer, names, text)
    if stream.startswith("qwen"):
        return _qwen(names)
    if stream in ("l", "g"):
        return Pieces([_from_bytes(name.replace("</w>", "Ġ")) for name in names])
    return Pieces([_from_sentencepiece(name) for name in names], "start" if tokenizer.pad_left else "both")


def _names(tokenizer: Any, chunk: list[Any]) -> Iterator[str]:
    """Each token as the vocabulary writes it. A textual inversion's vector is a gap between words."""
    ended = False
    for token in chunk:
        if not isinstance(token, int):
            yield " "
            continue
        ended = ended or token == tokenizer.end_token
        yield "" if ended or token == tokenizer.start_token else tokenizer.inv_vocab.get(token, " ")


def _from_bytes(name: str) -> bytes:
    return bytes(_BYTES.get(character, ord(" ")) for character in name)


def _from_sentencepiece(name: str) -> bytes:
    if byte := re.fullmatch(r"<0x(..)>", name):  # a rare character is spelled in bytes
        return bytes.fromhex(byte[1])
    return name.replace("\u2581", " ").replace("<unk>", UNKNOWN).encode()


def _qwen(names: list[str]) -> Pieces:
    """HunyuanVideo 1.5 has a system turn, the user's, and the start of the answer. MiniMax H3 has no template."""
    turns = [at for at, name in enumerate(names) if name == "<|im_start|>"]
    start = turns[:2][-1] + 3 if turns else 0  # past the role and its line break
    prompt = [_from_bytes(name) for name in takewhile(lambda name: name != "<|im_end|>", names[start:])]
    return Pieces(([b""] * start + prompt + [b""] * len(names))[: len(names)], "end")


def _llama(tokenizer: Any, names: list[str], text: str) -> Pieces:
    """HunyuanVideo 1.0 keeps the user's turn, up to and with the token that ends it."""
    start = names.index("<|end_header_id|>", names.index("<|eot_id|>")) + 1
    prompt = names[start : names.index("<|eot_id|>", start)]
    # Under transformers 5, ComfyUI's Llama tokenizer loses all spaces, and a token may then span two words.
    if tokenizer.tokenizer("a b")["input_ids"] == tokenizer.tokenizer("ab")["input_ids"]:
        return Pieces([*_with_gaps(prompt, text), b""], "end")
    line_break = prompt[:1] == ["ĊĊ"]  # the template's, which the encoder crops
    return Pieces([*map(_from_bytes, prompt[line_break:]), b""], "end")


def _with_gaps(names: list[str], text: str) -> Iterator[bytes]:
    """`names` are `text` less some characters. Puts a space wherever one was lost."""
    at = 0
    for name in names:
        spelled = ""
        for character in name:
            found = text.find(character, at)
            spelled += " " * (found > at) + character
            at = max(at, found + 1)
        yield spelled.encode()
