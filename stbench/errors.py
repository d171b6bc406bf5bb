"""The exception that stbench raises for anything a user can put right."""


class StbenchError(ValueError):
    """Bad input or a bad environment. The command line prints the message with no traceback."""
