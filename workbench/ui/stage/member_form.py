"""The typed values and sliders of the selected sound, or of the listener."""

from collections.abc import Hashable
from functools import partial

from PySide6.QtWidgets import QGridLayout, QWidget

from workbench.app.cast import LISTENER, Cast
from workbench.app.monitor import Monitor
from workbench.core.parameters import Number, Parameters
from workbench.project.model import LOUDEST_GAIN_DB, QUIETEST_GAIN_DB
from workbench.project.stage import Listener, Place
from workbench.project.steps import MIXTURE
from workbench.ui.stage.sideways import SidewaysControl
from workbench.ui.widgets.basics import Button, Picker, column, row, toggle
from workbench.ui.widgets.number import NumberControl

_GAIN = Number(
    "Gain",
    "How loud this sound is on the stage.",
    QUIETEST_GAIN_DB,
    LOUDEST_GAIN_DB,
    unit="dB",
    ends=("quieter", "louder"),
)
_SIDEWAYS = {
    "azimuth_deg": ("Direction", "Where it stands, seen from the middle of the stage. Both ends are behind."),
    "orbit_deg_s": ("Orbit", "It circles the stage as the song plays, passing in front towards this side."),
    "facing_deg": ("Facing", "Where your nose points."),
    "left_m": ("Sideways", "How far you stand to the side of the middle."),
}


class MemberForm(QWidget):
    def __init__(self, cast: Cast, monitor: Monitor) -> None:
        super().__init__()
        self._cast = cast
        self.picker = Picker("Selected on the stage", {}, cast.select, "The sound, or the listener, to adjust.")
        self.mute = toggle(
            "Mute", lambda muted: cast.change_fader(muted=muted), "Silence this sound on the stage.", "small"
        )
        self.remove = Button("Remove", cast.remove_selected, "Take this file off the stage.", "small")
        self.gain = NumberControl(_GAIN, 0.0, self._set_gain)
        self.controls: dict[str, NumberControl] = {}
        """By parameter name."""
        self._sound, self._listener = self._grid(Place(), self.gain), self._grid(Listener())
        heading = row(self.picker, self.mute, self.remove)
        heading.setStretch(0, 1)
        self.setLayout(column(heading, self._sound, self._listener))
        cast.changed.connect(self._follow)
        monitor.ticked.connect(self._follow_orbit)
        self._follow()

    def _grid(self, defaults: Parameters, *others: QWidget) -> QWidget:
        """Lay the controls out two to a row, since the map needs the height."""
        for name, number in defaults.declared().items():
            assert isinstance(number, Number)
            edited = partial(self._move, name)
            if name in _SIDEWAYS:
                self.controls[name] = SidewaysControl(number, *_SIDEWAYS[name], edited)
            else:
                self.controls[name] = NumberControl(number, getattr(defaults, name), edited)
        holder, grid = QWidget(), QGridLayout()
        grid.setHorizontalSpacing(14)
        grid.setVerticalSpacing(4)
        grid.setContentsMargins(0, 0, 0, 0)
        for index, control in enumerate([*(self.controls[name] for name in defaults.declared()), *others]):
            grid.addWidget(control, *divmod(index, 2))
            grid.setColumnStretch(index % 2, 1)
        holder.setLayout(grid)
        return holder

    def _follow(self) -> None:
        cast, scene = self._cast, self._cast.staging.scene
        place, is_added = scene.places.get(cast.selected), cast.selected in cast.staging.added
        self.picker.offer({member: cast.name(member) for member in (*scene.places, LISTENER)})
        self.picker.choose(cast.selected)
        values = {**place.values(), "azimuth_deg": self._azimuth(place)} if place else scene.listener.values()
        for name, value in values.items():
            self.controls[name].show_value(value)
        fader = cast.fader
        self.gain.show_value(fader.gain_db)
        self.mute.setChecked(fader.muted)
        for control in (self.gain, self.mute):  # Stems have these in their lanes.
            control.setVisible(is_added or cast.selected == MIXTURE)
        self.remove.setVisible(is_added)
        self._sound.setVisible(place is not None)
        self._listener.setVisible(place is None)

    def _azimuth(self, place: Place) -> float:
        return round(self._cast.azimuth_now(place)) if place.orbit_deg_s else place.azimuth_deg

    def _follow_orbit(self) -> None:
        place, control = self._cast.staging.chosen_place(self._cast.selected), self.controls["azimuth_deg"]
        if place and place.orbit_deg_s and self.isVisible() and not control.field.hasFocus():
            control.show_value(self._azimuth(place))

    def _move(self, name: str, value: float, gesture: Hashable) -> None:
        # For a frame after the selected member has changed, the other kind's controls are still showing.
        if (name in self._cast.staging.stage.listener.declared()) == (self._cast.selected == LISTENER):
            self._cast.move(self._cast.selected, {name: value}, gesture)

    def _set_gain(self, gain_db: float, gesture: Hashable) -> None:
        self._cast.change_fader(gesture, gain_db=gain_db)
