"""The tiles at the top of the Separate panel, each of which takes one kind of sound out of the song."""

from collections.abc import Callable, Collection
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QWidget

from workbench.app.take_out import FOUR_STEMS, instruments_out, is_noise_out, is_sound_out
from workbench.project.model import Project
from workbench.ui.widgets.basics import column, label, set_role
from workbench.ui.widgets.icons import IconButton

_COLUMNS = 3
_HEIGHT = 48
_WIDTHS = (60, 400)
_INSTRUMENTS = {
    "Vocals": ("mdi6.microphone-variant", ("vocals",), "Split the singing from the instrumental, as for karaoke."),
    "Drums": ("fa6s.drum", ("drums",), "Give the drums a lane of their own."),
    "Bass": ("mdi6.music-clef-bass", ("bass",), "Give the bass a lane of its own."),
    "All four": ("mdi6.layers-triple", FOUR_STEMS, "Split the song into vocals, drums, bass and all other sound."),
}


class Tile(IconButton):
    """An icon above a caption. It is outlined while its sound has been taken out."""

    def __init__(self, icon: str, caption: str, action: Callable[[], object], help: str) -> None:
        super().__init__(icon, caption, action, help)
        set_role(self, "tile")
        self.setMinimumSize(_WIDTHS[0], _HEIGHT)
        self.setMaximumSize(_WIDTHS[1], _HEIGHT)
        text = label(caption)
        text.setAlignment(Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignBottom)
        self.setLayout(column(text, margin=4))

    def show_done(self, is_done: bool) -> None:
        set_role(self, "done-tile" if is_done else "tile")
        self._draw_icon()  # A change of role resets the font.
        self.setAccessibleDescription("Taken out" if is_done else "")


class TaskTiles(QWidget):
    def __init__(
        self,
        take_instruments: Callable[[Collection[str]], object],
        follow_sound: Callable[[], object],
        take_noise: Callable[[], object],
    ) -> None:
        super().__init__()
        self.tiles = {
            caption: Tile(icon, caption, partial(take_instruments, stems), help)
            for caption, (icon, stems, help) in _INSTRUMENTS.items()
        }
        help = "Click a few notes of a voice or an instrument, and it is followed through the song."
        self.tiles["A sound…"] = Tile("mdi6.cursor-default-click", "A sound…", follow_sound, help)
        help = "Take hiss, hum and clicks out of the song, or out of the soloed stem."
        self.tiles["Noise"] = Tile("mdi6.broom", "Noise", take_noise, help)
        grid = QGridLayout()
        grid.setSpacing(4)
        for index, tile in enumerate(self.tiles.values()):
            grid.addWidget(tile, *divmod(index, _COLUMNS))
            grid.setColumnStretch(index % _COLUMNS, 1)
        self.setLayout(column(label("Take out", "heading"), grid, spacing=4))

    def refresh(self, project: Project) -> None:
        taken = instruments_out(project)
        for caption, (_, stems, _) in _INSTRUMENTS.items():
            self.tiles[caption].show_done(set(stems) <= taken)
        self.tiles["A sound…"].show_done(is_sound_out(project))
        self.tiles["Noise"].show_done(is_noise_out(project))
