"""A miniature video model that really generates: an instrument for measuring steering, and a demo."""
