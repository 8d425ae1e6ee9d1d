"""The bar along the bottom: the readout, work in progress, the file's format and the sound device."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QMenu, QSizePolicy, QStatusBar

from workbench.app.activity import Activity
from workbench.app.monitor import Monitor
from workbench.app.session import Notice, Session
from workbench.playback.link import OutputChoice
from workbench.ui import warm_up
from workbench.ui.shell.banners import Banners
from workbench.ui.widgets.bar import Bar
from workbench.ui.widgets.basics import Button, label, literal, tip

# Work that is over sooner than this is not worth a flicker.
_PATIENCE_S = 0.15
_ADDS_UP_HELP = "Played together, the stems give back the song exactly: nothing is lost, and nothing counts twice."
_RATES = {0: "The song's sample rate", 44_100: "44.1 kHz", 48_000: "48 kHz", 96_000: "96 kHz"}


class Status(QStatusBar):
    def __init__(
        self,
        session: Session,
        monitor: Monitor,
        activity: Callable[[], Activity],
        settings: QSettings,
        banners: Banners,
    ) -> None:
        super().__init__(sizeGripEnabled=False)
        self._session, self._player, self._current_activity = session, monitor.player, activity
        self._settings, self._banners = settings, banners
        self._player.choice = OutputChoice(str(settings.value("output_device", "")))
        self.readout, self.activity, self._format = label("", "muted"), label("", "muted"), label("", "muted")
        self.readout.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.readout.setIndent(8)
        self._progress = Bar()
        self._progress.setFixedWidth(110)
        self._cancel = Button("Cancel", lambda: self._cancellable and self._cancellable(), role="flat")
        self.output = Button("", None, "Choose the sound device.", "flat-menu", "Output device")
        self._devices = QMenu(self.output)
        self._devices.aboutToShow.connect(self._list_devices)
        self.output.setMenu(self._devices)
        self.addWidget(self.readout, 1)
        for widget in (self.activity, self._progress, self._cancel, self._format, self.output):
            self.addPermanentWidget(widget)
        self._cancellable: Callable[[], object] | None = None
        self._idle_at, self._device_notice = 0.0, ""
        session.rendered.connect(self._describe_project)
        monitor.ticked.connect(self._tick)
        self._tick()

    def _describe_project(self) -> None:
        rendition = self._session.rendition
        if not rendition:
            return
        channels = rendition.mixture.channels
        layout = {1: "mono", 2: "stereo"}.get(channels, f"{channels} channels")
        adds_up = "✓ stems add up   " if rendition.adds_up else ""
        self._format.setToolTip(tip(_ADDS_UP_HELP if rendition.adds_up else ""))
        self._format.setText(f"   {rendition.mixture.rate / 1000:g} kHz {layout}   {adds_up}")

    def _tick(self) -> None:
        self._show_activity()
        problem, name = self._player.device_problem, self._player.choice.device or "default"
        self.output.show_text("No sound" if problem else f"Output: {name[:28]}")
        notice = problem and f"{problem} Everything else keeps working."
        if notice != self._device_notice:
            self._banners.dismiss(self._device_notice)
            self._device_notice = notice
            if notice:
                actions = [("Reconnect", self._player.connect)]
                if self._player.choice.device:
                    actions.append(("Use the default", partial(self._choose, OutputChoice())))
                self._banners.tell(Notice(notice, True, tuple(actions), lasting=True))

    def _show_activity(self) -> None:
        activity = self._current_activity()
        if not activity.text and warm_up.is_preparing():
            activity = Activity("Getting ready")
        if warm_up.is_compiling():
            activity = replace(activity, text=f"{activity.text} (slower on first use)")
        if not activity.text:
            self._idle_at = time.monotonic()
        lasting = time.monotonic() - self._idle_at > _PATIENCE_S
        fraction = activity.fraction if lasting else None
        self._cancellable = None if fraction is None else activity.cancel
        self.activity.setText(f"{activity.text}…" if lasting else "")
        self._progress.setVisible(fraction is not None)
        self._progress.show_share(fraction or 0)
        self._cancel.setVisible(self._cancellable is not None)

    def _list_devices(self) -> None:
        self._devices.clear()
        choice = self._player.choice
        devices = [
            (name or "The system's default", replace(choice, device=name)) for name in ("", *self._player.devices)
        ]
        for options in (devices, [(text, replace(choice, rate=rate)) for rate, text in _RATES.items()]):
            for text, option in options:
                action = self._devices.addAction(literal(text), partial(self._choose, option))
                action.setCheckable(True)
                action.setChecked(option == choice)
            self._devices.addSeparator()
        self._devices.addAction("Reconnect and look for devices", self._player.connect)

    def _choose(self, choice: OutputChoice) -> None:
        self._settings.setValue("output_device", choice.device)
        self._player.connect(choice)
