"""What steering needs to know of a model family."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from torch import Tensor

from ...steering.tuning import Tuning

Options = Mapping[str, Any]


@dataclass(frozen=True)
class Tokens:
    """Where the video lies among an attention call's queries, frame by frame and row by row."""

    patch: tuple[float, float]  # latent cells a token, down and across
    start: int = 0


# Sees each attention call of one forward pass, in order: q, k, mask, transformer_options. None unless k is the text.
Spotter = Callable[[Tensor, Tensor, Tensor | None, Options], Tokens | None]


class Family(ABC):
    name: ClassVar[str]
    tuning: ClassVar[Tuning]
    frames_are_rows: ClassVar[bool] = False

    def __init__(self, model: Any) -> None:
        self.model = model  # comfy.model_base.BaseModel

    @staticmethod
    @abstractmethod
    def matches(model: Any) -> bool: ...

    @abstractmethod
    def spotter(self, x: Tensor, text_length: int, extra_conds: Options) -> Spotter: ...

    def as_video(self, latent: Tensor) -> Tensor:
        """A view of the latent as [B, C, T, H, W]."""
        return latent

    def guide_frames(self, cond: Options, video: Tensor) -> int:
        """How many latent frames at the end are guides, outside the timeline."""
        return 0

    def noise_level(self, sigma: float) -> float:
        """From 1 for pure noise to 0: the scale of a Tuning's windows."""
        return sigma

    def cover_bypasses(self, options: dict[str, Any], steer: Callable[..., Tensor]) -> None:
        """Brings the override `steer` to attention calls that another patch takes past ComfyUI's own hook."""
        return
