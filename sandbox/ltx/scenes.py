"""The world's episodes as scenes and as captions."""

import random
from collections.abc import Mapping, Sequence
from typing import Any

import torch

from .world import ACTIONS, HEIGHT, RELATIONS, WIDTH, WORDINGS, Episodes, paths

# Prompts that say nothing of the action.
NEUTRAL_PROMPTS = ("", "", "a simple animation", "coloured shapes on a grey ground")


def word_actions(episodes: Episodes, rng: random.Random, wordings: Mapping[str, Sequence[str]] = WORDINGS) -> list[str]:
    names = [ACTIONS[action] for action in episodes.action.tolist()]
    return [rng.choice(wordings[name]) if name in RELATIONS else name for name in names]


def captions(episodes: Episodes, verbs: Sequence[str]) -> list[str]:
    """Such as "a red circle pushes a blue square". A caption never says where anything is."""
    rows = zip(episodes.labels(), verbs, (episodes.action < len(RELATIONS)).tolist(), strict=True)
    return [f"a {labels[0]} {verb or 'stays'}" + f" a {labels[1]}" * paired for labels, verb, paired in rows]


def scenes(episodes: Episodes, verbs: Sequence[str], prompts: Sequence[str]) -> list[dict[str, Any]]:
    """An interaction is a relation and a solo action is an arrow. Objects are listed from left to right."""
    ends = (paths(episodes, 2) / torch.tensor([WIDTH, HEIGHT] * 2)).tolist()
    rows = zip(episodes.labels(), ends, verbs, prompts, (episodes.action < len(RELATIONS)).tolist(), strict=True)
    documents = []
    for labels, boxes, verb, prompt, paired in rows:
        objects: list[dict[str, Any]] = [
            {"id": str(slot), "label": label, "keys": [{"t": 0, "box": boxes[slot][0]}]}
            for slot, label in enumerate(labels)
        ]
        if verb and not paired:
            objects[0]["keys"].append({"t": 1, "box": boxes[0][1]})
        objects.sort(key=lambda item: item["keys"][0]["box"])
        relations = [{"source": "0", "target": "1", "action": verb}] * paired
        documents.append({"prompt": prompt, "objects": objects, "relations": relations})
    return documents
