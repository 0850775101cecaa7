"""GraphVid: a scene as a graph, the graph as context tokens, and the file that holds an adapter.

Shapes: B batch, C channels, F video frames, T/H/W latent grid, L tokens, N nodes, E edges, D text width.
"""
