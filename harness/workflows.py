"""Turns a saved workflow into the prompt that the frontend would queue for it. Flat graphs only: no subgraphs."""

from collections.abc import Iterator, Mapping
from typing import Any

_WIDGET_TYPES = ("INT", "FLOAT", "STRING", "BOOLEAN", "COMBO", "COMFY_DYNAMICCOMBO_V3")


def to_prompt(workflow: Mapping[str, Any], object_info: Mapping[str, Any]) -> dict[str, Any]:
    """`object_info` is the server's answer to /object_info. Nodes that it lacks, such as notes, are left out."""
    sources = {link: [str(node), slot] for link, node, slot, *_ in workflow["links"]}
    prompt = {}
    for node in workflow["nodes"]:
        if node["type"] in object_info:
            values = zip(_widget_names(object_info[node["type"]]), node.get("widgets_values") or (), strict=False)
            inputs = {name: value for name, value in values if name}
            inputs |= {slot["name"]: sources[slot["link"]] for slot in node["inputs"] if slot["link"] is not None}
            prompt[str(node["id"])] = {"class_type": node["type"], "inputs": inputs}
    return prompt


def _widget_names(node_info: Mapping[str, Any]) -> Iterator[str | None]:
    """In the order of the saved values. None stands for the control that the frontend adds after a seed."""
    for group in ("required", "optional"):
        for name in node_info["input_order"].get(group, ()):
            kind, *rest = node_info["input"][group][name]
            options = rest[0] if rest else {}
            if (isinstance(kind, list) or kind in _WIDGET_TYPES) and not options.get("forceInput"):
                yield name
                if options.get("control_after_generate"):
                    yield None
