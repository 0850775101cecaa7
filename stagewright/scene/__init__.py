"""The scene document, its validation, and the motion that follows from it."""

from .document import Key, Relation, Scene, SceneObject
from .motion import Motion, Note, solve
from .parsing import parse_scene, read_scene, validate_scene

__all__ = [
    "Key",
    "Motion",
    "Note",
    "Relation",
    "Scene",
    "SceneObject",
    "parse_scene",
    "read_scene",
    "solve",
    "validate_scene",
]
