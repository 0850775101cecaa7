"""High dynamic range, which phones record by default, brought down to ordinary video. The curves are BT.2100's."""

import functools

import numpy as np

PQ, HLG = 16, 18  # FFmpeg's numbers for the transfer curves
_WHITE_NITS = 203  # BT.2408's white paper
_KNEE = 0.6  # of white; what is brighter is squeezed into the rest
_TO_BT709 = np.array([[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]], "f")


@functools.cache
def _light(transfer: int) -> np.ndarray:
    """For each 16-bit code, its light as a multiple of white."""
    code = np.linspace(0, 1, 2**16)
    if transfer == HLG:
        scene = np.where(code <= 0.5, code**2 / 3, (np.exp((code - 0.55991073) / 0.17883277) + 0.28466892) / 12)
        nits = 1000 * scene**1.2
    else:
        root = code ** (1 / 78.84375)
        nits = 10_000 * ((root - 0.8359375).clip(min=0) / (18.8515625 - 18.6875 * root)) ** (1 / 0.1593017578125)
    return (nits / _WHITE_NITS).astype("f")


def tone_map(codes: np.ndarray, transfer: int) -> np.ndarray:
    """[height, width, 3] of 16-bit BT.2020 -> bytes of BT.709."""
    light = (_light(transfer)[codes] @ _TO_BT709.T).clip(min=0)
    light = np.minimum(light, _KNEE) + (1 - _KNEE) * np.tanh((light - _KNEE).clip(min=0) / (1 - _KNEE))
    return (255 * light ** (1 / 2.4)).round().astype(np.uint8)
