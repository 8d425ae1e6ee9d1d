"""Chooses what feeds a step, and what guides it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QSizePolicy, QWidget

from workbench.app import chain
from workbench.app.session import Session
from workbench.core.errors import WorkbenchError
from workbench.engine.rendition import Rendition
from workbench.project.heirs import stems_of
from workbench.project.model import Project
from workbench.project.steps import CHANNEL_PICKS, MIXTURE, Input, Step
from workbench.ui.widgets.basics import Button, Picker, clear, column, label, row
from workbench.ui.widgets.icons import close_button


def input_options(project: Project, rendition: Rendition, step: Step) -> dict[str, str]:
    """The song's sources and the stems of earlier steps, by address."""
    options = {MIXTURE: MIXTURE}
    for number, earlier in enumerate(project.steps[: project.steps.index(step)], start=1):
        state = rendition.steps.get(earlier.id)
        for address in state.stems if state else stems_of(earlier):  # A new step has no state until it has rendered.
            options[address] = f"{number} · {rendition.name(address)}"
    for source in project.sources:
        if source.role != "stage":
            options.setdefault(source.id, f"{rendition.name(source.id)} ({source.role})")
    return options | {
        e.address: f"{rendition.name(e.address)} (missing)"
        for e in (*step.inputs, *step.guides)
        if e.address not in options
    }


class StepInputs(QWidget):
    """A row of pickers for each of a step's inputs."""

    role = "Input"
    help = "What this step works on."
    fewest = 1

    def __init__(self, session: Session, step_id: str) -> None:
        super().__init__()
        self._session, self._step_id = session, step_id
        self._options: Mapping[str, str] = {}
        self._next_entry: Input | None = None
        self.pickers: list[tuple[Picker, Picker]] = []
        self._rows = column(spacing=3)
        self.add = Button(f"+ {self.role}", self._add, self.help, "flat", f"Add {self.role.lower()}")
        self.setLayout(column(self._rows, self.add, spacing=0))

    def refresh(self, options: Mapping[str, str]) -> None:
        """`options` comes from `input_options`."""
        self._options = options
        fits, entries = self._test_of_fit(), self._entries
        if len(entries) != len(self.pickers):
            self._build(len(entries))
        for index, ((source, channel), entry) in enumerate(zip(self.pickers, entries, strict=True)):
            source.offer({a: name for a, name in options.items() if fits(self._with(index, "address", a))})
            source.choose(entry.address)
            channel.choose(entry.channel)
        has_room = len(entries) < self._most
        candidates = _further_entries(entries or self._step.inputs, list(options)) if has_room else []
        self._next_entry = next((candidate for candidate in candidates if fits((*entries, candidate))), None)
        self.add.setVisible(self._next_entry is not None)

    @property
    def _step(self) -> Step:
        return self._session.project.step(self._step_id)

    @property
    def _entries(self) -> tuple[Input, ...]:
        return self._step.inputs

    @property
    def _most(self) -> int:
        return self._step.separator.input_counts[-1]

    def _test_of_fit(self) -> Callable[[tuple[Input, ...]], bool]:
        """Only those signals are offered whose sound is not in the step's other inputs already."""
        return partial(chain.editor(self._session).can_rewire, self._step_id)

    def _apply(self, entries: tuple[Input, ...]) -> None:
        try:
            chain.rewire(self._session, self._step_id, entries)
        except WorkbenchError as problem:
            self._session.fail(problem)
            self.refresh(self._options)

    def _build(self, count: int) -> None:
        clear(self._rows)
        self.pickers = []
        for index in range(count):
            name = f"{self.role} {index + 1}"
            source = Picker(name, {}, partial(self._change, index, "address"), self.help)
            help = "Take all channels, or only the left, the right or their mean."
            channel = Picker(
                f"Channels of {name.lower()}", CHANNEL_PICKS, partial(self._change, index, "channel"), help
            )
            channel.setFixedWidth(106)
            channel.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
            line = row(label(self.role if count == 1 else name, "muted"), source, channel, spacing=4)
            line.setStretch(1, 1)
            if count > self.fewest:
                line.addWidget(close_button(f"Remove {name.lower()}", partial(self._remove, index)))
            self._rows.addLayout(line)
            self.pickers.append((source, channel))

    def _with(self, index: int, field: str, value: str) -> tuple[Input, ...]:
        return tuple(replace(entry, **{field: value}) if n == index else entry for n, entry in enumerate(self._entries))

    def _change(self, index: int, field: str, value: str) -> None:
        self._apply(self._with(index, field, value))

    def _add(self) -> None:
        if self._next_entry:
            self._apply((*self._entries, self._next_entry))

    def _remove(self, index: int) -> None:
        self._apply(self._entries[:index] + self._entries[index + 1 :])


class StepGuides(StepInputs):
    role = "Guide"
    help = "A signal that this step only reads. It keeps its lane."
    fewest = 0

    @property
    def _entries(self) -> tuple[Input, ...]:
        return self._step.guides

    @property
    def _most(self) -> int:
        return self._step.separator.guide_counts[-1]

    def _test_of_fit(self) -> Callable[[tuple[Input, ...]], bool]:
        return lambda guides: True

    def _apply(self, entries: tuple[Input, ...]) -> None:
        chain.guide(self._session, self._step_id, entries)


def _further_entries(entries: Sequence[Input], addresses: Sequence[str]) -> list[Input]:
    """The unused signals from the last entry onwards, and then the other channels of the last entry."""
    used = [entry.address for entry in entries]
    start = addresses.index(used[-1])
    unused = [Input(address) for address in (*addresses[start:], *addresses[:start]) if address not in used]
    return [*unused, *(Input(used[-1], channel) for channel in ("right", "left", "all"))]
