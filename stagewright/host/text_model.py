"""A ComfyUI text model, wired to `clip`, as the director's LLM."""

from typing import Any

import numpy as np
import torch

from ..director.chat import Llm, Request
from ..errors import StagewrightError

MAX_TOKENS = 2048


def clip_llm(clip: Any) -> Llm:
    def write(request: Request) -> str:
        picture = {}
        if request.image:
            picture["image"] = torch.from_numpy(np.array(request.small_image()))[None] / 255
        tokens = clip.tokenize(request.as_text(), skip_template=False, min_length=1, thinking=False, **picture)
        if picture and not _holds_picture(tokens):
            raise StagewrightError("clip cannot see image. Wire a text model with vision, such as Gemma 3 or Qwen3-VL.")
        try:
            written = clip.generate(tokens, max_length=MAX_TOKENS, temperature=0.3, seed=request.seed)
        except AttributeError as error:  # every CLIP has the outer method, so there is no asking beforehand
            if error.name not in ("generate", "stop_tokens"):
                raise
            raise StagewrightError(
                "clip is a text encoder that cannot write, such as T5 or CLIP. Unplug it to use llm, or wire a model "
                "that works with Generate Text, such as Gemma 3 or Qwen 3."
            ) from None
        if len(written) >= MAX_TOKENS:
            raise StagewrightError(f"clip was cut off after {MAX_TOKENS:,} tokens. Change the seed, or unplug it.")
        return clip.decode(written)

    return write


def _holds_picture(tokens: dict[str, list[list[tuple[Any, ...]]]]) -> bool:
    return any(isinstance(token[0], dict) for rows in tokens.values() for row in rows for token in row)
