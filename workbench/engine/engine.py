"""Turns projects into signals. Synchronous: scheduling wraps it."""

from collections.abc import Mapping, Sequence

from workbench.core.arrays import Progress, no_progress
from workbench.core.errors import WorkbenchError
from workbench.engine.cache import Cache, Share, SplitCache
from workbench.engine.node import Node
from workbench.engine.regions import Crossfaded, idle_outputs
from workbench.engine.rendition import EarlierStepFailed, Rendition, StepState
from workbench.engine.signals import Aligned, Signal, Stacked, Sum, pick_channel
from workbench.methods.contract import Layout, Separator
from workbench.project.graph import Graph, Wiring
from workbench.project.model import Project
from workbench.project.regions import span_text
from workbench.project.steps import MIXTURE, Input, producer, stem_address

_FRACTION_FOR_FITS = 0.2
CACHE_BYTES = round(Share.PLAYBACK * (1 - _FRACTION_FOR_FITS))
"""How much audio an engine keeps by default."""


class Engine:
    """Owns the fits and the cache of audio, both keyed by content: a change recomputes only what follows it."""

    def __init__(self, cache_bytes: int = Share.PLAYBACK) -> None:
        fit_bytes = round(cache_bytes * _FRACTION_FOR_FITS)
        self.cache = Cache(cache_bytes - fit_bytes)
        # A cache for each step, so that tuning one step, or switching branches, never evicts another's fit.
        self._fits = SplitCache(fit_bytes)

    def render(self, project: Project, sources: Mapping[str, Signal], progress: Progress = no_progress) -> Rendition:
        """Run the fits, and nothing else. `sources` holds a signal for each source id; a recipe needs `MIXTURE` alone.

        A step that cannot work does not raise: it reports its problem, and its inputs stay in the lanes.
        """
        signals = _aligned(project, sources)
        layouts = {source: Layout(signal.rate, signal.channels, signal.length) for source, signal in signals.items()}
        graph = Graph(project.sources, project.steps, layouts)
        nodes = _Nodes(graph, signals, self.cache)
        playing = graph.playing(project.branches, nodes.problems)
        while not all(nodes.fit(step_id, self._fits[step_id], progress) for step_id in graph.needed_by(playing)):
            playing = graph.playing(project.branches, nodes.problems)

        ids = frozenset(junction.id for junction in playing)
        states = {step_id: nodes.state(step_id, step_id in ids) for step_id in graph.wirings}
        lanes = graph.lanes(playing)
        extras = [address for state in states.values() if state.node for address in state.extras]
        names = {address: project.name(address) for address in nodes.signals} | project.unique_names([*lanes, *extras])
        heard = {a: signal for a, signal in nodes.signals.items() if a in layouts or producer(a) in ids}
        return Rendition(project, heard, states, lanes, names, ids, graph.adds_up(playing), graph)


def _aligned(project: Project, sources: Mapping[str, Signal]) -> dict[str, Signal]:
    """The sources at the project's rate and length. Without a mixture, stems are summed, or microphones stacked."""
    stems = [source for source in project.sources if source.role != "mixture"]
    parts = [] if MIXTURE in sources else [source for source in stems if source.role == stems[0].role]
    leading = [sources[source.id] for source in parts] or [sources[MIXTURE]]
    rate = max(signal.rate for signal in leading)
    length = max(round(signal.length * rate / signal.rate) for signal in leading)
    signals: dict[str, Signal] = {s.id: Aligned(sources[s.id], rate, length, round(s.offset_s * rate)) for s in stems}
    if not parts:
        return {MIXTURE: sources[MIXTURE], **signals}
    join = Stacked if parts[0].role == "microphone" else Sum
    return {MIXTURE: join([signals[source.id] for source in parts]), **signals}


class _Nodes:
    """The steps of one `Engine.render`, and what keeps some of them from running."""

    def __init__(self, graph: Graph, sources: Mapping[str, Signal], cache: Cache) -> None:
        self.signals = dict(sources)
        self.problems: dict[str, WorkbenchError] = {}
        self._graph, self._cache = graph, cache
        self._nodes: dict[str, dict[Separator, Node]] = {}
        """By step, a node for each set of settings that it has."""
        for step_id, wiring in graph.wirings.items():
            if wiring.idle or self._broken_feeder(step_id):
                continue
            try:
                self._build(wiring)
            except WorkbenchError as problem:
                self.problems[step_id] = problem

    def _build(self, wiring: Wiring) -> None:
        if wiring.problem:
            raise WorkbenchError(wiring.problem)
        step, origin = wiring.step, None
        inputs, guides = self._picked(step.inputs), self._picked(step.guides)
        if wiring.origin:
            weights = wiring.origin.weights
            origin = Sum([self.signals[address] for address in weights], list(weights.values()))
        nodes: dict[Separator, Node] = {}

        def outputs(separator: Separator) -> dict[str, Signal]:
            if separator not in nodes:
                nodes[separator] = Node(separator, inputs, origin, self._cache, guides)
            names = (*separator.stems(wiring.layout), *separator.extras())
            return {stem_address(step.id, name): nodes[separator].output(index) for index, name in enumerate(names)}

        own = outputs(step.separator)
        if step.regions:
            idle = idle_outputs(step, list(own)[: len(own) - len(wiring.extras)], inputs, origin)
            regional = []
            for region in step.regions:
                try:
                    regional.append(idle if region.off else outputs(step.separator_in(region)))
                except WorkbenchError as problem:
                    raise WorkbenchError(f"in the region {span_text(region.span)}, {problem}") from problem
            own = {
                address: Crossfaded(wiring.layout, own.get(address), step.regions, [o.get(address) for o in regional])
                for address in wiring.stems + wiring.extras
            }
        self.signals |= own
        self._nodes[step.id] = nodes

    def _picked(self, entries: Sequence[Input]) -> list[Signal]:
        if missing := [entry.address for entry in entries if entry.address not in self.signals]:
            raise WorkbenchError(f"its input {missing[0]!r} is not loaded")
        return [pick_channel(self.signals[entry.address], entry.channel) for entry in entries]

    def fit(self, step_id: str, fits: Cache, progress: Progress) -> bool:
        """Fit a step, and tell whether it can play."""
        try:
            for node in self._nodes[step_id].values():
                node.fit(fits, progress)
        except WorkbenchError as problem:
            self.problems[step_id] = problem
        return step_id not in self.problems

    def state(self, step_id: str, plays: bool) -> StepState:
        wiring, problem = self._graph.wirings[step_id], self.problems.get(step_id)
        if not problem and not wiring.idle and (number := self._broken_feeder(step_id)):
            problem = EarlierStepFailed(f"it needs the stems of step {number}, which cannot run; fix that step first")
        return StepState(wiring.layout, wiring.stems, wiring.extras, self._nodes[step_id] if plays else {}, problem)

    def _broken_feeder(self, step_id: str) -> int | None:
        """The number of the first step that feeds this one and has a problem."""
        feeders = self._graph.lineage.junctions[step_id].needs.intersection(self.problems)
        return next((number for number, other in enumerate(self._graph.wirings, 1) if other in feeders), None)
