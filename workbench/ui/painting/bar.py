"""The bar above the lanes: the tools, and what the next stroke does."""

from collections.abc import Hashable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QFrame, QSizePolicy, QWidget

from workbench.app.monitor import Monitor
from workbench.app.toolbox import PAINT_STEP, SELECT, Toolbox, ToolSettings
from workbench.core.parameters import Choice, Number, Parameter
from workbench.project.hand_edits import TURN_DOWN
from workbench.ui.painting.tools import TOOLS
from workbench.ui.widgets.basics import STRETCH, Check, Picker, column, row, set_role, tip
from workbench.ui.widgets.icons import IconButton
from workbench.ui.widgets.number import NumberControl
from workbench.ui.widgets.timing import keep_fresh

KEYS = {tool.key: tool.title for tool in TOOLS.values()} | {
    "P": "Move the selection's sound",
    "D": "Turn it down",
    "X": "Hide or show the strokes",
    "[ ]": "In a lane: select a stroke",
    "Delete": "Delete that stroke",
    "Enter": "In a lane: show, lower, lift the pen",
    "Arrows": "Move the pen; finely with Shift",
}
_HEIGHT = 42
_POPUP_WIDTH = 190
_STROKE_SETTINGS = ("part", "strength_percent")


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
        help = "Where the next stroke sends the sound of the lane that you paint on. P sends the selection there."
        self.into = Picker("Move to", {}, toolbox.aim, help)
        self.settings = {name: self._control(name, setting) for name, setting in ToolSettings.declared().items()}
        help = "Hide or show the strokes' outlines (X). Their effect stays."
        self.outlines = IconButton("mdi6.eye-outline", "Hide or show the strokes", self._toggle_outlines, help)
        self.options = IconButton("mdi6.tune-variant", "The tool's settings", self._show_options)
        self._popup = QFrame(self, Qt.WindowType.Popup)
        set_role(self._popup, "card")
        own = [control for name, control in self.settings.items() if name not in _STROKE_SETTINGS]
        self._popup.setLayout(column(*own, margin=10, spacing=8))
        self._popup.setMinimumWidth(_POPUP_WIDTH)
        self.right_end = row()
        """For the controls that concern the selection. They make way while a tool is in hand."""
        self._selecting = QWidget()
        self._selecting.setLayout(self.right_end)
        line = row(row(*self.buttons.values(), spacing=0), margin=3, spacing=6)
        widths = {self.into: 164, self.settings["part"]: 96, self.settings["strength_percent"]: 116}
        for control, width in widths.items():
            # In a narrow window these give way, so that the bar never widens it.
            control.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            control.setMaximumWidth(width)
            line.addWidget(control, width, Qt.AlignmentFlag.AlignVCenter)
        line.addLayout(row(self.options, self.outlines, STRETCH, spacing=0), 1)
        line.addWidget(self._selecting)
        self.setLayout(line)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        QShortcut(QKeySequence("P"), self, lambda: toolbox.move_selection())
        QShortcut(QKeySequence("D"), self, lambda: toolbox.move_selection(destination=TURN_DOWN))
        QShortcut(QKeySequence("X"), self, self._toggle_outlines)
        self._escape = QShortcut(QKeySequence("Esc"), self, self._put_down)
        toolbox.changed.connect(self._show_tool)
        monitor.changed.connect(self._show_tool)
        keep_fresh(self, self._show_settings, toolbox.changed)
        self._show_tool()

    def _control(self, name: str, setting: Parameter) -> NumberControl | Picker | Check:
        adjust = partial(self._adjust, name)
        if isinstance(setting, Number):
            return NumberControl(setting, getattr(self._toolbox.settings, name), adjust)
        if isinstance(setting, Choice):
            return Picker(setting.label, setting.options, adjust, setting.help)
        return Check(setting.label, adjust, setting.help)

    def _show_options(self) -> None:
        self._popup.adjustSize()
        self._popup.move(self.options.mapToGlobal(self.options.rect().bottomLeft()))
        self._popup.show()
        self._popup.focusNextChild()

    def _show_tool(self) -> None:
        toolbox = self._toolbox
        for name, button in self.buttons.items():
            button.setChecked(name == toolbox.tool)
        # While there is a selection, Escape belongs to the menu, and clears that first.
        is_holding = toolbox.tool != SELECT or toolbox.strokes.picked is not None
        self._escape.setEnabled(is_holding and not self._monitor.selection)

    def _show_settings(self) -> None:
        toolbox, tool = self._toolbox, TOOLS[self._toolbox.tool]
        shown = tool.settings + (_STROKE_SETTINGS if tool.moves_sound and toolbox.destination != PAINT_STEP else ())
        settings = toolbox.shown_settings
        for name, control in self.settings.items():
            control.setVisible(name in shown)
            value = getattr(settings, name)
            if isinstance(control, NumberControl):
                control.show_value(value)
            elif isinstance(control, Picker):
                control.choose(value)
            else:
                control.setChecked(value)
        self.into.offer(toolbox.destinations)
        self.into.choose(toolbox.destination)
        self.into.setVisible(tool.moves_sound)
        self.options.setVisible(bool(tool.settings))
        labels = " and ".join(ToolSettings.declared()[name].label.lower() for name in tool.settings)
        self.options.setToolTip(tip(f"Set this tool's {labels}."))
        self._selecting.setVisible(toolbox.tool == SELECT)
        self.outlines.show_icon("mdi6.eye-outline" if toolbox.strokes.shows_outlines else "mdi6.eye-off-outline")
        self.outlines.setVisible(toolbox.strokes.exist)

    def _adjust(self, name: str, value: object, gesture: Hashable = None) -> None:
        self._toolbox.adjust(name, value, gesture)

    def _toggle_outlines(self) -> None:
        self._toolbox.strokes.show_outlines(not self._toolbox.strokes.shows_outlines)

    def _put_down(self) -> None:
        self._toolbox.strokes.pick(None)
        self._toolbox.take(SELECT)
