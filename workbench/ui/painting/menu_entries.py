"""The entries of the lanes' right-click menu that move a selection's sound, or delete a stroke."""

from functools import partial

from PySide6.QtGui import QIcon, QPixmap
from PySide6.QtWidgets import QMenu

from workbench.app.stem_colours import StemColours
from workbench.app.strokes import Strokes
from workbench.app.toolbox import Toolbox
from workbench.methods.paint.edit import PARTS
from workbench.project.hand_edits import NEW_STEM, TURN_DOWN
from workbench.ui.theme import current_theme
from workbench.ui.timeline.lane_part import Spot
from workbench.ui.widgets.basics import literal, tip

_SWATCH = 10


def add_moves(toolbox: Toolbox, colours: StemColours, menu: QMenu, spot: Spot) -> None:
    if not spot.selection:
        return
    editor, settings = toolbox.strokes.editor, toolbox.settings
    move = partial(toolbox.move_selection, spot.selection)
    # The bar's settings apply here too, which must not come as a surprise.
    limits = [PARTS[settings.part].lower()] if settings.part != "all" else []
    limits += [f"{settings.strength_percent} %"] if settings.strength_percent < 100 else []
    remark = f" ({', '.join(limits)})" if limits else ""
    stems = menu.addMenu(f"Move to{remark}")
    for identity, name in toolbox.stems.items():
        if editor.lanes[identity] != spot.address:
            swatch = QPixmap(_SWATCH, _SWATCH)
            swatch.fill(current_theme().ink(colours.of(identity)))
            stems.addAction(QIcon(swatch), literal(name), partial(move, identity))
    stems.addAction("a new stem", partial(move, NEW_STEM))
    if spot.address != editor.removed_lane:
        help = "Take it out by the bar's Strength. It goes to a muted lane, “removed”, so that nothing is lost."
        menu.addAction(f"Turn down{remark}", partial(move, TURN_DOWN)).setToolTip(tip(help))


def add_stroke_entries(strokes: Strokes, menu: QMenu, spot: Spot) -> None:
    on_lane = strokes.on_lane(spot.address)
    if on_lane:
        menu.addSeparator()
        if strokes.picked in on_lane:
            menu.addAction("Delete the selected stroke", strokes.delete_picked)
        text = "Hide the strokes" if strokes.shows_outlines else "Show the strokes"
        menu.addAction(text, partial(strokes.show_outlines, not strokes.shows_outlines))
