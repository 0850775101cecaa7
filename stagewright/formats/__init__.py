"""Other tools' boxes and tracks, and LLMs' replies, as scenes. docs/import.md lists the formats."""

from .importing import import_scene, relabel, scene_from_tracks

__all__ = ["import_scene", "relabel", "scene_from_tracks"]
