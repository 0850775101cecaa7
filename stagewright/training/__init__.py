"""From a folder of videos to a GraphVid adapter. docs/training.md describes it."""
