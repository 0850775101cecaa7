"""How an encoded graph travels on a CONDITIONING and reaches the model."""

from typing import TYPE_CHECKING, Any

import torch
import torch.nn.functional as F
from comfy.conds import CONDRegular
from torch import Tensor

from ...errors import StagewrightError

if TYPE_CHECKING:
    from ...graphvid.encoder import Encoded

MARKS = "stagewright_marks"
_LENGTH_STEP = 8  # attention kernels want a mask's rows aligned
_STOCK_LENGTH = 128  # to which ComfyUI pads LTX's prompts
Conditioning = list[list[Any]]


def with_graph(
    positive: Conditioning, negative: Conditioning, graph: "Encoded | None", fps: float
) -> tuple[Conditioning, Conditioning]:
    """The graph takes the place of the prompt's padding, so the prompt's tokens stay where other patches expect them.

    Both sides get one length and the same keys, so that ComfyUI runs them as one batch. After a very long prompt
    they run apart, as stock ones would, which is cheaper than padding the negative.
    """
    if any(MARKS in options.get("model_conds", ()) for _, options in (*positive, *negative)):
        raise StagewrightError("positive or negative has already been through GraphVid. Wire it from before that.")
    tokens, marks = (graph.tokens, graph.marks) if graph else (None, torch.zeros(1, 1, 1, 1, 1))
    sides = [_unpadded(entry, tokens) for entry in positive], [_unpadded(entry, None) for entry in negative]
    longest = max(context.shape[1] for side in sides for context, _, _ in side)
    together = longest - (0 if tokens is None else tokens.shape[1]) <= _STOCK_LENGTH

    def finished(context: Tensor, mask: Tensor, options: dict[str, Any], marks: Tensor) -> list[Any]:
        length = longest if together else context.shape[1]
        spare = length + -length % _LENGTH_STEP - context.shape[1]
        extra = {**options.get("model_conds", {}), MARKS: CONDRegular(marks)}
        options = options | {"attention_mask": F.pad(mask, (0, spare)), "frame_rate": fps, "model_conds": extra}
        return [F.pad(context, (0, 0, 0, spare)), options]

    return [finished(*entry, marks) for entry in sides[0]], [finished(*entry, 0 * marks) for entry in sides[1]]


def _unpadded(entry: list[Any], tokens: Tensor | None) -> tuple[Tensor, Tensor, dict[str, Any]]:
    context, options = entry
    mask = options.get("attention_mask", torch.ones(context.shape[:2])).to(context.device, torch.long)
    if mask.shape[1] != context.shape[1]:
        raise StagewrightError(
            "positive or negative went through Conditioning Concat, which LTX-Video cannot read. Join the texts first."
        )
    used = max(mask.any(0).nonzero().flatten().tolist(), default=0) + 1
    context, mask = context[:, :used], mask[:, :used]
    if tokens is not None:
        context = torch.cat([context, tokens.to(context).expand(len(context), -1, -1)], dim=1)
        mask = F.pad(mask, (0, tokens.shape[1]), value=1)
    return context, mask, options


def add_marks(executor: Any, x: Tensor, t: Tensor, concat: Any, context: Tensor, *args: Any, **extra: Any) -> Tensor:
    """An APPLY_MODEL wrapper. The model sees the marks on the held first frame; the video never has them."""
    marks = extra.pop(MARKS, None)
    if marks is None:
        return executor(x, t, concat, context, *args, **extra)
    if "denoise_mask" not in extra:
        raise StagewrightError("The sampler's latent holds no picture. Wire GraphVid Apply's latent to the sampler.")
    held = 1 - extra["denoise_mask"][:, :1, :1].to(x)
    shown = context.flatten(1).any(1).view(-1, 1, 1, 1, 1).to(x)  # a zeroed copy of the positive is a common negative
    marks = F.interpolate(marks.to(x), (1, *x.shape[3:])) * held * shown
    marks = F.pad(marks, (0, 0, 0, 0, 0, x.shape[2] - 1))
    return executor(x + marks, t, concat, context, *args, **extra) - marks
