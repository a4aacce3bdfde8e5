class GoError(RuntimeError):
    """Go code returned an error, panicked, or could not be built or loaded."""

    __module__ = "ndbridge.go"
