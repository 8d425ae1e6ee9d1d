"""Where and how the user was listening. It is saved in a project's view, so that work resumes where it stopped."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from workbench.app.monitor import Monitor, Selection
from workbench.app.session import Session
from workbench.engine.jobs import Job
from workbench.engine.threads import Priority
from workbench.project import last_selections
from workbench.project.steps import MIXTURE

LONGEST = 2.0**40
DAMAGE = (KeyError, TypeError, ValueError, OverflowError)
"""A damaged view raises one of these. That is no reason to refuse its project."""


def interval(pair: Any) -> tuple[float, float]:
    low, high = map(float, pair)
    if not 0 <= low < high <= LONGEST:
        raise ValueError
    return low, high


class Resuming:
    def __init__(self, session: Session, monitor: Monitor) -> None:
        self._session = session
        self._monitor = monitor
        self._remembering = session.jobs.queue(Priority.INTERACTIVE)
        self._stored_place: Any = None
        """This comes from the project's view. It is used as soon as there is audio to play."""
        self._has_resumed = False
        self._awaited: Selection | None = None
        """A stored selection whose lane is still being fitted, or whose audio is still being decoded."""
        session.opened.connect(self._expect)
        session.rendered.connect(self._follow_rendition)
        monitor.selected.connect(self._stop_waiting)
        monitor.changed.connect(self._note_marks)

    def stored(self) -> dict[str, Any]:
        return {"listening": self._stored_place or self._place()}

    def _place(self) -> dict[str, Any]:
        monitor = self._monitor
        selection = self._selection()
        selected = selection and {
            "samples": [selection.start, selection.stop],
            "band_hz": selection.band and list(selection.band),
            "lane": selection.address,
        }
        return {
            "position": monitor.player.position,
            "looping": monitor.looping,
            "binaural": monitor.binaural,
            "selection": selected,
        }

    def _selection(self) -> Selection | None:
        return self._awaited or self._monitor.selection

    def _stop_waiting(self) -> None:
        self._awaited = None

    def _marks(self) -> object:
        """The marks leave out the selection's lane, which changes whenever another branch plays."""
        selection = self._selection()
        return selection and replace(selection, address=MIXTURE), self._monitor.looping

    def _song(self) -> Path:
        return self._session.project.sources[0].path

    def _expect(self, view: Mapping[str, Any]) -> None:
        self._stored_place = view.get("listening")
        self._has_resumed = False
        self._awaited = None

    def _follow_rendition(self) -> None:
        rendition = self._session.rendition
        assert rendition
        if not self._has_resumed:
            self._resume()
        if awaited := self._awaited:
            if rendition.project.steps == self._session.project.steps and awaited.stop <= rendition.mixture.length:
                self._stop_waiting()
            self._monitor.select(awaited, by_user=False)

    def _resume(self) -> None:
        """Take up the stored place with the first sound, so that playing during the first fits plays the loop."""
        session, monitor = self._session, self._monitor
        place = self._stored_place
        self._stored_place = None
        if place:
            with suppress(*DAMAGE):
                monitor.player.seek(int(place["position"]))
                monitor.set_looping(bool(place["looping"]))
                monitor.hear_binaural(bool(place["binaural"]))
                self._awaited = _read_selection(place)
        elif session.path is None:
            song = self._song()
            self._remembering.add(Job(lambda _: last_selections.recall(song), self._recall))
        session.restore_marks(self._marks())
        self._has_resumed = True

    def _recall(self, place: Any) -> None:
        if place and self._monitor.selection is None:
            with suppress(*DAMAGE):
                if selection := _read_selection(place):
                    self._monitor.select(selection)
                    self._monitor.set_looping(bool(place["looping"]))

    def _note_marks(self) -> None:
        session = self._session
        # Between two projects there is no rendition, and the selection is cleared although the user did nothing.
        if not (session.rendition and self._has_resumed) or self._marks() == session.work.marks:
            return
        session.mark(self._marks())
        if session.path is None:
            remember = partial(last_selections.remember, self._song(), self._place())
            self._remembering.add(Job(lambda _: remember(), essential=True))


def _read_selection(place: Any) -> Selection | None:
    selected = place["selection"]
    if selected is None:
        return None
    start, stop = map(int, interval(selected["samples"]))
    band = interval(selected["band_hz"]) if selected["band_hz"] else None
    return Selection(start, stop, band, str(selected["lane"]))
