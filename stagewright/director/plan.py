"""What an LLM says about a shot: objects, relations and coarse places. Code works out the boxes."""

import re
from collections.abc import Collection
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeVar

from pydantic import AliasChoices, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from ..errors import StagewrightError
from ..scene import document
from ..scene.document import MAX_OBJECTS, MAX_RELATIONS
from ..scene.wordiness import MAX_NAME

# Column and row: -1 is left or top, 1 is right or bottom, 2 lies off screen, and None leaves the choice to the layout.
PLACES: dict[str, tuple[int | None, int | None]] = {
    "left": (-1, None),
    "right": (1, None),
    "top": (None, -1),
    "bottom": (None, 1),
    "center": (0, 0),
    "top left": (-1, -1),
    "top right": (1, -1),
    "bottom left": (-1, 1),
    "bottom right": (1, 1),
    "off left": (-2, None),
    "off right": (2, None),
    "off top": (None, -2),
    "off bottom": (None, 2),
}
# Width and height as shares of a 3:2 frame.
SIZES = {
    "small": (0.14, 0.2),
    "medium": (0.22, 0.32),
    "large": (0.34, 0.5),
    "tall": (0.18, 0.52),
    "wide": (0.32, 0.28),
}
GRID = 1000  # an LLM's coordinates run from 0 to this, as vision models are trained to give them
_SYNONYMS = {"upper": "top", "lower": "bottom", "centre": "center", "middle": "center"}
_SYNONYMS |= {"west": "left", "east": "right", "north": "top", "south": "bottom"}


def place_name(words: Any) -> Any:
    """Such as "top left" for "Upper-Left"."""
    if not isinstance(words, str):
        return words
    return " ".join(_SYNONYMS.get(word, word) for word in re.findall(r"[a-z]+", words.lower()))


if TYPE_CHECKING:  # a type checker cannot follow a Literal that is built from data
    Place = str
    PlaceOrSame = str
    Size = str
else:
    Place = Annotated[Literal[tuple(PLACES)], BeforeValidator(place_name)]
    PlaceOrSame = Annotated[Literal[("same", *PLACES)], BeforeValidator(place_name)]
    Size = Literal[tuple(SIZES)]
Name = Annotated[document.Name, Field(max_length=MAX_NAME)]  # a group repeats it for every member
Share = Annotated[float, Field(ge=0, le=1)]
Coordinate = Annotated[float, Field(ge=-GRID, le=2 * GRID)]


class Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _drop_nulls(cls, fields: Any) -> Any:
        """LLMs write null for what they mean to leave out."""
        if not isinstance(fields, dict):
            return fields
        return {name: value for name, value in fields.items() if value is not None}


class Period(Part):
    start: Share = 0
    end: Share = 1

    @model_validator(mode="after")
    def _check_order(self) -> "Period":
        if self.start > self.end:
            raise ValueError("start must come before end")
        return self

    def span(self) -> tuple[float, float] | None:
        """None for the whole clip, and for the empty period with which LLMs say that a field does not apply."""
        return None if self.end - self.start in (0, 1) else (self.start, self.end)


class Point(Part):
    x: Coordinate
    y: Coordinate


Waypoints = Annotated[tuple[Point, ...], Field(max_length=256)]  # centres; they replace the path


class Outline(Part):
    left: Coordinate
    top: Coordinate
    right: Coordinate
    bottom: Coordinate

    @model_validator(mode="after")
    def _check_size(self) -> "Outline":
        if min(self.right - self.left, self.bottom - self.top) <= 1:
            raise ValueError(f"the box is inverted or empty. Coordinates run from 0 to {GRID}, from the top left")
        return self


class Travel(Part):
    path: Annotated[tuple[Place, ...], Field(max_length=32)] = ()
    waypoints: Waypoints = ()
    moving: Period = Period()

    @model_validator(mode="after")
    def _check_scale(self) -> "Travel":
        if any(0 < point.x < 1 and 0 < point.y < 1 for point in self.waypoints):
            raise ValueError(f"waypoints run from 0 to {GRID}, not from 0 to 1")
        return self


class _Identity(Part):
    id: Name
    label: Name
    count: Annotated[int, Field(ge=1, le=MAX_OBJECTS)] = 1
    size: Size = "medium"
    box: Outline | None = None  # where it is in the picture; the path then leads on from there


class PlannedObject(Travel, _Identity):  # in this order, a schema asks who it is before where it goes
    visible: Period = Period()


class PlannedRelation(Part):
    source: Name = Field(validation_alias=AliasChoices("source", "src"))
    action: Name = Field(validation_alias=AliasChoices("action", "rel"))
    target: Name = Field(validation_alias=AliasChoices("target", "tgt"))
    during: Period = Period()


Objects = Annotated[tuple[PlannedObject, ...], Field(max_length=MAX_OBJECTS)]
Relations = Annotated[tuple[PlannedRelation, ...], Field(max_length=MAX_RELATIONS)]


class Extra(Part):
    """The fields that few objects need. A strict schema would have the LLM spell them out for every one."""

    id: Name
    waypoints: Waypoints = ()
    moving: Period = Period()
    visible: Period = Period()


class Plan(Part):
    prompt: str = ""  # used only where the artist gave none
    objects: Annotated[Objects, Field(min_length=1)]
    relations: Relations = ()
    extras: Annotated[tuple[Extra, ...], Field(max_length=MAX_OBJECTS)] = ()

    def whole_objects(self) -> list[PlannedObject]:
        extras = {extra.id: extra.model_dump(exclude_defaults=True) for extra in self.extras}
        if unknown := extras.keys() - {item.id for item in self.objects}:
            raise StagewrightError(f"the plan has extras for {min(unknown)!r:.80}, an unknown id. Use an object's.")
        return [validated(PlannedObject, dict(item) | extras.get(item.id, {}), "the plan") for item in self.objects]


class _Alteration(Part):
    id: Name
    label: Annotated[str, Field(max_length=MAX_NAME)] = ""
    scale: Annotated[float, Field(ge=0.05, le=20)] = 1
    delay: Annotated[float, Field(ge=-0.9, le=0.9)] = 0
    still: bool = False
    move_to: PlaceOrSame = "same"


class Change(Travel, _Alteration):
    """Each field's default keeps what the object has."""

    visible: Period = Period(end=0)


class Retiming(Part):
    relation: int
    during: Period


class Edit(Part):
    prompt: str = ""
    add: Objects = ()
    remove: Annotated[tuple[Name, ...], Field(max_length=MAX_OBJECTS)] = ()
    change: Annotated[tuple[Change, ...], Field(max_length=MAX_OBJECTS)] = ()
    add_relations: Relations = ()
    remove_relations: Annotated[tuple[int, ...], Field(max_length=MAX_RELATIONS)] = ()
    retime_relations: tuple[Retiming, ...] = ()


P = TypeVar("P", bound=Part)


def validated(kind: type[P], fields: Any, source: str) -> P:
    try:
        return kind.model_validate(fields)
    except ValidationError as error:
        faults = (
            f"{'.'.join(map(str, fault['loc'])) or 'the whole':.80}: {fault['msg'].removeprefix('Value error, ')}"
            for fault in error.errors()[:5]
            if fault["type"] != "too_short" or error.error_count() == 1  # a list is short once its items are refused
        )
        raise StagewrightError(
            f"{source} is not a valid {'edit' if kind is Edit else 'plan'}. {'; '.join(faults)}."
        ) from None


def portable_schema(kind: type[Part], without: Collection[str]) -> dict[str, Any]:
    """The JSON Schema in the subset that every server takes: inlined, each key required, no bounds and no unions.

    `without` names fields to leave out, of the whole and of its objects.
    """
    whole = kind.model_json_schema()

    def plain(node: dict[str, Any]) -> dict[str, Any]:
        if inner := node.get("anyOf") or node.get("allOf"):
            return plain(inner[0])
        if "$ref" in node:
            return plain(whole["$defs"][node["$ref"].rpartition("/")[2]])
        if "properties" in node:
            left_out = without if node["title"] in (kind.__name__, PlannedObject.__name__) else ()
            fields = {name: plain(field) for name, field in node["properties"].items() if name not in left_out}
            return {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}
        if "items" in node:
            return {"type": "array", "items": plain(node["items"])}
        return {name: node[name] for name in ("type", "enum") if name in node}

    return plain(whole)
