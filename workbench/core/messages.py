"""The wording that all messages about files share."""

import re
from pathlib import Path

from workbench.core.errors import WorkbenchError

_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


def cannot_read(path: Path, cause: str | OSError) -> WorkbenchError:
    return WorkbenchError(f"Cannot read {shown(path)}: {in_words(cause)}.")


def cannot_write(path: Path | str, cause: str | OSError) -> WorkbenchError:
    return WorkbenchError(f"Cannot write {shown(path)}: {in_words(cause)}.")


def shown(path: Path | str) -> str:
    """Make a name safe to show. It may hold line breaks, bytes that are no text, or codes that a terminal obeys."""
    return _UNPRINTABLE.sub("?", " ".join(str(path).splitlines()))


def in_words(cause: str | OSError) -> str:
    if isinstance(cause, str):
        return cause
    text = cause.strerror or str(cause)
    return text[:1].lower() + text[1:]


def clock(seconds: float, decimals: int = 3) -> str:
    """A position or duration as 1:23.456, with hours if there are any."""
    whole, fraction = divmod(round(max(seconds, 0) * 10**decimals), 10**decimals)
    hours, minutes = divmod(whole // 60, 60)
    text = f"{hours}:{minutes:02d}:{whole % 60:02d}" if hours else f"{minutes}:{whole % 60:02d}"
    return f"{text}.{fraction:0{decimals}d}" if decimals else text
