"""The plan: what an LLM says about a shot, in objects, relations and coarse places. Code works out the boxes."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, model_validator

from ..scene.document import MAX_OBJECTS, MAX_RELATIONS, Name

# Column and row: -1 is left or top, 1 is right or bottom, 2 lies off screen, and None leaves the choice to the layout.
Cell = tuple[int | None, int | None]
PLACES: dict[str, Cell] = {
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

Place = Literal[tuple(PLACES)]  # type: ignore[valid-type]
Size = Literal[tuple(SIZES)]  # type: ignore[valid-type]
Share = Annotated[float, Field(ge=0, le=1)]
Coordinate = Annotated[float, Field(ge=-GRID, le=2 * GRID)]


class Part(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _drop_nulls(cls, fields: Any) -> Any:
        """LLMs write null for what they mean to leave out."""
        return (
            {key: value for key, value in fields.items() if value is not None} if isinstance(fields, dict) else fields
        )


class Period(Part):
    start: Share = 0
    end: Share = 1

    @model_validator(mode="after")
    def _check_order(self) -> "Period":
        if self.start >= self.end:
            raise ValueError("start must come before end")
        return self

    def span(self) -> tuple[float, float] | None:
        return None if (self.start, self.end) == (0, 1) else (self.start, self.end)


class Point(Part):
    x: Coordinate
    y: Coordinate


class PlannedObject(Part):
    id: Name
    label: Name
    count: Annotated[int, Field(ge=1, le=MAX_OBJECTS)] = 1
    size: Size = "medium"
    path: Annotated[tuple[Place, ...], Field(max_length=32)] = ()
    waypoints: Annotated[tuple[Point, ...], Field(max_length=256)] = ()  # centres; they replace the path
    moving: Period = Period()
    visible: Period = Period()


class PlannedRelation(Part):
    source: Name
    action: Name
    target: Name
    during: Period = Period()


class Plan(Part):
    objects: Annotated[tuple[PlannedObject, ...], Field(min_length=1, max_length=MAX_OBJECTS)]
    relations: Annotated[tuple[PlannedRelation, ...], Field(max_length=MAX_RELATIONS)] = ()

    @model_validator(mode="after")
    def _check_cast(self) -> "Plan":
        ids = [item.id for item in self.objects]
        if len(set(ids)) < len(ids):
            raise ValueError("two objects share an id. Give each its own")
        if (total := sum(item.count for item in self.objects)) > MAX_OBJECTS:
            raise ValueError(f"{total:,} objects is past the limit of {MAX_OBJECTS}. Ask for fewer")
        for name in (end for relation in self.relations for end in (relation.source, relation.target)):
            if name not in ids:
                raise ValueError(f"a relation names {name!r}, an unknown id. Use one of: {', '.join(ids[:20])}")
        return self
