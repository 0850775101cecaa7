"""ComfyUI holds a widget to its range, but lets through NaN and any number that comes by a wire."""

import functools
from typing import Any

from comfy_api.latest import io

from ..stagewright.errors import StagewrightError


def within_ranges(node: type[io.ComfyNode]) -> type[io.ComfyNode]:
    """Makes the node check its numbers before it runs."""
    numbers = [field for field in node.define_schema().inputs if isinstance(field, io.Int.Input | io.Float.Input)]
    execute = node.execute.__func__

    @functools.wraps(execute)
    def checked(cls: type[io.ComfyNode], **inputs: Any) -> io.NodeOutput:
        for field in numbers:
            given = inputs.get(field.id, [])
            for value in given if isinstance(given, list) else [given]:
                if not field.min <= value <= field.max:
                    raise StagewrightError(f"{field.id} is {value:,}. Use {field.min:,} to {field.max:,}.")
        return execute(cls, **inputs)

    node.execute = classmethod(checked)
    return node
