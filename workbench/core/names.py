"""Names that every file system accepts, and keeps apart."""

import re
import sys
import unicodedata

# File systems allow 255, which leaves callers room for a prefix, a counter and a suffix.
MAX_NAME_BYTES = 120

_FORBIDDEN = re.compile(r'[<>:"/\\|?*\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]')
_WINDOWS_DEVICE = re.compile(r"(CON|PRN|AUX|NUL|CONIN\$|CONOUT\$|(COM|LPT)[0-9¹²³]) *(\.|$)", re.IGNORECASE)


def safe_name(text: str, max_bytes: int = MAX_NAME_BYTES) -> str:
    """One file-name component that is valid on Linux, macOS and Windows, as close to `text` as they allow."""
    encoding = sys.getfilesystemencoding()  # Under a legacy locale, it lacks most characters.
    name = _FORBIDDEN.sub("_", unicodedata.normalize("NFC", text).encode(encoding, "replace").decode(encoding))
    # A leading dot hides a file, and Windows drops trailing dots and spaces.
    name = re.sub(r"\.{2,}", ".", name).lstrip(". ")
    name = name.encode()[: max_bytes - 1].decode(errors="ignore").rstrip(". ")
    return f"_{name}" if _WINDOWS_DEVICE.match(name) else name or "untitled"


def claim_name(wanted: str, taken: set[str]) -> str:
    """Return `wanted`, with a number if a file system would confuse it with a name in `taken`.

    It is added to `taken`, which holds safe names in lower case.
    """
    name, number = wanted, 1
    while safe_name(name).casefold() in taken:
        number += 1
        start = wanted[:MAX_NAME_BYTES]
        while not safe_name(name := f"{start}-{number}").endswith(f"-{number}"):
            start = start[:-1]  # The name is so long that `safe_name` would cut the number off.
    taken.add(safe_name(name).casefold())
    return name
