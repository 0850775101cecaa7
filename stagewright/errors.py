class StagewrightError(ValueError):
    """A fault that the user can mend. Its message names the input and the fix, and is shown without a traceback."""
