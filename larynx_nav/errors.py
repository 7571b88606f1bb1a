"""The error that users see as one sentence, without a traceback."""


class LarynxNavError(Exception):
    """Bad input or missing hardware. The message names the cause and the fix."""


class NoAnswerError(LarynxNavError):
    """A device did not answer this time."""
