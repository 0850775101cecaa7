"""A graph as tensors, from the base model's own VAE and text encoder. Training and sampling both come through here."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from .graph import Graph


@dataclass(frozen=True)
class Encoders:
    video: Callable[[Tensor], Tensor]  # [F, height, width, 3] in 0..1 -> [C, T, H, W]
    text: Callable[[Sequence[str]], list[Tensor]]  # phrases -> [L, D] each, without padding


@dataclass(frozen=True)
class Features:
    visual: Tensor  # [N, 2C] the mean and the maximum of the latent cells under each box
    labels: Tensor  # [N, D]
    boxes: Tensor  # [N, 4]
    actions: Tensor  # [E, D]
    ends: Tensor  # [E, 2] source and target


def extract(graph: Graph, picture: Tensor, encoders: Encoders) -> Features:
    """`picture` [C, H, W] is the first latent frame, which LTX's causal VAE makes from the first frame alone."""
    height, width = picture.shape[1:]
    regions = []
    for x0, y0, x1, y1 in graph.boxes.tolist():
        cells = picture[:, int(y0 * height) : math.ceil(y1 * height), int(x0 * width) : math.ceil(x1 * width)].float()
        regions.append(torch.cat([cells.mean((1, 2)), cells.amax((1, 2))]))
    meanings = torch.stack([tokens.float().mean(0) for tokens in encoders.text(graph.phrases())]).cpu()
    labels, actions = (part.clone() for part in meanings.split([len(graph.labels), len(graph.edges)]))
    ends = torch.tensor([(edge.source, edge.target) for edge in graph.edges], dtype=torch.long).view(-1, 2)
    return Features(torch.stack(regions).cpu(), labels, torch.tensor(graph.boxes, dtype=torch.float32), actions, ends)


def join(graphs: Sequence[Features], device: torch.device) -> Features:
    """Several graphs as one with no edges between them."""
    ends, nodes = [], 0
    for graph in graphs:
        ends.append(graph.ends + nodes)
        nodes += len(graph.boxes)
    columns = zip(*((graph.visual, graph.labels, graph.boxes, graph.actions) for graph in graphs), strict=True)
    return Features(*(torch.cat(list(column)).to(device) for column in (*columns, ends)))
