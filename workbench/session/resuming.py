"""Where and how the user was listening. It is saved in a project's view, so that work resumes where it stopped."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from workbench.session.listening import Listening, Selection
from workbench.session.session import Session

LONGEST = 2.0**40
DAMAGE = (KeyError, TypeError, ValueError, OverflowError)
"""What a damaged view raises. It is not worth refusing its project for."""


def interval(pair: Any) -> tuple[float, float]:
    low, high = map(float, pair)
    if not 0 <= low < high <= LONGEST:
        raise ValueError
    return low, high


class Resuming:
    def __init__(self, session: Session, listening: Listening) -> None:
        self._session, self._listening = session, listening
        self._pending: Any = None
        session.opened.connect(self._expect)
        session.rendered.connect(self._resume)

    def stored(self) -> dict[str, Any]:
        listening, selection = self._listening, self._listening.selection
        selected = selection and {
            "samples": [selection.start, selection.stop],
            "band_hz": selection.band and list(selection.band),
            "lane": selection.address,
        }
        place = {"position": listening.player.position, "looping": listening.looping, "binaural": listening.binaural}
        return {"listening": self._pending or place | {"selection": selected}}

    def _expect(self, view: Mapping[str, Any]) -> None:
        self._pending = view.get("listening")

    def _resume(self) -> None:
        """Not before the steps are fitted, since the selection may lie in one of their lanes."""
        listening, rendition, stored = self._listening, self._session.rendition, self._pending
        assert rendition
        if not stored or rendition.project.steps != self._session.project.steps:
            return
        self._pending = None
        if listening.playing or listening.selection:  # The user has not waited.
            return
        with suppress(*DAMAGE):
            listening.player.seek(int(stored["position"]))
            listening.set_looping(bool(stored["looping"]))
            listening.hear_binaural(bool(stored["binaural"]))
            selected = stored["selection"]
            start, stop = map(int, interval(selected["samples"]))
            band = interval(selected["band_hz"]) if selected["band_hz"] else None
            listening.select(Selection(start, stop, band, str(selected["lane"])))
