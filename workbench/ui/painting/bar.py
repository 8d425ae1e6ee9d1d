"""The bar above the lanes: the tools, what the next stroke does, and the selection's times."""

from collections.abc import Hashable
from functools import partial
from itertools import accumulate

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QResizeEvent, QShortcut
from PySide6.QtWidgets import QFrame, QLayout, QSizePolicy, QWidget

from workbench.app.monitor import Monitor
from workbench.app.toolbox import PAINT_STEP, SELECT, Toolbox, ToolSettings
from workbench.app.viewport import Viewport
from workbench.core.parameters import Choice, Number, Parameter
from workbench.project.hand_edits import TURN_DOWN
from workbench.ui.painting.tools import TOOLS
from workbench.ui.timeline.selection_times import SelectionTimes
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
_MARGIN = 3
_SPACING = 5
_POPUP_WIDTH = 190
_STROKE_SETTINGS = ("part", "strength_percent")


class PaintBar(QWidget):
    def __init__(self, toolbox: Toolbox, monitor: Monitor, viewport: Viewport) -> None:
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
        self._overflow = column(*own, margin=10, spacing=8)
        self._popup.setLayout(self._overflow)
        self._popup.setMinimumWidth(_POPUP_WIDTH)
        self.times = SelectionTimes(monitor, viewport)
        part, strength = (self.settings[name] for name in _STROKE_SETTINGS)
        self._widths: dict[QWidget, tuple[int, int]] = {self.into: (120, 164), part: (76, 96), strength: (116, 140)}
        """The least and the most, in the order of the bar."""
        self._by_need: list[QWidget] = [self.times, self.into, strength, part]
        self._on_bar: list[QWidget] | None = None
        for control in self._widths:
            control.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._middle, self._right_end = row(spacing=_SPACING), row()
        line = row(row(*self.buttons.values(), spacing=0), margin=_MARGIN, spacing=_SPACING)
        line.addLayout(self._middle, 1000)
        line.addLayout(row(self.options, self.outlines, STRETCH, self._right_end, spacing=0), 1)
        line.setSizeConstraint(QLayout.SizeConstraint.SetNoConstraint)
        self.setLayout(line)
        self._fit([], has_options=False)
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
            return NumberControl(
                setting, getattr(self._toolbox.settings, name), adjust, is_low=name in _STROKE_SETTINGS
            )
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
        self.times.setVisible(toolbox.tool == SELECT)
        has_left_out = self._fit([control for control in self._by_need if not control.isHidden()], bool(tool.settings))
        self.options.setVisible(bool(tool.settings) or has_left_out)
        labels = " and ".join(ToolSettings.declared()[name].label.lower() for name in tool.settings)
        self.options.setToolTip(tip("More settings" if has_left_out else f"Set this tool's {labels}."))
        self.outlines.show_icon("mdi6.eye-outline" if toolbox.strokes.shows_outlines else "mdi6.eye-off-outline")
        self.outlines.setVisible(toolbox.strokes.exist)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._show_settings()

    def _fit(self, wanted: list[QWidget], has_options: bool) -> bool:
        """Put the controls for which the bar has no room behind its settings button, and tell if there are any."""
        icon_width = self.options.width()
        icons = len(self.buttons) + self._toolbox.strokes.exist + has_options
        room = self.width() - icons * icon_width - 2 * _MARGIN - _SPACING
        least = {control: low for control, (low, _) in self._widths.items()} | {
            self.times: self.times.sizeHint().width()
        }
        needs = list(accumulate(least[control] + _SPACING for control in wanted))
        if needs and needs[-1] > room and not has_options:
            room -= icon_width
        left_out = [control for control, need in zip(wanted, needs, strict=True) if need > room]
        on_bar = [control for control in least if control not in left_out]
        if on_bar != self._on_bar:
            self._on_bar = on_bar
            for control in least:
                self._place(control, control in on_bar)
        return bool(left_out)

    def _place(self, control: QWidget, on_bar: bool) -> None:
        is_hidden = control.isHidden() and control.parent() is not None
        for layout in (self._overflow, self._middle, self._right_end):
            layout.removeWidget(control)
        if control in self._widths:
            least, most = self._widths[control]
            control.setMinimumWidth(least)
            control.setMaximumWidth(most if on_bar else _POPUP_WIDTH)
        if not on_bar:
            self._overflow.addWidget(control)
        elif control is self.times:
            self._right_end.addWidget(control)
        else:
            self._middle.addWidget(control, control.maximumWidth(), Qt.AlignmentFlag.AlignVCenter)
        control.setHidden(is_hidden)

    def _adjust(self, name: str, value: object, gesture: Hashable = None) -> None:
        self._toolbox.adjust(name, value, gesture)

    def _toggle_outlines(self) -> None:
        self._toolbox.strokes.show_outlines(not self._toolbox.strokes.shows_outlines)

    def _put_down(self) -> None:
        self._toolbox.strokes.pick(None)
        self._toolbox.take(SELECT)
