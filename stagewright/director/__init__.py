"""The director: from words, a picture or an LLM's reply to a scene. docs/director.md and docs/llm.md describe it."""

from .builtin import BUILT_IN, DEFAULT_LLM
from .directing import METHODS, Brief, direct
from .replies import read_reply
from .sources import open_llm
from .summary import summarise

__all__ = ["BUILT_IN", "DEFAULT_LLM", "METHODS", "Brief", "direct", "open_llm", "read_reply", "summarise"]
