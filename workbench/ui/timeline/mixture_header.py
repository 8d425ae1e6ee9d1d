"""The controls beside the mixture: the spectrogram's main settings, as far as there is room for them."""

from collections.abc import Hashable

from PySide6.QtWidgets import QMenu, QWidget

from workbench.app.session import Session
from workbench.app.viewport import Viewport
from workbench.core.parameters import Number
from workbench.project.steps import MIXTURE
from workbench.spectrograms.settings import DEFAULT_VIEW, SCALES, View
from workbench.ui.timeline.header import Header
from workbench.ui.widgets.basics import STRETCH, Check, Picker, column, label, row, set_role
from workbench.ui.widgets.number import NumberEdit, Slider

_CAPTIONS = {"window_length": "Window", "hop": "Hop", "mel_bands": "Bands", "bins_per_octave": "Bins"}
_CAPTION_WIDTH = 44
_FIELD_WIDTH = 44


class _Setting(QWidget):
    """A caption, a slider and a typed value, on one line."""

    def __init__(self, viewport: Viewport, name: str) -> None:
        super().__init__()
        number = View.declared()[name]
        assert isinstance(number, Number)
        self.number, self._viewport, self._name = number, viewport, name
        self.slider, self.field = Slider(number, getattr(DEFAULT_VIEW, name), self._set), NumberEdit(number, self._set)
        caption = label(_CAPTIONS[name], "end")
        caption.setToolTip(self.slider.toolTip())
        caption.setFixedWidth(_CAPTION_WIDTH)
        self.field.setFixedWidth(_FIELD_WIDTH)
        self.setLayout(row(caption, self.slider, self.field, spacing=0))

    def refresh(self) -> None:
        value = getattr(self._viewport.view, self._name)
        self.slider.show_value(value)
        self.field.show_value(str(value))

    def _set(self, value: float, gesture: Hashable) -> None:
        self._viewport.change_view(self._viewport.side, {self._name: value})


class MixtureHeader(Header):
    def __init__(self, session: Session, viewport: Viewport) -> None:
        super().__init__(session, viewport, MIXTURE)
        help = "Give each place of the mixture the colour of the stem that is loudest there."
        self.by_stem = Check("Colour by stem", lambda wanted: viewport.restyle(by_stem=wanted), help)
        self.scale = Picker("Frequency scale", SCALES, self._set_scale, "The frequency scale of all spectrograms.")
        set_role(self.scale, "slim")
        self.settings = {name: _Setting(viewport, name) for name in _CAPTIONS}
        controls = (self.scale, *self.settings.values(), self.by_stem, self.look)
        self.body.setLayout(column(*controls, spacing=self.SPACING))
        self.set_title(row(self.fold, label("mixture", "heading"), STRETCH, self.restore, self.more, spacing=0))

    def optional_controls(self) -> dict[QWidget, bool]:
        view, rendition = self.viewport.view, self.session.rendition
        settings: dict[QWidget, bool] = {entry: entry.number.applies_to(view) for entry in self.settings.values()}
        return {self.scale: True, **settings, self.by_stem: bool(rendition and rendition.lanes), self.look: True}

    def add_own_entries(self, menu: QMenu) -> None:
        action = menu.addAction(self.by_stem.text(), lambda: self.viewport.restyle(by_stem=not self.viewport.by_stem))
        action.setCheckable(True)
        action.setChecked(self.viewport.by_stem)

    def refresh(self) -> None:
        super().refresh()
        self.by_stem.setChecked(self.viewport.by_stem)
        self.scale.choose(self.viewport.view.scale)
        for setting in self.settings.values():
            setting.refresh()

    def _set_scale(self, scale: str) -> None:
        self.viewport.change_view(self.viewport.side, {"scale": scale})
