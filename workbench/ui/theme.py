"""The dark and light looks, and the colours of stems."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from importlib.resources import files
from pathlib import Path
from string import Template

from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication

ICONS = Path(str(files("workbench.resources") / "icons"))

# After Okabe and Ito's palette for colour-blind viewers, brightened to glow on black.
_STEM_COLOURS = ("#56b4e9", "#f0a330", "#dd85c2", "#2fc49a", "#f0e442", "#f0703c", "#8f8ff5", "#b8c4c9")


@dataclass(frozen=True)
class Theme:
    window: str
    panel: str
    card: str
    field: str
    control: str
    line: str
    selected: str
    text: str
    muted: str
    faint: str
    handle: str
    accent: str
    strong_accent: str
    on_accent: str
    good: str
    bad: str
    problem_back: str
    waveform: str
    ink_darkness: int
    """In percent, as for QColor.darker: how stem colours are adjusted to be legible on a panel."""

    def ink(self, colour: str) -> QColor:
        return QColor(colour).darker(self.ink_darkness)

    def apply(self) -> None:
        application, role = QApplication.instance(), QPalette.ColorRole
        assert isinstance(application, QApplication)
        palette = QPalette(QColor(self.control), QColor(self.panel))
        for roles, colour in (
            ((role.WindowText, role.Text, role.ButtonText, role.HighlightedText), self.text),
            ((role.Base,), self.field),
            ((role.AlternateBase,), self.card),
            ((role.Accent,), self.accent),
            ((role.Highlight,), self.selected),
            ((role.PlaceholderText,), self.faint),
        ):
            for entry in roles:
                palette.setColor(entry, QColor(colour))
        application.setPalette(palette)
        template = Template((files("workbench.resources") / "theme.qss").read_text("utf-8"))
        sheet = template.substitute(asdict(self), icons=ICONS.as_posix())
        if sheet != application.styleSheet():
            application.setStyleSheet(sheet)


THEMES = {
    "dark": Theme(
        window="#131519",
        panel="#1c1f26",
        card="#262a33",
        field="#16181e",
        control="#30353f",
        line="#3d434f",
        selected="#2d466e",
        text="#e7eaf0",
        muted="#9ba3b2",
        faint="#687080",
        handle="#e7eaf0",
        accent="#6aa8ff",
        strong_accent="#3b7ddd",
        on_accent="#0d1420",
        good="#6fd39a",
        bad="#ff8d7d",
        problem_back="#55302f",
        waveform="#6b7891",
        ink_darkness=100,
    ),
    "light": Theme(
        window="#dcdfe5",
        panel="#f3f4f7",
        card="#ffffff",
        field="#e9ebf0",
        control="#e0e3ea",
        line="#c6cbd5",
        selected="#c4dafc",
        text="#1b1f27",
        muted="#566072",
        faint="#929aa8",
        handle="#39414f",
        accent="#2268d1",
        strong_accent="#2268d1",
        on_accent="#ffffff",
        good="#17753f",
        bad="#b8301c",
        problem_back="#fbdcd6",
        waveform="#7d8aa3",
        ink_darkness=155,
    ),
}


class StemColours:
    """A stem keeps its colour for as long as it has a lane, and gets it back if no other lane has taken it."""

    def __init__(self, stored: object = None) -> None:
        """`stored` comes from a project's file, where anyone may have edited it."""
        entries = stored.items() if isinstance(stored, dict) else ()
        self._colours: dict[str, str] = {stem: colour for stem, colour in entries if colour in _STEM_COLOURS}
        self._stems: Sequence[str] = ()
        self._identity: Callable[[str], str] = lambda address: address

    def follow(self, lanes: Sequence[str], identity: Callable[[str], str]) -> None:
        stems = [identity(address) for address in lanes]
        taken = {stem: self._colours[stem] for stem in stems if stem in self._stems}
        for stem in stems:
            if stem not in taken:
                choices = (self._colours.get(stem), *_STEM_COLOURS)
                used = list(taken.values())
                taken[stem] = min(filter(None, choices), key=used.count)
        self._colours |= taken
        self._stems, self._identity = stems, identity

    def stored(self) -> dict[str, str]:
        return dict(self._colours)

    def of(self, address: str, otherwise: str = _STEM_COLOURS[-1]) -> str:
        """By default, signals that have never had a lane are grey."""
        return self._colours.get(self._identity(address), otherwise)
