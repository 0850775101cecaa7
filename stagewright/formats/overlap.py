"""How much boxes overlap. Each is [..., 4], and two arrays broadcast."""

import numpy as np


def area(boxes: np.ndarray) -> np.ndarray:
    return (boxes[..., 2:] - boxes[..., :2]).prod(axis=-1)


def shared_area(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return (np.minimum(a[..., 2:], b[..., 2:]) - np.maximum(a[..., :2], b[..., :2])).clip(0).prod(axis=-1)


def iou(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    shared = shared_area(a, b)
    return shared / np.maximum(area(a) + area(b) - shared, 1e-12)
