"""The root of the live state. It composes the controllers, and does what is due at each tick."""

import math
import time
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any

from workbench.app.activity import Activity
from workbench.app.beats import Beats
from workbench.app.cast import Cast
from workbench.app.cleaning import Cleaning
from workbench.app.comparing import Comparing
from workbench.app.documents import Documents
from workbench.app.ear_responses import EarResponses
from workbench.app.events import Event
from workbench.app.exporting import Exporting
from workbench.app.following import Following
from workbench.app.inference import Inference
from workbench.app.inspecting import Inspecting
from workbench.app.markers import Markers
from workbench.app.monitor import Monitor
from workbench.app.pane import Pane
from workbench.app.plugins import Plugins
from workbench.app.practising import Practising
from workbench.app.regions import Regions
from workbench.app.resuming import Resuming
from workbench.app.scoring import Scoring
from workbench.app.session import Session
from workbench.app.song_queue import SongQueue
from workbench.app.stem_colours import StemColours
from workbench.app.toolbox import Toolbox
from workbench.app.tuning import Tuning
from workbench.app.viewport import Viewport
from workbench.app.waveforms import Waveforms
from workbench.engine.cache import Cache, Share
from workbench.engine.jobs import Dispatch
from workbench.engine.rendition import Rendition
from workbench.engine.threads import THREADS, Priority
from workbench.project.steps import MIXTURE
from workbench.spectrograms.figure import Figure, Tint

if TYPE_CHECKING:
    from workbench.app.blind_testing import BlindTesting

_RECOVERY_DELAY_S = 1.0
_WATCH_EVERY_S = 3.0
_WATCH_PLUGINS_EVERY_S = 1.0
_TUNING_S = 0.25


class Workspace:
    def __init__(self, dispatch: Dispatch, clock: Callable[[], float] = time.monotonic) -> None:
        """Listeners are called in the order of their connection, so the sound gets each change before the picture."""
        self.session = session = Session(dispatch)
        self.documents = Documents(session)
        self.plugins = Plugins(session)
        self.monitor = monitor = Monitor(session)
        self._resuming = Resuming(session, monitor)
        self.exporting = Exporting(session, monitor)
        self.selection_export_wanted: Event[[]] = Event()
        self.song_queue = SongQueue(session, monitor)
        self.documents.many_songs.connect(self.song_queue.add)
        self.inference = Inference(session)
        self.scoring = Scoring(session, monitor)
        self.regions = Regions(session, monitor)
        self.tuning = Tuning(session, monitor, self.regions)
        self.comparing = Comparing(session, monitor)

        self.colours = StemColours(session, monitor.staging)
        self.waveforms = Waveforms(session, self.inference)
        self.viewport = Viewport(session, monitor)
        self.markers = Markers(session, monitor, self.viewport)
        self.practising = Practising(session)
        self.beats = Beats(session, monitor, self.viewport)
        self.tiles, cache = session.jobs.queue(Priority.VIEW, THREADS), Cache(Share.TILES)
        self.panes = [
            Pane(side, session, self.viewport, self.waveforms, self.colours, self.inference, self.tiles, cache)
            for side in range(2)
        ]
        self.inspecting = Inspecting(session, monitor, self.viewport)
        self.toolbox = Toolbox(session, monitor, self.colours)
        self.cleaning = Cleaning(session, monitor)
        self.following = Following(session, monitor, self.toolbox)
        self.cast = Cast(session, monitor)
        self.ear_responses = EarResponses(session, self.cast)

        self._clock = clock
        self._recovery_due, self._watch_due, self._tuning_ends = math.inf, clock() + _WATCH_EVERY_S, math.inf
        self._plugins_due = clock()
        session.edited.connect(self._follow_edit)

    @cached_property
    def blind_testing(self) -> "BlindTesting":
        """It is loaded when first used, since launch time matters."""
        from workbench.app.blind_testing import BlindTesting

        return BlindTesting(self.session, self.monitor, self.comparing)

    def tick(self) -> None:
        """The owner calls this about forty times a second."""
        now = self._clock()
        self.waveforms.announce_progress()
        self.inference.playhead = self.monitor.player.position
        self.monitor.tick()
        if now >= self._tuning_ends:
            self._tuning_ends = math.inf
            self.tiles.limit(THREADS)
        if now >= self._recovery_due:
            self._recovery_due = math.inf
            self.documents.keep_for_recovery(self.stored_view())
        if now >= self._watch_due:
            self._watch_due = now + _WATCH_EVERY_S
            self.documents.watch_files()
        if now >= self._plugins_due:
            self._plugins_due = now + _WATCH_PLUGINS_EVERY_S
            self.plugins.watch()

    def stored_view(self) -> dict[str, Any]:
        """Return what a project's file keeps besides the project."""
        return self.viewport.stored() | self._resuming.stored() | self.colours.stored() | self.beats.stored()

    def activity(self) -> Activity:
        """Return the running work that matters most to the user."""
        exports, installing = self.exporting.jobs, self.inference.installing
        for text, jobs, cancel in (
            ("Exporting", exports, exports.cancel),
            ("Opening", self.documents.opening, None),
            ("Opening", self.documents.inputs.reading, None),
            ("Analysing the song", self.session.fitting, self.session.abandon_fit),
            ("Saving", self.documents.saving, None),
            ("Checking the audio files", self.documents.checking, None),
            ("Getting the model ready", installing, installing.cancel),
            ("Separating", self.inference.computing, None),
        ):
            if jobs.busy:
                return Activity(text, jobs.fraction, cancel)
        if self.song_queue.jobs.busy:
            return Activity("Separating many songs", self.song_queue.fraction, self.song_queue.cancel)
        return Activity("Drawing the lanes" if self.tiles.busy else "")

    def figure_in_view(self, rendition: Rendition) -> tuple[str, Figure]:
        """Return a file name and a figure of the lane that holds the selection, or else of the mixture."""
        viewport, song = self.viewport, self.session.name
        address = self.monitor.selection.address if self.monitor.selection else MIXTURE
        title = song if address == MIXTURE else f"{song}: {rendition.name(address)}"
        span = round(viewport.start), round(viewport.stop)
        tinted = rendition.lanes if address == MIXTURE and viewport.by_stem else ()
        tints = [Tint(rendition.name(lane), rendition.signals[lane], self.colours.of(lane)) for lane in tinted]
        signal, peak = rendition.signals[address], self.waveforms.peak
        figure = Figure(signal, viewport.view, title, *span, viewport.band, peak, tints)
        return f"{song} {rendition.name(address)}", figure

    def close(self) -> None:
        self.session.library.close()  # This comes first, since the render thread may be waiting for a decoder.
        self.monitor.player.close()
        self.session.close()
        self.documents.close()

    def _follow_edit(self) -> None:
        self._recovery_due = min(self._recovery_due, self._clock() + _RECOVERY_DELAY_S)
        # While a slider is dragged during playback, the sound is rendered again and again, and needs a core.
        if self.monitor.playing:
            self.tiles.limit(THREADS - 1)
            self._tuning_ends = self._clock() + _TUNING_S
