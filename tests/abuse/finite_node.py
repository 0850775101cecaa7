"""A node pack for the capped server. Its one node ends any wire, and fails if a number on it is not finite."""

import re

import numpy as np


def check(value):
    if isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            check(item)
    elif isinstance(value, str):
        assert not re.search(r"\b(nan|NaN|Infinity)\b", value), value[:200]
    elif isinstance(value, float) or hasattr(value, "shape"):
        assert np.isfinite(np.asarray(value)).all()


class Finite:
    RETURN_TYPES, FUNCTION, OUTPUT_NODE = (), "run", True

    @classmethod
    def INPUT_TYPES(cls):
        return {"required": {"value": ("*",)}}

    def run(self, value):
        check(value)
        return ()


NODE_CLASS_MAPPINGS = {"Finite": Finite}
