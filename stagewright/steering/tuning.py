"""How hard and how long the default methods steer. Each family has its values, and a loader may attach others."""

import math
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Tuning:
    """A window is a noise level, from 1 (pure noise) to 0, above which its method acts."""

    route_above: float
    boost: float  # added to the logits of an object's words inside its box
    contrast_above: float
    contrast: float  # w in a + w (a - b)
    contrast_limit: float  # the most that contrast may lengthen a token's attention output, as a factor
    carry_above: float
    carry_blend: float  # the share of the way that a box moves towards the object's mean look at each step
    carry_gain: float  # the most that a faint look's difference from the frame's median is multiplied by
    carry_bins: int  # the look has this many bins a side, so finer detail, such as a pose, is left alone
    carry_full: float = 1.0  # that difference's root mean square, in the latent, once an object has fully appeared
    carry_apart: float = 1.0  # how much of what stands in a narrow gap between twins is taken away, times the blend
    drag_above: float = 0.979  # the whole frame follows the dragged clip; both are Time-to-Move's values for Wan
    hold_above: float = 0.949  # the objects still follow it
    drag_blur: float = 0.0  # of each cut-out's inside, which leaves its pose to the model

    def at_strength(self, strength: float) -> "Tuning":
        """Exclusion only works when it is total, so below 1 a strength also shortens the windows."""

        def window(above: float) -> float:
            return 1 - (1 - above) * min(strength, 1)

        return replace(
            self,
            route_above=window(self.route_above),
            boost=self.boost * math.sqrt(strength),
            contrast_above=window(self.contrast_above),
            contrast=self.contrast * strength,
            carry_blend=min(self.carry_blend * strength, 1),
            carry_gain=self.carry_gain**strength,
        )
