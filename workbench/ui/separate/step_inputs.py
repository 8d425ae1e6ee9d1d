"""Chooses what feeds a step."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QSizePolicy, QWidget

from workbench.app import chain
from workbench.app.session import Session
from workbench.core.errors import WorkbenchError
from workbench.project.steps import CHANNEL_PICKS, MIXTURE, Input, Step
from workbench.ui.widgets.basics import Button, Picker, clear, column, label, row


def input_options(session: Session, step: Step) -> dict[str, str]:
    """The song's sources and the stems of earlier steps, by address."""
    rendition, project = session.rendition, session.project
    assert rendition
    options = {MIXTURE: MIXTURE}
    for number, earlier in enumerate(project.steps[: project.steps.index(step)], start=1):
        state = rendition.steps.get(earlier.id)
        for address in state.stems if state else ():
            options[address] = f"{number} · {rendition.name(address)}"
    for source in project.sources:
        if source.role != "stage":
            options.setdefault(source.id, f"{rendition.name(source.id)} ({source.role})")
    return options | {
        e.address: f"{rendition.name(e.address)} (missing)" for e in step.inputs if e.address not in options
    }


class StepInputs(QWidget):
    def __init__(self, session: Session, step_id: str) -> None:
        super().__init__()
        self._session, self._step_id = session, step_id
        self._next_input: Input | None = None
        self.pickers: list[tuple[Picker, Picker]] = []
        self._rows = column(spacing=3)
        self.add = Button("+ Input", self._add, "Feed this step one more stem.", "flat", "Add input")
        self.setLayout(column(self._rows, self.add, spacing=0))

    def refresh(self, step: Step) -> None:
        """Only those signals are offered whose sound is not in the step's other inputs already."""
        options, editor = input_options(self._session, step), chain.editor(self._session)
        if len(step.inputs) != len(self.pickers):
            self._build(len(step.inputs))
        for index, ((source, channel), entry) in enumerate(zip(self.pickers, step.inputs, strict=True)):
            fitting = [a for a in options if editor.can_rewire(step.id, self._with(index, "address", a))]
            source.offer({address: options[address] for address in fitting})
            source.choose(entry.address)
            channel.choose(entry.channel)
        self._next_input = None
        if len(step.inputs) < step.separator.input_counts[-1]:
            candidates = _further_inputs(step, list(options))
            self._next_input = next((c for c in candidates if editor.can_rewire(step.id, (*step.inputs, c))), None)
        self.add.setVisible(self._next_input is not None)

    def _build(self, count: int) -> None:
        clear(self._rows)
        self.pickers = []
        for index in range(count):
            source = Picker(
                f"Input {index + 1}", {}, partial(self._change, index, "address"), "What this step works on."
            )
            help = "Take all channels, or only the left, the right or their mean."
            channel = Picker(
                f"Channels of input {index + 1}", CHANNEL_PICKS, partial(self._change, index, "channel"), help
            )
            channel.setFixedWidth(66)
            channel.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
            line = row(label("Input" if count == 1 else str(index + 1), "muted"), source, channel, spacing=4)
            line.setStretch(1, 1)
            if count > 1:
                line.addWidget(Button("✕", partial(self._remove, index), "", "flat", f"Remove input {index + 1}"))
            self._rows.addLayout(line)
            self.pickers.append((source, channel))

    @property
    def _inputs(self) -> tuple[Input, ...]:
        return self._session.project.step(self._step_id).inputs

    def _with(self, index: int, field: str, value: str) -> tuple[Input, ...]:
        return tuple(replace(entry, **{field: value}) if n == index else entry for n, entry in enumerate(self._inputs))

    def _change(self, index: int, field: str, value: str) -> None:
        self._rewire(self._with(index, field, value))

    def _add(self) -> None:
        if self._next_input:
            self._rewire((*self._inputs, self._next_input))

    def _remove(self, index: int) -> None:
        self._rewire(self._inputs[:index] + self._inputs[index + 1 :])

    def _rewire(self, inputs: tuple[Input, ...]) -> None:
        try:
            chain.rewire(self._session, self._step_id, inputs)
        except WorkbenchError as problem:
            self._session.fail(problem)
            self.refresh(self._session.project.step(self._step_id))


def _further_inputs(step: Step, addresses: Sequence[str]) -> list[Input]:
    """The unused signals from the last input onwards, and then the other channels of the last input."""
    used = [entry.address for entry in step.inputs]
    start = addresses.index(used[-1])
    unused = [Input(address) for address in (*addresses[start:], *addresses[:start]) if address not in used]
    return [*unused, *(Input(used[-1], channel) for channel in ("right", "left", "all"))]
