"""The adapter file: a graph encoder, a LoRA under ComfyUI's names, and a card. docs/graphvid.md gives the format."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import torch
from torch import Tensor

from ..errors import StagewrightError
from .card import Card
from .files import read_tensors, write_tensors
from .records import read_record

if TYPE_CHECKING:
    from .encoder import GraphEncoder

CARD_KEY = "stagewright_graphvid"
ENCODER_PREFIX, LORA_PREFIX = "graph_encoder.", "diffusion_model."


@dataclass(frozen=True)
class Adapter:
    name: str
    card: Card
    tensors: dict[str, Tensor]

    def lora(self) -> dict[str, Tensor]:
        return {name: tensor for name, tensor in self.tensors.items() if not name.startswith(ENCODER_PREFIX)}

    def encoder(self) -> "GraphEncoder":
        from .encoder import GraphEncoder  # torch_geometric takes seconds to import

        with torch.device("meta"):  # so that sizes which the tensors do not bear out allocate nothing
            encoder = GraphEncoder(self.card.sizes)
        weights = {
            name.removeprefix(ENCODER_PREFIX): tensor.float()
            for name, tensor in self.tensors.items()
            if name.startswith(ENCODER_PREFIX)
        }
        try:
            encoder.load_state_dict(weights, assign=True)
        except RuntimeError:
            raise StagewrightError(
                f"adapter {self.name} is damaged: its graph encoder does not have the sizes that it states. "
                "Copy it again."
            ) from None
        return encoder.requires_grad_(False)

    def write(self, path: Path) -> None:
        write_tensors(path, self.tensors, {CARD_KEY: self.card.model_dump_json()})


def read_adapter(path: Path) -> Adapter:
    tensors, metadata = read_tensors(path)
    if CARD_KEY not in metadata:
        raise StagewrightError(
            f"adapter {path.name} was not made by Stagewright's trainer, and no other kind can be read. "
            "An ordinary LoRA goes in models/loras and is loaded with Load LoRA."
        )
    return Adapter(path.name, read_record(Card, metadata[CARD_KEY], f"adapter {path.name}"), tensors)
