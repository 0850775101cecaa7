"""What steering needs to know of a model family."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

from torch import Tensor

from ...scene import Scene
from ...steering.grid import LatentGrid
from ...steering.tuning import Tuning

Options = Mapping[str, Any]


@dataclass(frozen=True)
class Tokens:
    """Where the video lies among an attention call's queries, frame by frame and row by row."""

    patch: tuple[float, float]  # latent cells a token, down and across
    start: int = 0
    depth: int = 1  # latent frames a token
    prompt: range | None = None  # in joint attention, the prompt's place in the sequence, which ends with the video


# Sees each attention call of one forward pass, in order: q, k, mask, transformer_options. None unless k has the text.
Spotter = Callable[[Tensor, Tensor, Tensor | None, Options], Tokens | None]


class Family(ABC):
    name: ClassVar[str]
    tuning: ClassVar[Tuning]
    frames_are_rows: ClassVar[bool] = False
    extends_prompt: ClassVar[bool] = False  # with tokens of its own; other models lengthen it only by repeating it

    def __init__(self, model: Any, conds: Sequence[Options] = (), shapes: Sequence[Sequence[int]] = ()) -> None:
        """`conds` and `shapes`, those of the latent's video and audio, are known once a sampler starts."""
        self.model, self.conds, self.shapes = model, conds, shapes  # the model is a comfy.model_base.BaseModel

    @staticmethod
    @abstractmethod
    def matches(model: Any) -> bool: ...

    @abstractmethod
    def spotter(self, x: Tensor, text_length: int, extra_conds: Options) -> Spotter: ...

    def as_video(self, latent: Tensor) -> Tensor:
        """A view of the sampler's latent as [B, C, T, H, W], from the timeline's first frame on, without the audio."""
        if len(self.shapes) > 1:  # packed as [B, 1, video and audio]
            size = self.shapes[0][1:]
            latent = latent[:, 0, : math.prod(size)].unflatten(1, size)
        return latent[:, :, self.reference_frames :]

    @cached_property
    def reference_frames(self) -> int:
        """How many latent frames come before the timeline."""
        return 0

    def guide_frames(self, cond: Options, video: Tensor) -> int:
        """How many latent frames at the end are guides, outside the timeline."""
        return 0

    def given_frames(self, cond: Options, video: Tensor) -> list[int]:
        """The timeline's latent frames that `cond` gives a picture for, where no mask of ComfyUI's says so."""
        return []

    def grid(self, scene: Scene, frames: int, height: int, width: int, stride: int) -> LatentGrid:
        return LatentGrid(scene, frames, height, width, stride)

    def noise_level(self, sigma: float) -> float:
        """From 1 for pure noise to 0: the scale of a Tuning's windows."""
        return sigma

    def cover_bypasses(self, options: dict[str, Any], steer: Callable[..., Tensor]) -> None:
        """Brings the override `steer` to attention calls that another patch takes past ComfyUI's own hook."""
        return


def as_flow_level(sigma: float, model: Any) -> float:
    """A diffusion model's sigma as a flow model's at the same signal-to-noise ratio, scaled to start at 1."""
    top = float(model.model_sampling.sigma_max)
    return sigma / (1 + sigma) * (1 + top) / top
