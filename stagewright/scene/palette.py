"""One colour an object, the same in the editor and in the previews."""

_COLOURS = (
    "#ffb020",
    "#35d0ff",
    "#ff6fb5",
    "#8de04a",
    "#b491ff",
    "#ff7a52",
    "#3ee6b8",
    "#f2ec5c",
    "#7d9dff",
    "#d9a57a",
)


def object_colour(index: int) -> str:
    """For the object at this place in the scene's list."""
    return _COLOURS[index % len(_COLOURS)]
