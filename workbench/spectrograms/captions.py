"""Users' names in a Matplotlib figure, whose own font has no CJK and few emoji."""

import unicodedata
from collections.abc import Iterator
from pathlib import Path

_OWN_FAMILY = "DejaVu Sans"


def drawable(texts: list[str], longest: int) -> tuple[list[str], list[str]]:
    """The texts, each on one line of bounded length, and the installed font families that together draw them.

    A character that no font has is spelled as its code point, which unlike an empty box still tells names apart.
    """
    from matplotlib.font_manager import get_font

    lines = [unicodedata.normalize("NFC", " ".join(text.split())) for text in texts]
    characters, families = set("".join(lines)), []
    unprintable = {c for c in characters if unicodedata.category(c) in ("Cc", "Cs")}
    missing = characters - unprintable
    for family, path in _fonts():
        font = get_font(path)
        found = {character for character in missing if font.get_char_index(ord(character))}
        if found or family == _OWN_FAMILY:
            families.append(family)
        if not (missing := missing - found):
            break
    spelled = {ord(character): f"[U+{ord(character):04X}]" for character in missing | unprintable}
    return [_shortened(line.translate(spelled), longest) for line in lines], families


def _shortened(text: str, longest: int) -> str:
    """In the middle, since names often differ only at the end."""
    return text if len(text) <= longest else f"{text[: longest // 2]}…{text[-(longest // 2) :]}"


def _fonts() -> Iterator[tuple[str, str]]:
    """Each family that has a regular face, with the file that Matplotlib would take for it."""
    from matplotlib.font_manager import FontProperties, findfont, fontManager

    regular = (font for font in fontManager.ttflist if (font.style, font.weight) == ("normal", 400))
    # Matplotlib keeps its list between runs. The Last Resort font has a box for every character.
    others = {font.name for font in regular if Path(font.fname).is_file() and "Last Resort" not in font.name}
    for family in (_OWN_FAMILY, *sorted(others - {_OWN_FAMILY})):
        yield family, findfont(FontProperties(family=[family]))
