"""The world: two or three shapes, of which one acts. It goes to another's side by the middle frame, and then both
move as the verb says. A solo action takes the whole clip. Slot 0 acts, slot 1 is acted on, and slot 2 stands by.
"""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from .. import world as shapes

FRAMES, HEIGHT, WIDTH, FPS = 17, 24, 40, 16.0
SHAPES = shapes.SHAPES[:3]
TRAVEL = 7.0  # pixels
SIDES = (6.5, 8.0)
# How both move after they touch: x is away from where the actor came from, and y is down.
RELATIONS = {"push": (1, 0), "pull": (-1, 0), "lift": (0, -1), "hold": (0, 0)}
SOLOS = {"moves left": (-1, 0), "moves right": (1, 0), "moves up": (0, -1), "moves down": (0, 1), "": (0, 0)}
ACTIONS = (*RELATIONS, *SOLOS)
# Model-written. These are trained on; the benchmark has others that are not.
WORDINGS = {
    "push": ("pushes", "push", "pushing", "shoves", "presses against", "pushes away"),
    "pull": ("pulls", "pull", "pulling", "drags", "tows", "pulls back"),
    "lift": ("lifts", "lift", "lifting", "raises", "picks up", "lifts up"),
    "hold": ("holds", "hold", "holding", "grips", "keeps hold of", "holds still"),
}
_LONGEST_APPROACH, _GAP = 14.0, 1.0


@dataclass(frozen=True)
class Episodes:
    action: Tensor  # [B] index into ACTIONS
    colour: Tensor  # [B, 3] index into COLOURS, or -1 for an empty slot
    shape: Tensor  # [B, 3]
    side: Tensor  # [B, 3]
    start: Tensor  # [B, 3, 2] centres
    ground: Tensor  # [B]

    def __getitem__(self, rows: Any) -> "Episodes":
        return Episodes(**{name: values[rows] for name, values in vars(self).items()})

    def to(self, device: torch.device) -> "Episodes":
        return Episodes(**{name: values.to(device) for name, values in vars(self).items()})

    def labels(self) -> list[list[str]]:
        colours = list(shapes.COLOURS)
        return [
            [f"{colours[colour]} {SHAPES[shape]}" for colour, shape in zip(*cast, strict=True) if colour >= 0]
            for cast in zip(self.colour.tolist(), self.shape.tolist(), strict=True)
        ]


def paths(episodes: Episodes, frames: int = FRAMES) -> Tensor:
    """[B, 3, F, 4] boxes in pixels."""
    start, side = episodes.start, episodes.side
    paired = (episodes.action < len(RELATIONS))[:, None]
    move = TRAVEL * start.new_tensor([*RELATIONS.values(), *SOLOS.values()])[episodes.action]
    away = (start[:, 1, :1] - start[:, 0, :1]).sign()
    move[:, :1] *= torch.where(paired, away, 1)
    approach = start[:, 1] - start[:, 0]
    approach[:, :1] -= away * side[:, :2].mean(1, keepdim=True)
    time = torch.linspace(0, 1, frames, device=start.device)[:, None]
    near = torch.sin((2 * time).clamp(max=1) * torch.pi / 2)  # slows down, so that the touch is sharp
    moved = move[:, None] * torch.where(paired[..., None], (2 * time - 1).clamp(min=0), time)
    offsets = [moved + (approach * paired)[:, None] * near, moved * paired[..., None], torch.zeros_like(moved)]
    centres, half = start[:, :, None] + torch.stack(offsets, dim=1), side[:, :, None, None] / 2
    return torch.cat([centres - half, centres + half], dim=-1)


def _is_clear(episodes: Episodes) -> Tensor:
    """[B]: nothing leaves the frame, and nothing touches but the two that should."""
    boxes = paths(episodes, 9)
    inside = ((boxes >= 0) & (boxes <= boxes.new_tensor([WIDTH, HEIGHT] * 2))).flatten(1).all(1)

    def gap(first: int, second: int) -> Tensor:
        """[B, F, 2] along each axis."""
        one, other = boxes[:, first], boxes[:, second]
        return torch.maximum(one[..., :2] - other[..., 2:], other[..., :2] - one[..., 2:])

    def apart(first: int, second: int) -> Tensor:
        return (gap(first, second).amax(2).amin(1) >= _GAP) | (episodes.colour[:, second] < 0)

    approach = (boxes[:, 0, 4] - boxes[:, 0, 0])[:, :2].norm(dim=1)
    meets = (gap(0, 1)[:, 0, 0] >= 2 * _GAP) & (approach <= _LONGEST_APPROACH)
    return inside & apart(0, 2) & apart(1, 2) & torch.where(episodes.action < len(RELATIONS), meets, apart(0, 1))


def random_episodes(count: int, generator: torch.Generator, twins: float, solos: float) -> Episodes:
    """`twins` is the share in which the bystander looks like one of the others, and could have taken its part."""

    def draw(*size: int) -> Tensor:
        return shapes.uniform(0, 1, *size, generator=generator)

    action = torch.where(draw(count) < solos, len(RELATIONS) + draw(count) * len(SOLOS), draw(count) * len(RELATIONS))
    colour, shape = draw(count, len(shapes.COLOURS)).argsort(1)[:, :3], (draw(count, 3) * len(SHAPES)).long()
    side = shapes.uniform(*SIDES, count, 3, generator=generator)
    twinned, twin = draw(count) < twins, (draw(count, 1) * 2).long()
    for look in (colour, shape, side):
        look[twinned, 2] = look.gather(1, twin)[twinned, 0]
    colour[~twinned & (draw(count) < 0.4), 2] = -1
    ground = shapes.uniform(0.35, 0.6, count, generator=generator)
    episodes = Episodes(action.long(), colour, shape, side, draw(count, 3, 2), ground)
    exchanged = torch.where(twin == 0, twin.new_tensor([2, 1, 0]), twin.new_tensor([0, 2, 1]))
    waiting = torch.arange(count, device=generator.device)
    while len(waiting):
        rows = waiting.repeat(min(max(count // len(waiting), 16_384 // len(waiting), 1), 1024))
        tried = episodes[rows]
        tried.start[:] = tried.side[..., None] / 2 + draw(len(rows), 3, 2) * (
            side.new_tensor([WIDTH, HEIGHT]) - tried.side[..., None]
        )
        clear = _is_clear(tried)
        rows, other = rows[clear], tried[clear]
        places = other.start.clone()
        other.start[:] = places.gather(1, exchanged[rows, :, None].expand(-1, -1, 2))
        clear = _is_clear(other) | ~twinned[rows]
        # A row may have been tried many times. Its last success is taken, whole.
        best = torch.full_like(episodes.action, -1)
        best.scatter_reduce_(0, rows[clear], clear.nonzero()[:, 0], "amax")
        episodes.start[best >= 0] = places[best[best >= 0]]
        waiting = waiting[best[waiting] < 0]
    return episodes


def render(colour: Tensor, shape: Tensor, boxes: Tensor, ground: Tensor) -> Tensor:
    """[B, F, HEIGHT, WIDTH, 3], by the first sandbox's renderer."""
    return shapes.render(shapes.Clips(colour, shape, boxes, boxes[..., 0], ground.view(-1, 1, 1, 1)))[
        :, :, :HEIGHT, :WIDTH
    ]


def film(episodes: Episodes) -> Tensor:
    return render(episodes.colour, episodes.shape, paths(episodes), episodes.ground)
