"""The bar along the bottom: the readout, work in progress, the file's format and the sound device."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QMenu, QSizePolicy, QStatusBar

from workbench.app.session import Notice
from workbench.engine.jobs import JobQueue
from workbench.playback.link import OutputChoice
from workbench.ui import warm_up
from workbench.ui.shell.banners import Banners
from workbench.ui.widgets.bar import Bar
from workbench.ui.widgets.basics import Button, label, literal
from workbench.ui.workspace import Workspace

# Work that is over sooner than this is not worth a flicker.
_PATIENCE_S = 0.15
_RATES = {0: "The project's rate", 44_100: "44.1 kHz", 48_000: "48 kHz", 96_000: "96 kHz"}


class Status(QStatusBar):
    def __init__(self, workspace: Workspace, banners: Banners) -> None:
        super().__init__(sizeGripEnabled=False)
        self._workspace, self._banners, self._player = workspace, banners, workspace.monitor.player
        self._player.choice = OutputChoice(str(workspace.settings.value("output_device", "")))
        self.readout, self.activity, self._format = label("", "muted"), label("", "muted"), label("", "muted")
        self.readout.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.readout.setIndent(8)
        self._progress = Bar()
        self._progress.setFixedWidth(110)
        self._cancel = Button("Cancel", lambda: self._cancellable and self._cancellable(), role="flat")
        self.output = Button("", None, "Choose the sound device.", "flat", "Output device")
        self._devices = QMenu(self.output)
        self._devices.aboutToShow.connect(self._list_devices)
        self.output.setMenu(self._devices)
        self.addWidget(self.readout, 1)
        for widget in (self.activity, self._progress, self._cancel, self._format, self.output):
            self.addPermanentWidget(widget)
        self._cancellable: Callable[[], object] | None = None
        self._idle_at, self._device_notice = 0.0, ""
        workspace.pointed.connect(self.readout.setText)
        workspace.session.rendered.connect(self._describe_project)
        workspace.ticked.connect(self._tick)
        self._tick()

    def _describe_project(self) -> None:
        rendition = self._workspace.session.rendition
        assert rendition
        channels = rendition.mixture.channels
        layout = {1: "mono", 2: "stereo"}.get(channels, f"{channels} channels")
        self._format.setText(
            f"   {rendition.mixture.rate / 1000:g} kHz {layout}   " + "✓ stems add up   " * rendition.adds_up
        )

    def _tick(self) -> None:
        self._show_activity()
        problem, name = self._player.device_problem, self._player.choice.device or "default"
        self.output.show_text("No sound ▾" if problem else f"Output: {name[:28]} ▾")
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
        workspace = self._workspace
        documents = workspace.documents
        work: list[tuple[JobQueue, str]] = [
            (workspace.exporting.jobs, "Exporting"),
            (documents.opening, "Opening"),
            (workspace.session.fitting, "Fitting"),
            (documents.saving, "Saving"),
            (documents.checking, "Reading"),
            (workspace.inference.installing, "Getting weights"),
            (workspace.inference.computing, "Separating"),
            (workspace.tiles, "Drawing"),
        ]
        queue, text = next(((queue, text) for queue, text in work if queue.busy), (None, ""))
        if warm_up.is_preparing() and queue is not workspace.exporting.jobs:
            queue, text = None, "Preparing"
        if not text:
            self._idle_at = time.monotonic()
        lasting = time.monotonic() - self._idle_at > _PATIENCE_S
        fraction = queue.fraction if lasting and queue and queue is not workspace.tiles else None
        stops = {
            workspace.exporting.jobs: workspace.exporting.jobs.cancel,
            workspace.session.fitting: workspace.session.abandon_fit,
            workspace.inference.installing: workspace.inference.installing.cancel,
        }
        self._cancellable = stops.get(queue) if queue and fraction is not None else None
        self.activity.setText(f"{text}…" if lasting else "")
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
        self._workspace.settings.setValue("output_device", choice.device)
        self._player.connect(choice)
