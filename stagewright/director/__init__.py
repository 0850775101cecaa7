"""The director: from words, a picture or an LLM's reply to a scene."""

from .builtin import BUILT_IN, DEFAULT_LLM, LocalModel
from .interview import interview
from .layout import stage

METHODS = ("default", "MOVi")

__all__ = ["BUILT_IN", "DEFAULT_LLM", "METHODS", "LocalModel", "interview", "stage"]
