"""The tools on the bar above the lanes. A further tool is one more line in `TOOLS`.

The bar only puts a tool's name into `Toolbox.tool`. A layer on each lane then takes the pointer, as `PaintLayer` does.
"""

from typing import NamedTuple

from workbench.app.following import FOLLOW
from workbench.app.toolbox import SELECT


class Tool(NamedTuple):
    title: str
    icon: str
    key: str
    usage: str
    settings: tuple[str, ...] = ()
    """The fields of `ToolSettings` that belong to this tool."""
    moves_sound: bool = False
    """Whether the bar also shows where sound goes, which part of it, and how much."""


TOOLS = {
    SELECT: Tool(
        "Select",
        "mdi6.cursor-default-outline",
        "V",
        "Drag to select, then right-click the selection. Click a stroke to change or delete it.",
        moves_sound=True,
    ),
    "brush": Tool("Brush", "mdi6.brush", "B", "Drag over a sound on any lane.", ("size",), moves_sound=True),
    "harmonic": Tool(
        "Harmonic brush",
        "mdi6.waves",
        "N",
        "Drag along a note's lowest line. It finds the pitch and takes the overtones too.",
        ("harmonics",),
        moves_sound=True,
    ),
    "eraser": Tool("Eraser", "mdi6.eraser", "E", "Drag over strokes to put their sound back.", ("size",)),
    "rectangle": Tool("Rectangle", "mdi6.rectangle-outline", "R", "Drag from corner to corner.", moves_sound=True),
    "lasso": Tool("Lasso", "mdi6.lasso", "O", "Draw around a sound.", moves_sound=True),
    "wand": Tool(
        "Wand",
        "mdi6.auto-fix",
        "W",
        "Click a sound to take all that is connected to it.",
        ("tolerance_db", "overtones"),
        moves_sound=True,
    ),
    FOLLOW: Tool(
        "Follow a sound",
        "mdi6.chart-timeline-variant",
        "T",
        "Click a few notes of a voice or instrument. Shift+click a wrong note.",
    ),
}
