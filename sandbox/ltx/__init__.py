"""A miniature LTX-Video in which shapes push, pull, lift and hold each other, with a GraphVid adapter for it."""
