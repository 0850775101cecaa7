"""What a prompt's clauses have each object do, and when."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from .plan import Period, PlannedRelation

Stop = tuple[str, str]  # "at", "from" or "to", and a place
_OPPOSITE = {"left": "right", "right": "left", "top": "bottom", "bottom": "top", "center": "left"}


@dataclass(frozen=True)
class Act:
    """What one clause has one object do."""

    who: int
    beat: int
    stops: Sequence[Stop] = ()
    action: str = ""
    target: int = 0

    @property
    def moves(self) -> bool:
        """Whether it takes a turn. Holding or sitting on something goes on beside whatever else is done."""
        if self.action.split()[:1] in (["holding"], ["carrying"], ["riding"], ["resting"]):
            return False
        return bool(self.action) or any(role != "at" for role, _ in self.stops)


@dataclass
class Script:
    acts: list[Act] = field(default_factory=list)
    seen: dict[int, Period] = field(default_factory=dict)
    landmarks: set[int] = field(default_factory=set)  # those that others' places are named by

    def stops(self, who: int) -> list[Stop]:
        """In the order of travel, which "to the right from the left" does not give."""
        stops = [stop for act in self.acts if act.who == who for stop in act.stops]
        if who in self.landmarks and not stops:
            return [("at", "center")]
        return stops[::-1] if [role for role, _ in stops] == ["to", "from"] else stops

    def period(self, act: Act) -> Period:
        """Each "then" starts a new share of the clip, in which an object's own acts take turns."""
        beats = sorted({other.beat for other in self.acts if other.moves})
        own = [other for other in self.acts if other.moves and (other.who == act.who or len(beats) > 1)]
        if not act.moves or all(other.who == act.who and not other.stops for other in own):
            return Period()  # the solver times a run of actions better, as it knows how long each takes
        turns = [other for other in self.acts if other.moves and (other.who, other.beat) == (act.who, act.beat)]
        turn = next(index for index, other in enumerate(turns) if other is act)
        start, end = ((beats.index(act.beat) + edge / len(turns)) / len(beats) for edge in (turn, turn + 1))
        return Period(start=round(start, 3), end=round(end, 3))

    def moving(self, who: int) -> Period:
        periods = [self.period(act) for act in self.acts if act.who == who and act.moves and act.stops]
        return Period(start=periods[0].start, end=periods[-1].end) if periods else Period()

    def relations(self, ids: Sequence[Sequence[str]]) -> list[PlannedRelation]:
        """`ids` gives each member of the cast its one or more ids."""
        return [
            PlannedRelation(source=source, action=act.action, target=target, during=self.period(act))
            for act in self.acts
            if act.action
            for source in ids[act.who]
            for target in ([source] if act.target == act.who else ids[act.target][:1])
        ]


def full_path(stops: Sequence[Stop]) -> list[str]:
    """The places of a journey, of which the words may give only one end."""
    path = [place for _, place in stops]
    if not path:
        return []
    across = " ".join(_OPPOSITE[word] for word in path[0].split())
    if stops[0][0] == "to":
        return [across, *path]
    return [*path, across] if len(stops) == 1 and stops[0][0] == "from" else path


def in_lane(stops: list[Stop]) -> list[Stop]:
    """Joins "on the left" and "to the top" into a climb from bottom left to top left."""
    lanes = [place for role, place in stops if role == "at" and place in ("left", "right", "top", "bottom")]
    path = full_path([stop for stop in stops if stop[0] != "at"])
    upright = lanes[:1] in (["left"], ["right"])
    if len(lanes) != 1 or not path or not set(path) <= ({"top", "bottom"} if upright else {"left", "right"}):
        return stops
    corners = [f"{place} {lanes[0]}" if upright else f"{lanes[0]} {place}" for place in path]
    return [("from", corners[0]), *(("to", corner) for corner in corners[1:])]
