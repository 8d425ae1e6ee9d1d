"""The colours of the stems, which lanes, plots and the stage share. A project's file keeps them."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from workbench.app.session import Session
from workbench.app.staging import Staging
from workbench.project.steps import stem_address

# After Okabe and Ito's palette for colour-blind viewers, brightened to glow on black.
_BLUE, _ORANGE, _PINK, _GREEN = "#56b4e9", "#f0a330", "#dd85c2", "#2fc49a"
_PALETTE = (_BLUE, _ORANGE, _PINK, _GREEN, "#f0e442", "#f0703c", "#8f8ff5", "#b8c4c9")
_USUAL = {"vocals": _PINK, "drums": _BLUE, "bass": _ORANGE, "other": _GREEN}


class StemColours:
    """A stem keeps its colour for as long as it has a lane, and gets it back if no other lane has taken it."""

    def __init__(self, session: Session, staging: Staging) -> None:
        self._session, self._staging = session, staging
        self._restore({})
        session.opened.connect(self._restore)
        session.rendered.connect(self._follow_rendition)

    def of(self, address: str, otherwise: str = _PALETTE[-1]) -> str:
        """By default, signals that have never had a lane are grey."""
        return self._colours.get(self._identity(address), otherwise)

    def of_step(self, step_id: str) -> Callable[[str, str], str]:
        """Return a function like `of`, for a plot that names the stems of this step."""
        return lambda stem, otherwise: self.of(stem_address(step_id, stem), otherwise)

    def stored(self) -> dict[str, Any]:
        return {"colours": dict(self._colours)}

    def _restore(self, view: Mapping[str, Any]) -> None:
        """The view comes from a project's file, where anyone may have edited it."""
        stored = view.get("colours")
        entries = stored.items() if isinstance(stored, dict) else ()
        self._colours: dict[str, str] = {stem: colour for stem, colour in entries if colour in _PALETTE}
        self._shown: Sequence[str] = ()
        self._identity: Callable[[str], str] = lambda address: address

    def _follow_rendition(self) -> None:
        if not (rendition := self._session.rendition):
            return
        self._identity = rendition.graph.identity
        names = {self._identity(a): rendition.name(a).casefold() for a in (*rendition.lanes, *self._staging.added)}
        stems = list(names)
        # An instrument that is still part of another lane may get its own later, so its colour is given away last.
        # "Other" appears only once that lane has gone.
        reserved = {_USUAL.get(name.casefold()) for name in rendition.names.values()} - {_GREEN}
        palette = sorted(_PALETTE, key=reserved.__contains__)
        taken = {stem: self._colours[stem] for stem in stems if stem in self._shown}
        free = {name for name, colour in _USUAL.items() if colour not in map(self._colours.get, stems)}
        for stem in sorted(stems, key=lambda stem: (stem not in self._colours, names[stem] not in free)):
            if stem not in taken:
                # The least used colour wins, and of those the one that the stem had before, or else its usual one.
                choices = filter(None, (self._colours.get(stem), _USUAL.get(names[stem]), *palette))
                taken[stem] = min(choices, key=list(taken.values()).count)
        self._colours |= taken
        self._shown = stems
