"""The sandbox's world: coloured shapes that cross a mottled ground and each other, and the renderer that draws them."""

import functools
import math
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

FRAMES, HEIGHT, WIDTH = 17, 32, 48
MAX_OBJECTS = 4
COLOURS = {
    "red": (0.92, 0.10, 0.10),
    "green": (0.10, 0.80, 0.15),
    "blue": (0.10, 0.20, 0.95),
    "yellow": (0.95, 0.88, 0.10),
    "purple": (0.75, 0.10, 0.85),
    "cyan": (0.10, 0.85, 0.90),
}
SHAPES = ("circle", "square", "triangle", "wheel")
# The wheel is the kind whose pose changes: its white half turns by this many radians a frame, in either direction.
SPIN = (0.2, 0.3)
LIGHTEST_GROUND = 0.7


@dataclass(frozen=True)
class Clips:
    """B clips with N object slots each. A later slot is drawn in front of an earlier one."""

    colour: Tensor  # [B, N] index into COLOURS, or -1 for an empty slot
    shape: Tensor  # [B, N] index into SHAPES
    boxes: Tensor  # [B, N, F, 4] x0, y0, x1, y1 in pixels
    angle: Tensor  # [B, N, F] of the wheel's white half
    ground: Tensor  # [B, H, W, 3], which stands still


@functools.cache
def _constant(values: tuple, device: torch.device) -> Tensor:
    """Copied to the device once, because a CUDA graph cannot hold a copy from the CPU."""
    return torch.tensor(values, device=device)


def uniform(low: float, high: float, *size: int, generator: torch.Generator) -> Tensor:
    return low + (high - low) * torch.rand(*size, generator=generator, device=generator.device)


def random_grounds(clips: int, generator: torch.Generator) -> Tensor:
    """[B, H, W, 3]: broad tinted patches under a finer grey mottle."""

    def blotches(channels: int, size: int, contrast: float) -> Tensor:
        shape = clips, channels, HEIGHT // size + 1, WIDTH // size + 1
        coarse = torch.randn(shape, generator=generator, device=generator.device)
        return contrast * F.interpolate(coarse, (HEIGHT, WIDTH), mode="bicubic", align_corners=True)

    grey = uniform(0.35, 0.52, clips, 1, 1, 1, generator=generator)
    ground = grey + blotches(3, 16, 0.035) + blotches(1, 8, 0.05) + blotches(1, 4, 0.05)
    return ground.clamp(0.1, LIGHTEST_GROUND).movedim(1, -1)


def dress(colour: Tensor, shape: Tensor, boxes: Tensor, generator: torch.Generator) -> Clips:
    """Complete a layout with what neither a caption nor a scene says: the ground and each wheel's spin."""
    speed = uniform(*SPIN, *colour.shape, 1, generator=generator)
    direction = uniform(-1, 1, *colour.shape, 1, generator=generator).sign()
    phase = uniform(0, 2 * math.pi, *colour.shape, 1, generator=generator)
    angle = phase + direction * speed * torch.arange(boxes.shape[2], device=boxes.device)
    return Clips(colour, shape, boxes, angle, random_grounds(len(colour), generator))


def random_paths(clips: int, objects: int, generator: torch.Generator) -> Tensor:
    """[B, N, F, 4] square boxes in pixels. Most cross the frame; some rest, bend, grow, enter or leave."""

    def draw(low: float, high: float, width: int = 1) -> Tensor:
        return uniform(low, high, clips, objects, 1, width, generator=generator)

    def sometimes(share: float) -> Tensor:
        return draw(0, 1) < share

    time = torch.linspace(0, 1, FRAMES, device=generator.device)[:, None]
    progress = torch.where(sometimes(0.4), time * time * (3 - 2 * time), time)
    first_side = draw(8.5, 12.5)
    side = first_side + sometimes(0.3) * draw(-2.5, 5) * progress
    frame = _constant((WIDTH, HEIGHT), generator.device)

    def place() -> Tensor:
        inside = first_side / 2 + draw(0, 1, 2) * (frame - first_side)
        beyond = torch.where(draw(0, 1, 2) < 0.5, -first_side / 2, frame + first_side / 2)
        sideways = sometimes(0.7)
        return torch.where(sometimes(0.08) & torch.cat([sideways, ~sideways], dim=-1), beyond, inside)

    start = place()
    end = torch.where(sometimes(0.1) & ((start > 0) & (start < frame)).all(-1, keepdim=True), start, place())
    bend = sometimes(0.25) * draw(-6, 6, 2) * torch.sin(math.pi * progress)
    centre = start + (end - start) * progress + bend
    return torch.cat([centre - side / 2, centre + side / 2], dim=-1)


def worst_overlap(boxes: Tensor) -> Tensor:
    """[..., N, F, 4] -> [...]: the largest area that two different boxes share in one frame."""
    first, second = boxes.unsqueeze(-3), boxes.unsqueeze(-4)
    sides = torch.minimum(first[..., 2:], second[..., 2:]) - torch.maximum(first[..., :2], second[..., :2])
    return sides.clamp(min=0).prod(-1).amax(-1).triu(1).amax((-1, -2))


def random_clips(colour: Tensor, shape: Tensor, generator: torch.Generator, tries: int = 12) -> Clips:
    """Clips of the given casts. Half take the least crowded of several layouts; the rest may cross."""
    clips, objects = colour.shape
    layouts = random_paths(clips * tries, objects, generator).unflatten(0, (clips, tries))
    layouts = layouts * (colour >= 0)[:, None, :, None, None]
    choice = worst_overlap(layouts).argmin(1) * (uniform(0, 1, clips, generator=generator) < 0.5)
    return dress(colour, shape, layouts[torch.arange(clips, device=choice.device), choice], generator)


def render(clips: Clips) -> Tensor:
    """[B, F, H, W, 3] in 0..1, with edges anti-aliased from signed distances."""
    device = clips.boxes.device
    palette = _constant(tuple(COLOURS.values()), device)
    pixel_y = torch.arange(HEIGHT, device=device)[:, None] + 0.5
    pixel_x = torch.arange(WIDTH, device=device) + 0.5
    video = clips.ground[:, None]
    for slot in range(clips.colour.shape[1]):
        x0, y0, x1, y1 = clips.boxes[:, slot, :, :, None, None].unbind(2)
        x, y, radius = pixel_x - (x0 + x1) / 2, pixel_y - (y0 + y1) / 2, (x1 - x0) / 2
        shape = clips.shape[:, slot, None, None, None]
        angle = clips.angle[:, slot, :, None, None]
        disc = torch.hypot(x, y) - radius
        square = torch.maximum(x.abs(), y.abs()) - radius
        triangle = torch.maximum(y - radius, (2 * x.abs() - y - radius) / math.sqrt(5))
        distance = torch.where(shape == SHAPES.index("square"), square, disc)
        distance = torch.where(shape == SHAPES.index("triangle"), triangle, distance)
        half = torch.maximum(-x * angle.cos() - y * angle.sin(), disc + 1.4)
        white = (0.5 - half).clamp(0, 1) * (shape == SHAPES.index("wheel"))
        paint = palette[clips.colour[:, slot], None, None, None]
        cover = (0.5 - distance).clamp(0, 1) * (clips.colour[:, slot, None, None, None] >= 0)
        video = video + cover[..., None] * (paint + white[..., None] * (1 - paint) - video)
    return video
