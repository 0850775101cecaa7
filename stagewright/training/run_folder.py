"""A run's folder: the state to resume from, the loss log, and the pictures."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

import torch
from pydantic import PositiveInt

from ..errors import StagewrightError
from ..graphvid.card import Base, Provenance
from ..graphvid.files import read_tensors, write_tensors, write_text
from ..graphvid.fingerprints import alike
from ..graphvid.records import Record, read_record
from .settings import Recipe
from .trainee import Trainee

# The state is a safetensors file too. Its suffix keeps it off ComfyUI's list of adapters.
STATE, LOG, PLOT, ADAPTER = "resume.state", "loss.jsonl", "loss.png", "adapter.safetensors"
_STAMP_KEY = "stagewright_run"


class Stamp(Record):
    """What a saved state belongs to."""

    version: Literal[1] = 1
    recipe: Recipe
    model: Base
    dataset: str  # a digest of its clips' keys
    started_from: Provenance | None
    step: int = 0


def save_state(folder: Path, stamp: Stamp, trainee: Trainee, optimiser: torch.optim.Optimizer) -> None:
    tensors = trainee.tensors()
    for name, parameter in trainee.parameters.items():
        tensors |= {f"{part}/{name}": value for part, value in optimiser.state[parameter].items()}
    write_tensors(folder / STATE, tensors, {_STAMP_KEY: stamp.model_dump_json()})


def resume(folder: Path, stamp: Stamp, trainee: Trainee, optimiser: torch.optim.Optimizer) -> int:
    """Loads the folder's state, if it has one, and returns the steps already done."""
    if not (folder / STATE).exists():
        if (folder / ADAPTER).exists():
            raise StagewrightError(
                f"{folder} holds an adapter and no {STATE} to go on from. Give this run another name."
            )
        return 0
    tensors, metadata = read_tensors(folder / STATE)
    saved = read_record(Stamp, metadata.get(_STAMP_KEY, ""), str(folder / STATE))
    changes = [f"{name} {value}" for name, value in saved.recipe if value != getattr(stamp.recipe, name)]
    changes += ["another data set"] * (saved.dataset != stamp.dataset)
    changes += ["another start_from"] * (saved.started_from != stamp.started_from)
    changes += ["another model"] * (not alike(saved.model.weights, stamp.model.weights))
    if changes:
        raise StagewrightError(
            f"{folder} holds a run made with {', '.join(changes)}. Go back to that to resume it, or give this run "
            "another name."
        )
    trainee.load(tensors)
    state = {
        number: {part: tensors[f"{part}/{name}"] for part in ("step", "exp_avg", "exp_avg_sq")}
        for number, name in enumerate(trainee.parameters)
    }
    optimiser.load_state_dict({**optimiser.state_dict(), "state": state})
    return saved.step


class _Row(Record):
    step: PositiveInt
    loss: float
    validation_loss: float | None = None


class LossLog:
    """One JSON row a step. The rows of steps that a kill undid are dropped, and so are torn ones."""

    def __init__(self, folder: Path, steps_done: int) -> None:
        self.path = folder / LOG
        self.rows: list[dict[str, Any]] = []
        for line in self.path.read_bytes().splitlines() if self.path.exists() else ():
            with suppress(ValueError):
                if (row := _Row.model_validate(json.loads(line))).step <= steps_done:
                    self.rows.append(row.model_dump(exclude_none=True))
        write_text(self.path, "".join(json.dumps(row) + "\n" for row in self.rows))

    def add(self, row: dict[str, Any]) -> None:
        self.rows.append(row)
        with self.path.open("a", encoding="utf-8") as file:
            print(json.dumps(row), file=file)
