"""What the solver's stages hand each other: a verb is a recipe, an act is one use of it, a step moves one object."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar, Literal

if TYPE_CHECKING:
    from .stage import Stage

Role = Literal["source", "target"]


@dataclass(frozen=True, kw_only=True)
class Move:
    """A primitive. It changes one party's track over a step's ticks; the change holds afterwards."""

    travels: ClassVar[bool] = True  # False where only size, angle, depth or visibility changes
    cosmetic: ClassVar[bool] = False  # no box depends on it, so it waits for the finished tracks
    who: Role = "source"
    seeks: bool = True  # it depends on where the other party ends up, so that one is solved first
    optional: bool = False  # left out, with no note, when anything else moves the object

    def apply(self, stage: Stage, step: Step) -> None:
        raise NotImplementedError


@dataclass(frozen=True)
class Verb:
    name: str
    also: str = ""  # other words for it, comma separated
    moves: tuple[Move, ...] = ()
    run_up: tuple[Move, ...] = ()  # comes before the span, and ends in contact
    solo: bool = False  # usable on oneself
    paired: bool = True  # usable between two objects
    otherwise: str = ""  # the verb that it means with the other number of parties
    both_ways: str = ""  # the verb that it means when each party does it to the other
    flipped: bool = False  # the moves are written for the parties the other way round
    length: float = 1  # its share of time beside other verbs; below 1, also the most of the clip that it takes
    direction: complex = 0j  # the way that it always goes
    side: int = 0  # the source stands behind (1) or ahead of (-1) the target as it travels
    tie: Literal["", "behind", "rigid", "loose"] = ""  # how the two stay together during the span
    keeps: bool = False  # the target goes wherever the source goes afterwards, until something else moves it
    gait: bool = False  # a way of getting about, which may only describe a journey that another relation makes
    steers: bool = False  # it takes a direction
    launches: bool = False  # what it sets going is aimed at whatever that thing meets next
    passes: bool = False  # the source overlaps the target on its way, so the two are not solid to each other
    lands: bool = False  # it ends in contact

    @cached_property
    def travels(self) -> bool:
        return any(move.travels for move in self.moves)

    @property
    def lasts(self) -> bool:
        """It is a state, such as holding, and no movement."""
        return self.keeps and not self.moves

    @property
    def idles(self) -> bool:
        return not (self.moves or self.run_up)

    @cached_property
    def forces(self) -> bool:
        """Whether the source makes the target move by touching it."""
        return bool(self.run_up) and any(move.who == "target" and move.travels for move in self.moves)


@dataclass(eq=False)
class Act:
    """Objects are indices into the scene's list. Times are ticks."""

    relation: int
    verb: Verb
    source: int
    target: int
    span: tuple[int, int] | None = None  # the artist's
    direction: complex = 0j
    pace: float = 1
    returns: bool = False  # there and back
    aim: int | None = None  # what the moving party is sent to
    onward: Act | None = None  # the act that begins when it gets there
    host: Act | None = None  # the act whose journey this one describes or goes along with
    holder: int | None = None  # who has the source in hand
    in_touch: bool = False  # the parties need no run-up
    close: bool = False  # they need only a short one
    fresh: bool = True  # no earlier act has moved the target
    ready: int = 0  # the run-up begins
    start: int = 0
    end: int = 0
    failed: bool = False  # contact was not made, so nothing follows from it

    def party(self, role: Role) -> int:
        return self.source if role == "source" else self.target

    @property
    def subject(self) -> int:
        """The party whose journey the act is about."""
        return self.target if self.verb.forces else self.source

    @property
    def runner(self) -> int:
        """The party that makes the run-up."""
        return self.party(self.verb.run_up[-1].who) if self.verb.run_up else self.source

    @property
    def cast(self) -> tuple[int, ...]:
        """Who is kept busy."""
        both = self.verb.run_up or self.verb.lands
        return (self.source, *([self.target] if both else []), *([] if self.holder is None else [self.holder]))


@dataclass(eq=False)
class Step:
    act: Act
    move: Move
    mover: int
    other: int
    start: int
    end: int
    runs_up: bool = False
    arrives: bool = False  # it ends at the mover's destination
