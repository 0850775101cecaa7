"""The scene document: who is where, when, and who does what to whom. docs/scene.md describes the format."""

import json
from collections import Counter
from itertools import pairwise
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints, model_validator

VERSION = 1
MAX_OBJECTS, MAX_RELATIONS, MAX_KEYS, MAX_BYTES = 256, 2048, 4096, 8 * 2**20
# Shares of the frame. A box further out than this is almost surely in pixels or per cent.
MAX_COORDINATE = 10.0


def _at_most(limit: int, what: str) -> BeforeValidator:
    def check(items: Any) -> Any:
        if isinstance(items, list | tuple) and len(items) > limit:
            raise ValueError(f"{len(items):,} is past the limit of {limit:,} {what}. Remove some")
        return items

    return BeforeValidator(check)


def _exactly(count: int, form: str) -> BeforeValidator:
    def check(numbers: Any) -> Any:
        if not isinstance(numbers, list | tuple) or len(numbers) != count:
            raise ValueError(f"write {count} numbers, as {form}")
        return numbers

    return BeforeValidator(check)


def _check_box(box: tuple[float, ...]) -> tuple[float, ...]:
    if max(map(abs, box)) > MAX_COORDINATE:
        raise ValueError(
            f"{list(box)} is more than {MAX_COORDINATE:g} frames out. Boxes are shares of the frame: "
            "divide pixels by the picture's width and height"
        )
    if box[0] >= box[2] or box[1] >= box[3]:
        raise ValueError(f"{list(box)} is inverted or empty. Write [x0, y0, x1, y1] with x0 < x1 and y0 < y1")
    return box


def _check_time(t: float) -> float:
    if not 0 <= t <= 1:
        raise ValueError(f"{t:g} is outside the clip. Time runs from 0 at the first frame to 1 at the last")
    return t


def _check_span(span: tuple[float, float]) -> tuple[float, float]:
    if span[0] > span[1]:
        raise ValueError(f"{list(span)} ends before it starts. Write [start, end]")
    return span


def _sort_keys(keys: tuple["Key", ...]) -> tuple["Key", ...]:
    if not keys:
        raise ValueError('an object needs at least one key, such as {"t": 0, "box": [0.4, 0.4, 0.6, 0.6]}')
    ordered = tuple(sorted(keys, key=lambda key: key.t))
    for earlier, later in pairwise(ordered):
        if earlier.t == later.t:
            raise ValueError(f"two keys are at t = {later.t:g}. Move or remove one")
    return ordered


Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Time = Annotated[float, AfterValidator(_check_time)]
Span = Annotated[tuple[Time, Time], _exactly(2, "[start, end]"), AfterValidator(_check_span)]
Box = Annotated[tuple[float, float, float, float], _exactly(4, "[x0, y0, x1, y1]"), AfterValidator(_check_box)]
Ease = Literal["linear", "in", "out", "in_out", "hold"]


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)


class Key(_Part):
    t: Time
    box: Box
    ease: Ease = "linear"  # of the move from this key to the next


class SceneObject(_Part):
    id: Name
    label: Name
    keys: Annotated[tuple[Key, ...], _at_most(MAX_KEYS, "keys an object"), AfterValidator(_sort_keys)]
    visible: Span | None = None
    depth: float = 0.0  # larger is further away; at equal depth, later objects are in front


class Relation(_Part):
    source: Name
    target: Name
    action: Name
    span: Span | None = None


class Scene(_Part):
    version: Annotated[int, Field(ge=1, le=VERSION)] = 1
    prompt: Annotated[str, StringConstraints(max_length=MAX_BYTES)] = ""  # any constraint also refuses half an emoji
    aspect: Annotated[float, Field(ge=0.01, le=100)] | None = None  # width / height of the picture it was drawn on
    objects: Annotated[tuple[SceneObject, ...], _at_most(MAX_OBJECTS, "objects")]
    relations: Annotated[tuple[Relation, ...], _at_most(MAX_RELATIONS, "relations")] = ()

    @model_validator(mode="after")
    def _check_ids(self) -> "Scene":
        ids = Counter(item.id for item in self.objects)
        for name, count in ids.items():
            if count > 1:
                raise ValueError(f"{count} objects have the id {name!r:.80}. Give each its own; labels may repeat")
        for index, relation in enumerate(self.relations):
            for end, name in (("source", relation.source), ("target", relation.target)):
                if name not in ids:
                    known = ", ".join(list(ids)[:20]) or "there are none yet"
                    raise ValueError(
                        f"relations[{index}].{end} is {name!r:.80}, an unknown id. Use an object's ({known:.400})"
                    )
        return self

    def to_dict(self) -> dict[str, Any]:
        """The document without the optional fields that stand at their defaults."""
        fields = self.model_dump(mode="json", exclude_defaults=True)
        return {"version": VERSION, "prompt": self.prompt, **fields, "relations": fields.get("relations", [])}

    def to_json(self) -> str:
        return json.dumps(self.to_dict())
