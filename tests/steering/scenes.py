import numpy as np

from stagewright.scene import validate_scene
from stagewright.steering.grid import LatentGrid


def scene_of(*paths, **fields):
    """Each path is a list of boxes, spread evenly over the clip."""
    objects = [
        {
            "id": str(n),
            "label": "thing",
            "keys": [{"t": t, "box": list(box)} for t, box in zip(np.linspace(0, 1, len(path)), path, strict=True)],
        }
        for n, path in enumerate(paths)
    ]
    return validate_scene({"objects": objects, **fields})


def random_grid(seed):
    """Boxes from far below a cell to most of the frame, which grow, overlap, hide and leave; odd and even sizes."""
    rng = np.random.default_rng(seed)
    objects = []
    for n in range(rng.integers(1, 6)):
        corners, sides = rng.uniform(-0.4, 1.1, (3, 2)), 10 ** rng.uniform(-2.5, -0.1, (3, 2))
        keys = [{"t": t / 2, "box": box} for t, box in enumerate(np.hstack([corners, corners + sides]).tolist())]
        visible = sorted(rng.uniform(size=2).tolist()) if rng.random() < 0.3 else None
        objects.append(
            {"id": str(n), "label": "thing", "keys": keys, "visible": visible, "depth": int(rng.integers(3))}
        )
    frames, height, width = rng.integers([1, 3, 3], [8, 14, 14]).tolist()
    return LatentGrid(validate_scene({"objects": objects}), frames, height, width, int(rng.choice([1, 4, 8])))
