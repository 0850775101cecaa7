"""Steered joint attention, where the text and the video are one sequence: no N x N tensor and no mask is made.

As in attention.py, the video tokens under the same subjects form a group with its own list of text keys. Here every
group also attends to the whole video, so gathering its keys would copy the sequence once a group. Instead the sequence
is copied once a layer, behind some spare room. Each group in turn writes its text keys into that room, and the host's
kernel gets a view that starts at the first of them. Every query is answered once, as in the plain model.
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from .attention import Contrast, Kernel, Reweight, Route
from .groups import query_groups


@dataclass(frozen=True)
class _Call:
    queries: Tensor  # positions in the sequence
    text_keys: Tensor
    value_scale: Tensor | None  # [text keys, 1]


class JointAttention:
    """Built once a run for a token grid, then called in every layer."""

    def __init__(
        self, method: Route | Reweight, covers: np.ndarray, words: np.ndarray, attended: np.ndarray, like: Tensor
    ) -> None:
        """The sequence begins with L text tokens and ends with S video tokens. Those between them, such as audio and
        reference frames, are not steered, and nor is the text.

        `covers` [N, S] and `words` [N, L] are each subject's tokens; `attended` [L] is False on padding that the host
        masks. All are bool. `like` is the values, with the tokens on its last axis but one.
        """
        self.text_length, start = len(attended), like.shape[-2] - covers.shape[1]

        def call(queries: np.ndarray, counts: np.ndarray, scale: np.ndarray | None = None) -> _Call:
            keys = np.repeat(np.arange(self.text_length), counts * attended)
            asked, text_keys = (torch.from_numpy(each).to(like.device) for each in (queries, keys))
            return _Call(asked, text_keys, None if scale is None else like.new_tensor(scale[keys, None]))

        any_word = words.sum(0) > 0
        self.unsteered = call(np.arange(start), np.ones_like(any_word))
        self.outside = call(start + np.flatnonzero(~covers.any(0)), method.outside(any_word))
        self.groups = [
            call(start + queries, *method.inside(words[subjects].sum(0) > 0, any_word))
            for subjects, queries in query_groups(covers)
        ]
        # Contrast's b is the outside answer, asked for inside the boxes too.
        self.whole_video = call(start + np.arange(covers.shape[1]), method.outside(any_word))
        self.room = max(len(each.text_keys) for each in (self.unsteered, self.outside, *self.groups))

    def __call__(self, kernel: Kernel, q: Tensor, k: Tensor, v: Tensor, contrast: Contrast | None = None) -> Tensor:
        """[B, N, D] or [B, heads, N, D / heads], as the kernel takes them -> [B, N, D]."""
        keys, values = self._behind_room(k), self._behind_room(v)

        def answer(call: _Call) -> Tensor:
            first = self.room - len(call.text_keys)
            keys[..., first : self.room, :] = k.index_select(-2, call.text_keys)
            text_values = v.index_select(-2, call.text_keys)
            if call.value_scale is not None:
                text_values.mul_(call.value_scale)
            values[..., first : self.room, :] = text_values
            return kernel(q.index_select(-2, call.queries), keys[..., first:, :], values[..., first:, :]).to(q.dtype)

        # The largest call comes before the output is made, which keeps the peak of memory lower.
        outside = self.whole_video if contrast else self.outside
        background = answer(outside) if len(outside.queries) else None
        out = q.new_empty(len(q), q.shape[-2], q[0].numel() // q.shape[-2])
        if background is not None:
            out.index_copy_(1, outside.queries, background)
        del background
        out.index_copy_(1, self.unsteered.queries, answer(self.unsteered))
        for call in self.groups:
            routed = answer(call)
            out.index_copy_(1, call.queries, contrast(routed, out[:, call.queries]) if contrast else routed)
        return out

    def _behind_room(self, tokens: Tensor) -> Tensor:
        room = tokens.new_empty(*tokens.shape[:-2], self.room, tokens.shape[-1])
        return torch.cat([room, tokens[..., self.text_length :, :]], dim=-2)
