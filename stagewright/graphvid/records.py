"""What adapters and data sets say about themselves, and the checks on it."""

import json
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from ..errors import StagewrightError

CELL_PX, CELL_FRAMES, CHANNELS = 32, 8, 128  # of LTX-Video's latent


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


R = TypeVar("R", bound=Record)
Fingerprint = tuple[float, ...]


class ClipFormat(Record):
    """The defaults are the paper's."""

    width: Annotated[int, Field(ge=64, le=8192, multiple_of=CELL_PX, description="in pixels")] = 512
    height: Annotated[int, Field(ge=64, le=8192, multiple_of=CELL_PX, description="in pixels")] = 288
    frames: Annotated[int, Field(ge=9, le=1025, description="in a clip: 9, 17, 25 and so on")] = 81
    fps: Annotated[float, Field(ge=1, le=240, description="frames a second")] = 16.0

    def model_post_init(self, _: Any) -> None:
        if (self.frames - 1) % CELL_FRAMES:
            lower = self.frames - (self.frames - 1) % CELL_FRAMES
            raise ValueError(f"{self.frames} frames do not fit LTX-Video. Use {lower} or {lower + CELL_FRAMES}")


class EncoderPrints(Record):
    """What a VAE and a text encoder make of fixed inputs, by which they are known again."""

    vae: Fingerprint
    clip: Fingerprint


def checked(kind: type[R], fields: Any, source: str = "") -> R:
    try:
        return kind.model_validate(fields)
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"]))
        value = f"{place} is {fault['input']!r:.60}. " if place else ""
        raise StagewrightError(f"{source}{value}{fault['msg'].removeprefix('Value error, ')}.") from None


def read_record(kind: type[R], text: str | bytes, source: str) -> R:
    """For the records that have a `version`."""
    try:
        fields = json.loads(text)
    except (ValueError, RecursionError):
        raise StagewrightError(f"{source} is damaged: its description is not JSON. Copy or make it again.") from None
    version, known = fields.get("version") if isinstance(fields, dict) else 0, kind.model_fields["version"].default
    if isinstance(version, int) and version > known:
        raise StagewrightError(f"{source} is version {version}, and this Stagewright reads {known}. Update the pack.")
    return checked(kind, fields, f"{source} is damaged: ")
