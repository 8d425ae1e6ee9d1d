"""The two exceptions that cross layers."""


class WorkbenchError(Exception):
    """A failure that users can act on. The message is one line that names the cause, and the file if there is one."""


class Cancelled(Exception):
    """Raised by a progress callback to abandon the work that called it."""
