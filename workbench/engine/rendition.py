"""A project turned into signals: the complete, immutable state that playback, views and export read."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from workbench.core.errors import WorkbenchError
from workbench.engine.node import Node
from workbench.engine.regions import Tracer, masks_with_regions
from workbench.engine.signals import Signal, Sum
from workbench.methods.contract import Layout, Mask, Refusal, Separator
from workbench.project.graph import Graph
from workbench.project.model import Project
from workbench.project.steps import MIXTURE, Region


class EarlierStepFailed(WorkbenchError):
    """Nothing is wrong with the step itself."""


@dataclass(frozen=True, eq=False)
class StepState:
    layout: Layout | None = None
    stems: tuple[str, ...] = ()
    """Addresses. They are known even while the step does not play."""
    extras: tuple[str, ...] = ()
    nodes: Mapping[Separator, Node] = field(default_factory=dict)
    """While the step plays: the node for its own settings, and then those for its regions' settings."""
    problem: WorkbenchError | None = None

    @property
    def node(self) -> Node | None:
        """The node for the step's own settings, while it plays."""
        return next(iter(self.nodes.values()), None)


@dataclass(frozen=True, eq=False)
class Rendition:
    project: Project
    signals: Mapping[str, Signal]
    """By address: the sources, and the outputs of the steps that play."""
    steps: Mapping[str, StepState]
    lanes: tuple[str, ...]
    """The stems that no playing step consumes."""
    names: Mapping[str, str]
    """For every address. Those of lanes and extras are unique, also as file names."""
    playing: frozenset[str]
    """The ids of the steps, and the roles of the sources, behind the lanes."""
    adds_up: bool
    graph: Graph

    @property
    def mixture(self) -> Signal:
        return self.signals[MIXTURE]

    @property
    def extras(self) -> tuple[str, ...]:
        return tuple(address for state in self.steps.values() if state.node for address in state.extras)

    def name(self, address: str) -> str:
        """Also for the outputs of steps that cannot run."""
        return self.names.get(address) or self.project.name(address)

    def successor(self, address: str, earlier: Graph | None) -> str:
        """The lane that holds the stem which had this address in an earlier graph, or else the same address."""
        identity = earlier.identity(address) if earlier else address
        return next((lane for lane in self.lanes if self.graph.identity(lane) == identity), address)

    def descends_from(self, address: str) -> frozenset[str]:
        """The ids of the sources whose sound reaches this address, or guides a step on the way."""
        return self.graph.lineage.needed_for(address).difference(self.steps)

    def problems(self) -> list[str]:
        """Why steps cannot run."""
        problems = []
        for number, (step_id, state) in enumerate(self.steps.items(), start=1):
            method = self.project.step(step_id).separator.name
            if state.problem and len(self.steps) > 1:
                problems.append(f"step {number} ({method}): {state.problem}")
            elif state.problem:
                advice = f"; try the recipe {state.problem.recipe}" if isinstance(state.problem, Refusal) else ""
                problems.append(f"{method}: {state.problem}{advice}")
        return problems

    def require_complete(self) -> None:
        if problems := self.problems():
            raise WorkbenchError(problems[0])

    def stems(self, with_extras: bool = False) -> dict[str, Signal]:
        addresses = self.lanes + (self.extras if with_extras else ())
        return {self.names[address]: self.signals[address] for address in addresses}

    def masks(self, step_id: str) -> dict[str, Mask]:
        """By stem, a playing step's masks for the whole signal. It is empty if the method does not mask."""
        return masks_with_regions(self.graph.wirings[step_id].step, self.steps[step_id].nodes)

    def node_in(self, step_id: str, region: Region) -> Node | None:
        """The node that makes a step's stems in one of its regions, if the step plays and is on there."""
        separator = self.graph.wirings[step_id].step.separator_in(region)
        return None if region.off else self.steps[step_id].nodes.get(separator)

    def tracers(self) -> list[Tracer]:
        """One for each playing step that draws a curve over the mixture."""
        return [
            Tracer(self.graph.wirings[step_id].step, state.nodes)
            for step_id, state in self.steps.items()
            if state.node and state.node.separator.provides("trace")
        ]

    def mix(self, gains: Mapping[str, float]) -> Signal:
        return Sum([self.signals[address] for address in gains], list(gains.values()))
