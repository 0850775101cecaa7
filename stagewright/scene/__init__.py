"""The scene document, its validation, and the motion that follows from it."""

from .document import Key, Relation, Scene, SceneObject
from .motion import Motion, solve
from .parsing import parse_scene, read_scene, validate_scene
from .stage import Note
from .verbs import VERBS, Verb, find_verb

__all__ = [
    "VERBS",
    "Key",
    "Motion",
    "Note",
    "Relation",
    "Scene",
    "SceneObject",
    "Verb",
    "find_verb",
    "parse_scene",
    "read_scene",
    "solve",
    "validate_scene",
]
