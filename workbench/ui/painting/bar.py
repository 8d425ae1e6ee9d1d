"""The bar above the lanes: the tools, and what the next stroke does."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QSizePolicy, QWidget

from workbench.app.monitor import Monitor
from workbench.app.toolbox import SELECT, Toolbox
from workbench.core.parameters import Number
from workbench.ui.painting.tools import TOOLS
from workbench.ui.widgets.basics import STRETCH, Picker, row, set_role
from workbench.ui.widgets.icons import IconButton
from workbench.ui.widgets.number import NumberControl

_FILL_KEY = "P"
KEYS = {tool.key: tool.title for tool in TOOLS.values()} | {
    _FILL_KEY: "Paint the selection",
    "Enter": "In a lane: show, lower, lift the pen",
    "Arrows": "Move the pen; finely with Shift",
}
_SETTING_WIDTH = 110
_HEIGHT = 42


class PaintBar(QWidget):
    def __init__(self, toolbox: Toolbox, monitor: Monitor) -> None:
        super().__init__()
        self._toolbox, self._monitor = toolbox, monitor
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        set_role(self, "card")
        self.setFixedHeight(_HEIGHT)
        self.buttons: dict[str, IconButton] = {}
        for name, tool in TOOLS.items():
            take = partial(toolbox.take, name)
            self.buttons[name] = IconButton(tool.icon, tool.title, take, f"{tool.title} ({tool.key}). {tool.usage}")
            self.buttons[name].setCheckable(True)
            # A button's own shortcut clicks it only after an animation, too late for a quick hand.
            QShortcut(QKeySequence(tool.key), self, take)
        self.settings: dict[str, NumberControl] = {}
        for name, number in toolbox.settings.declared().items():
            assert isinstance(number, Number)
            self.settings[name] = NumberControl(number, getattr(toolbox.settings, name), partial(self._adjust, name))
            self.settings[name].setFixedWidth(_SETTING_WIDTH)
        self.into = Picker("Move to", {}, self._aim, "The stem that gets what you paint next.")
        self.into.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self.into.setFixedWidth(_SETTING_WIDTH + 20)
        self.right_end = row()
        """For the controls that stand at the right end of the bar."""
        tools = row(*self.buttons.values(), spacing=1)
        self.setLayout(row(tools, self.into, *self.settings.values(), STRETCH, self.right_end, margin=3, spacing=10))
        QShortcut(QKeySequence(_FILL_KEY), self, toolbox.fill_selection)
        self._escape = QShortcut(QKeySequence("Esc"), self, partial(toolbox.take, SELECT))
        toolbox.changed.connect(self._refresh)
        monitor.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        toolbox = self._toolbox
        for name, button in self.buttons.items():
            button.setChecked(name == toolbox.tool)
        for name, control in self.settings.items():
            control.setVisible(name in TOOLS[toolbox.tool].settings)
            control.show_value(getattr(toolbox.settings, name))
        names = {str(number): f"To {name}" for number, name in enumerate(toolbox.stems.values(), start=1)}
        self.into.offer({"0": "To the other stem", **names})
        self.into.choose(str(toolbox.into))
        self.into.setVisible(toolbox.moves)
        # While there is a selection, Escape belongs to the menu, and clears that first.
        self._escape.setEnabled(not self._monitor.selection and toolbox.tool != SELECT)

    def _adjust(self, name: str, value: float, gesture: object) -> None:
        self._toolbox.adjust(name, value)

    def _aim(self, into: str) -> None:
        self._toolbox.into = int(into)
