"""The paint tools, above the lanes for as long as a paint step is selected."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QSizePolicy, QWidget

from workbench.app.monitor import Monitor
from workbench.app.toolbox import SELECT, Toolbox
from workbench.core.parameters import Number
from workbench.methods.paint.strokes import TOOLS
from workbench.ui.widgets.basics import STRETCH, Button, Picker, column, label, row, set_role, toggle
from workbench.ui.widgets.number import NumberControl

# For each tool: its key, how to use it, and the setting that it has.
_GUIDE = {
    SELECT: ("V", "Dragging selects as usual, and P paints the selection. Pick a tool to paint by hand.", ""),
    "brush": ("B", "Drag over a sound on any lane.", "size"),
    "harmonic": ("N", "Drag along a note's lowest line. It finds the pitch and takes the overtones too.", "harmonics"),
    "eraser": ("E", "Drag over strokes to put their sound back.", "size"),
    "rectangle": ("R", "Drag from corner to corner.", ""),
    "lasso": ("O", "Draw around a sound.", ""),
    "wand": ("W", "Click a sound to take all that is connected to it.", "tolerance_db"),
}
_TITLES = {SELECT: "Select", **TOOLS}
_FILL_KEY = "P"
KEYS = {_GUIDE[tool][0]: title for tool, title in _TITLES.items()} | {
    _FILL_KEY: "Paint the selection",
    "Enter": "In a lane: show, lower, lift the pen",
    "Arrows": "Move the pen; finely with Shift",
}
_SETTING_WIDTH = 130


class PaintBar(QWidget):
    def __init__(self, toolbox: Toolbox, monitor: Monitor) -> None:
        """It stays empty until it is first needed, which keeps it off the way to the first picture."""
        super().__init__()
        self._toolbox, self._monitor = toolbox, monitor
        self.buttons: dict[str, Button] = {}
        self.settings: dict[str, NumberControl] = {}
        self.hide()
        toolbox.changed.connect(self._refresh)

    def _build(self) -> None:
        toolbox = self._toolbox
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        set_role(self, "chosen-card")
        for tool, title in _TITLES.items():
            key, usage, _ = _GUIDE[tool]
            self.buttons[tool] = toggle(title, partial(self._take, tool), f"{usage} Key: {key}", "solo")
            # A button's own shortcut clicks it only after an animation, too late for a quick hand.
            QShortcut(QKeySequence(key), self, partial(toolbox.take, tool))
        for name, number in toolbox.settings.declared().items():
            assert isinstance(number, Number)
            self.settings[name] = NumberControl(number, getattr(toolbox.settings, name), partial(self._adjust, name))
            self.settings[name].setFixedWidth(_SETTING_WIDTH)
        self.into = Picker("Move to", {}, self._aim, "The stem that gets what you paint next.")
        self.into.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self.into.setFixedWidth(_SETTING_WIDTH + 20)
        self.hint = label("", "muted", wrap=True)
        # A fixed height keeps the lanes from jumping under the pointer when the tool changes.
        self.hint.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.hint.setFixedHeight(max(2 * self.fontMetrics().height(), self.settings["size"].sizeHint().height()))
        below = row(self.hint, *self.settings.values(), spacing=10)
        below.setStretch(0, 1)
        self.setLayout(column(row(*self.buttons.values(), STRETCH, self.into, spacing=3), below, margin=6, spacing=2))
        QShortcut(QKeySequence(_FILL_KEY), self, toolbox.fill_selection)
        self._escape = QShortcut(QKeySequence("Esc"), self, partial(toolbox.take, SELECT))
        self._monitor.changed.connect(self._refresh)

    def _refresh(self) -> None:
        toolbox = self._toolbox
        if not toolbox.step:
            self.hide()
            return
        if not self.buttons:
            self._build()
        _, usage, setting = _GUIDE[toolbox.tool]
        for tool, button in self.buttons.items():
            button.setChecked(tool == toolbox.tool)
        for name, control in self.settings.items():
            control.setVisible(name == setting)
            control.show_value(getattr(toolbox.settings, name))
        names = {str(number): f"To {name}" for number, name in enumerate(toolbox.stems.values(), start=1)}
        self.into.offer({"0": "To the other stem", **names})
        self.into.choose(str(toolbox.into))
        self.into.setVisible(toolbox.moves)
        self.hint.setText(usage if toolbox.tool == SELECT else f"{usage} Esc returns to selecting.")
        # While there is a selection, Escape belongs to the menu, and clears that first.
        self._escape.setEnabled(not self._monitor.selection)
        self.show()

    def _take(self, tool: str, checked: bool) -> None:
        self._toolbox.take(tool if checked else SELECT)

    def _adjust(self, name: str, value: float, gesture: object) -> None:
        self._toolbox.adjust(name, value)

    def _aim(self, into: str) -> None:
        self._toolbox.into = int(into)
