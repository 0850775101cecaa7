"""Direct several objects in one generated video.

Shapes throughout: B batch, C channels, F video frames, T/H/W latent grid, S video tokens, L text tokens,
N objects, D width.
"""
