"""The dark and light looks."""

from dataclasses import asdict, dataclass
from importlib.resources import files
from pathlib import Path
from string import Template

from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication

ICONS = Path(str(files("workbench.resources") / "icons"))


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
    mute: str
    solo: str
    ink_darkness: int
    """In percent, as for QColor.darker: how stem colours are adjusted to be legible on a panel."""

    def ink(self, colour: str) -> QColor:
        return QColor(colour).darker(self.ink_darkness)

    def apply(self) -> None:
        """Every widget then gets Qt's StyleChange event, and is painted again."""
        global _applied
        _applied = self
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
        mute="#d23f38",
        solo="#f2c744",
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
        mute="#c9332c",
        solo="#f2c744",
        ink_darkness=155,
    ),
}


_applied = THEMES["dark"]


def current_theme() -> Theme:
    """Like Qt's palette and style sheet, the theme belongs to the whole process."""
    return _applied
