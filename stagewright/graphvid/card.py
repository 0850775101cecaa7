"""An adapter's card: its sizes, and what it was trained on."""

from typing import Annotated, Literal

from pydantic import Field

from .records import ClipFormat, EncoderPrints, Fingerprint, Record

Width = Annotated[int, Field(ge=1, le=65536)]


class Design(Record):
    """What is chosen when training starts. The defaults are the paper's, but for `marks`."""

    width: Annotated[Width, Field(description="of the graph network")] = 512
    layers: Annotated[int, Field(ge=1, le=16, description="GINEConv layers")] = 2
    max_nodes: Annotated[int, Field(ge=1, le=256, description="the most objects in a graph")] = 30
    rank: Annotated[int, Field(ge=1, le=1024, description="of the LoRA")] = 128
    alpha: Annotated[float, Field(gt=0, description="the LoRA is scaled by alpha / rank")] = 32.0
    marks: Annotated[bool, Field(description="mark each object on the first frame; off is the paper's")] = True
    ablation: Annotated[
        Literal["none", "no-edges", "no-graph"], Field(description="leave out the edges, or all but the prompt")
    ] = "none"


class Sizes(Design):
    """The paper has 8192, 2560 and 4096 here, from its Qwen models. LTX's own encoders give 256, 4096 and 4096."""

    visual_width: Width
    text_width: Width
    context_width: Width


class Base(Record):
    """The frozen model."""

    layers: int
    width: int
    context_width: int
    weights: Fingerprint

    def __str__(self) -> str:
        return f"{self.layers} layers of width {self.width}"


class Provenance(Record):
    model_name: str
    model: Base
    encoders: EncoderPrints
    clip_format: ClipFormat
    dataset_name: str
    clips: int
    model_labelled_clips: int
    steps: int
    batch: int
    started_from: "Provenance | None" = None


class Card(Record):
    version: Literal[1] = 1
    sizes: Sizes
    trained_on: Provenance
