"""A training run's settings. The command line and the Train node both take their names and help from here."""

from typing import Annotated, Literal

from pydantic import Field

from ..graphvid.card import Design

Share = Annotated[float, Field(ge=0, le=1)]


class Recipe(Design):
    """What decides the result. A run resumes only with the same recipe."""

    batch: Annotated[int, Field(ge=1, le=65536, description="clips a step, over all processes")] = 8
    learning_rate: Annotated[float, Field(gt=0, le=1, description="AdamW's, at its peak")] = 1e-4
    dropout: Annotated[Share, Field(description="share of clips shown without graph or prompt, for CFG")] = 0.1
    pure_noise: Annotated[Share, Field(description="share of clips shown as pure noise, where motion is chosen")] = 0.1
    validation_clips: Annotated[int, Field(ge=0, le=256, description="held out, up to a tenth of the clips")] = 4
    seed: Annotated[
        int, Field(ge=0, le=2**64 - 1, description="for the first weights, the order of clips and the noise")
    ] = 0


class Settings(Recipe):
    """These may change when a run resumes."""

    steps: Annotated[int, Field(ge=1, description="how long to train; raise it to carry a finished run on")] = 2000
    micro_batch: Annotated[int, Field(ge=1, description="clips in memory at once; gradients accumulate")] = 1
    precision: Annotated[
        Literal["auto", "bf16", "fp32"], Field(description="of the frozen model; auto is bf16 where the GPU has it")
    ] = "auto"
    checkpointing: Annotated[bool, Field(description="recompute activations, for far less memory")] = True
    save_every: Annotated[int, Field(ge=1, description="steps between saves and validation clips")] = 250
