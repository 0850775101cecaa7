"""Other tools' boxes and tracks, and LLMs' replies, as scenes."""
