"""The library's only imports of ComfyUI: hooks, and one file a model family."""
