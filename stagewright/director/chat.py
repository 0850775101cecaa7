"""What the director asks of an LLM, whichever source it comes from."""

import base64
import io
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, TypeVar

from ..errors import StagewrightError
from ..formats.loose_text import strip_thinking

if TYPE_CHECKING:
    from PIL.Image import Image

T = TypeVar("T")
REPAIRS = 2
_LONGEST_SIDE = 768  # pixels: the picture, the examples and the answer must fit a small context


@dataclass(frozen=True)
class Request:
    system: str
    turns: tuple[str, ...]  # the user's and the LLM's in turn, beginning and ending with the user's
    seed: int = 0
    schema: dict[str, Any] | None = None  # JSON Schema, for servers that can hold a reply to one
    grammar: str = ""  # Lark, for the built-in models
    image: "Image | None" = None  # goes with the first turn

    def messages(self) -> list[dict[str, Any]]:
        turns = [{"role": ("user", "assistant")[index % 2], "content": text} for index, text in enumerate(self.turns)]
        return [{"role": "system", "content": self.system}, *turns]

    def as_text(self) -> str:
        """For an LLM that takes a single turn."""
        return "\n\n".join(f"{message['role'].title()}: {message['content']}" for message in self.messages())

    def small_image(self) -> "Image":
        assert self.image is not None
        small = self.image.convert("RGB")
        small.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
        return small

    def jpeg_base64(self) -> str:
        self.small_image().save(buffer := io.BytesIO(), "JPEG", quality=90)
        return base64.b64encode(buffer.getvalue()).decode()


Llm = Callable[[Request], str]


def ask(llm: Llm, request: Request, read: Callable[[str], T]) -> T:
    """The LLM's reply as `read` makes it. What `read` finds wrong goes back to the LLM, at most twice."""
    question = request.turns
    for _ in range(1 + REPAIRS):
        reply = strip_thinking(llm(request))
        try:
            return read(reply)
        except StagewrightError as error:
            fault = str(error)
        # Only the latest attempt is kept, so that a repair needs no larger a context than the one before.
        request = replace(request, turns=(*question, reply or "(nothing)", f"{fault}\nSend it all again, corrected."))
    raise StagewrightError(
        f"llm gave no usable answer in {1 + REPAIRS} tries. Reword the prompt, change the seed or choose a stronger "
        f"llm. Its last fault: {fault}"
    )
