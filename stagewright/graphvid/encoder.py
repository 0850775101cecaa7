"""The edge-aware graph network and its MLP: a graph's features in, context tokens out."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch_geometric.nn import GINEConv

from .card import Sizes
from .features import Features, join
from .records import CHANNELS

_BOX_OCTAVES = 4


@dataclass(frozen=True)
class Encoded:
    tokens: Tensor  # [B, L, context width]: one for each node, then one for each edge
    mask: Tensor  # [B, L]
    marks: Tensor  # [B, C, 1, H, W], to add to the first latent frame


class _Input(nn.Module):
    """Embeddings have most of their length in common. With that taken off, what tells them apart is learnt quickly."""

    mean: Tensor
    spread: Tensor

    def __init__(self, features: int, width: int) -> None:
        super().__init__()
        self.linear = nn.Linear(features, width)
        self.register_buffer("mean", torch.zeros(features))
        self.register_buffer("spread", torch.ones(()))

    def calibrate(self, samples: Tensor) -> None:
        if samples.any():
            self.mean.copy_(samples.mean(0))
            self.spread.copy_(torch.maximum(_rms(samples - self.mean), _rms(samples) / 4))

    def forward(self, features: Tensor) -> Tensor:
        return self.linear((features - self.mean) / self.spread)


def _rms(values: Tensor) -> Tensor:
    return values.float().square().mean().sqrt()


def _mlp(*widths: int) -> nn.Sequential:
    layers: list[nn.Module] = [nn.LayerNorm(widths[0])]
    for index in range(1, len(widths)):
        layers += [nn.Linear(widths[index - 1], widths[index]), nn.GELU()]
    return nn.Sequential(*layers[:-1])


def _waves(boxes: Tensor) -> Tensor:
    """[N, 4] -> [N, 4 + 8 octaves]. Four bare numbers would be lost among thousands of other features."""
    angles = (boxes[..., None] * torch.pi * 2 ** torch.arange(_BOX_OCTAVES, device=boxes.device)).flatten(1)
    return torch.cat([4 * boxes - 2, angles.sin(), angles.cos()], dim=1)


class GraphEncoder(nn.Module):
    token_size: Tensor

    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.sizes, width = sizes, sizes.width
        self.visual, self.label = _Input(sizes.visual_width, width), _Input(sizes.text_width, width)
        self.box = nn.Linear(4 + 8 * _BOX_OCTAVES, width)
        if sizes.ablation == "none":
            self.action = _Input(sizes.text_width, width)
            # An edge is also followed backwards, or its source would never hear of its own action.
            self.ways = nn.Linear(width, 2 * width)
            self.convolutions = nn.ModuleList(GINEConv(_mlp(width, width, width)) for _ in range(sizes.layers))
            self.between = nn.Linear(2 * width, width)
        self.to_context = _mlp(width, width, width, sizes.context_width)
        if sizes.marks:
            self.to_mark = _mlp(width, CHANNELS)
            for parameter in self.to_mark[-1].parameters():
                nn.init.zeros_(parameter)
        self.register_buffer("token_size", torch.ones(()))

    def calibrate(self, graphs: Sequence[Features], text_tokens: Tensor) -> None:
        """Before training: centres the inputs, and makes our tokens as large as the text's."""
        joined = join(graphs, self.token_size.device)
        self.visual.calibrate(joined.visual)
        self.label.calibrate(joined.labels)
        if self.sizes.ablation == "none":
            self.action.calibrate(joined.actions)
        self.token_size.copy_(_rms(text_tokens))

    def forward(self, graphs: Sequence[Features], height: int, width: int) -> Encoded:
        """For a latent of this height and width."""
        joined, counts = join(graphs, self.token_size.device), [len(graph.boxes) for graph in graphs]
        nodes = self.visual(joined.visual) + self.label(joined.labels) + self.box(_waves(joined.boxes))
        parts = []
        if self.sizes.ablation == "none":
            nodes, edges = self._reason(nodes, self.action(joined.actions), joined.ends)
            parts.append(_pad(edges, [len(graph.ends) for graph in graphs]))
        states, masks = zip(_pad(nodes, counts), *parts, strict=True)
        tokens = self.to_context(torch.cat(states, dim=1))
        marks = tokens.new_zeros(len(graphs), CHANNELS, height, width)
        if self.sizes.marks:
            # Cross-attention has no positions, so from tokens alone the model is very slow to learn which of two
            # like objects a node is.
            boxes = _pad(joined.boxes, counts)[0]
            rows, columns = _overlap(boxes[..., 1::2], height), _overlap(boxes[..., ::2], width)
            marks = torch.einsum("bnc,bnh,bnw->bchw", self.to_mark(states[0]), rows, columns)
        tokens = F.layer_norm(tokens, tokens.shape[-1:]) * self.token_size
        return Encoded(tokens, torch.cat(masks, dim=1), marks[:, :, None])

    def _reason(self, nodes: Tensor, actions: Tensor, ends: Tensor) -> tuple[Tensor, Tensor]:
        """An edge's token is its text with both its ends, since tokens have no order that could say whose it is."""
        links = torch.cat([ends, ends.flip(1)]).T
        messages = torch.cat(self.ways(actions).chunk(2, dim=1))
        for convolution in self.convolutions:
            nodes = nodes + convolution(nodes, links, messages).relu()
        return nodes, actions + self.between(nodes[ends].flatten(1))


def _pad(rows: Tensor, counts: list[int]) -> tuple[Tensor, Tensor]:
    mask = (torch.arange(max(counts)) < torch.tensor(counts)[:, None]).to(rows.device)
    return rows.new_zeros(*mask.shape, rows.shape[1]).masked_scatter(mask[..., None], rows), mask


def _overlap(spans: Tensor, cells: int) -> Tensor:
    """[..., 2] shares of a side -> [..., cells]: how much of each cell along it lies inside."""
    edges = (spans[..., None] * cells - torch.arange(cells, device=spans.device)).clamp(0, 1)
    return edges[..., 1, :] - edges[..., 0, :]
