"""Edits of the chain. Each leaves the stems that it does not touch with their name, fader and place."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, replace

from workbench.core.errors import WorkbenchError
from workbench.core.names import claim_name
from workbench.methods.contract import Layout, Separator
from workbench.methods.stem_sliders import shared_sliders
from workbench.project.graph import Graph
from workbench.project.heirs import Heirs, repairs_stems, stems_of, successors
from workbench.project.model import LOUDEST_GAIN_DB, QUIETEST_GAIN_DB, Fader, Project
from workbench.project.regions import adjusted
from workbench.project.stage import wrapped_deg
from workbench.project.steps import MIXTURE, Input, Step, output_name, producer, stem_address

_FAN_DEG = 12.0
_OVERLAP = "These inputs share sound, which would count twice. To mix them on purpose, use a Mixing matrix step."


class ChainEditor:
    """Each edit returns the edited project."""

    def __init__(self, project: Project, layouts: Mapping[str, Layout], broken: Collection[str] = ()) -> None:
        """`layouts` describes the sources' audio, by id. `broken` holds the steps that are known not to run."""
        self._project, self._layouts, self._broken = project, layouts, broken
        self._graph = self._graph_of(project)

    def suggested_inputs(self, method: type[Separator]) -> tuple[Input, ...]:
        """The soloed lanes. Without any, all lanes for a method that combines stems, and else the `default_input`."""
        lanes = self._lanes(self._project)
        soloed = [lane for lane in lanes if self._project.fader(lane).solo]
        # Unmixing true stems, or another tool's, is not what a click on a method asks for.
        wanted = [lane for lane in lanes if not self._graph.is_removed_sound(lane)]
        combined = [lane for lane in wanted if self._is_made_by_a_step(lane) or not method.uses_origin]
        chosen = combined if method.combines and len(soloed) < 2 and len(combined) > 1 else soloed
        inputs = [Input(address) for address in chosen[: method.input_counts[-1]] or [self.default_input()]]
        return self._graph.lineage.without_overlap(inputs)

    def default_input(self, remainder: bool = False) -> str:
        """The first soloed lane, or else the first lane of the step that was selected last, or else the mixture.

        With `remainder`, it is that step's last lane, which holds what the step left over. Removed sound, such as
        noise, is taken only if it is soloed.
        """
        lanes = self._lanes(self._project)
        soloed = [lane for lane in lanes if self._project.fader(lane).solo]
        wanted = [lane for lane in lanes if not self._graph.is_removed_sound(lane)]
        made = [lane for lane in (reversed(wanted) if remainder else wanted) if self._is_made_by_a_step(lane)]
        selected = [lane for branch in self._project.branches for lane in made if producer(lane) == branch]
        return [*soloed, *selected, *made, MIXTURE][0]

    def can_rewire(self, step_id: str, inputs: tuple[Input, ...]) -> bool:
        """Whether these inputs would leave no more of them unused than the step's present ones do."""
        step = self._project.step(step_id)
        return self._graph.unused_inputs(replace(step, inputs=inputs)) <= self._graph.unused_inputs(step)

    def add_step(self, separator: Separator, inputs: tuple[Input, ...]) -> Project:
        step = Step("", separator, inputs, guides=self._project.default_guides(type(separator)))
        if self._graph.unused_inputs(step):
            raise WorkbenchError(_OVERLAP)
        project = self._project.with_step(separator.adapted(self._graph.layout_of(step)), inputs, step.guides)
        addresses = [entry.address for entry in inputs]
        return self._settled(self._inheriting_place(self._inheriting_faders(project, addresses), addresses))

    def add_recipe(self, recipe: Project, address: str) -> Project:
        """Run a recipe on a stem, or on the mixture as an alternative to the steps that take it now."""
        project, step_ids = self._project, dict[str, str]()

        def moved(old: str) -> str:
            return address if old == MIXTURE else stem_address(step_ids[producer(old)], output_name(old))

        def rewired(entries: Sequence[Input]) -> tuple[Input, ...]:
            return tuple(replace(entry, address=moved(entry.address)) for entry in entries)

        for step in recipe.steps:
            guides = rewired(step.guides) or project.default_guides(type(step.separator))
            project = project.with_step(step.separator, rewired(step.inputs), guides)
            step_ids[step.id] = project.steps[-1].id
            project = project.changing_step(
                step_ids[step.id], bypassed=step.bypassed, allows_overlap=step.allows_overlap, regions=step.regions
            )
        for branch in reversed(recipe.branches):
            project = project.selecting(step_ids[branch])
        project = self._inheriting_place(self._inheriting_faders(project, [address]), [address])
        for stem, fader in recipe.faders.items():
            project = project.changing_fader(moved(stem), **_in_series(self._project.fader(address), fader))
        names = {moved(stem): name for stem, name in recipe.names.items()}
        return self._settled(replace(project, names={**project.names, **names}))

    def remove_step(self, step_id: str) -> Project:
        return self._settled(self._project.without(step_id), step_id)

    def bypass(self, step_id: str, bypassed: bool) -> Project:
        return self._settled(self._project.changing_step(step_id, bypassed=bypassed), step_id)

    def tune(self, step_id: str, separator: Separator) -> Project:
        return self.with_settings_of(replace(self._project.step(step_id), separator=separator))

    def with_settings_of(self, step: Step) -> Project:
        """Take a step's new settings and regions. The steps that it feeds stay, so turning back restores everything."""
        return self._settled(self._project.replacing_step(step), step.id)

    def change_method(self, step_id: str, method: type[Separator]) -> Project:
        """The old method's settings go, also from the regions, except for the sliders that all stem models share."""
        step = self._project.step(step_id)
        inputs = step.inputs[: method.input_counts[-1]]
        guides = step.guides[: method.guide_counts[-1]] or self._project.default_guides(method)
        kept = shared_sliders(type(step.separator), method)
        separator = method().changed({name: getattr(step.separator, name) for name in kept})
        pruned = (replace(each, changes={k: v for k, v in each.changes.items() if k in kept}) for each in step.regions)
        regions = tuple(region for region in pruned if region.has_effect)
        return self._replacing(Step(step_id, separator, inputs, step.bypassed, guides=guides, regions=regions))

    def guide(self, step_id: str, guides: tuple[Input, ...]) -> Project:
        return self._replacing(replace(self._project.step(step_id), guides=guides))

    def rewire(self, step_id: str, inputs: tuple[Input, ...]) -> Project:
        if not self.can_rewire(step_id, inputs):
            raise WorkbenchError(_OVERLAP)
        return self._replacing(replace(self._project.step(step_id), inputs=inputs))

    def _replacing(self, step: Step) -> Project:
        """Put a step in place of the one with its id. Its stems succeed the old ones, in later steps and in the mix."""
        if not self._graph.lineage.any_overlap(step.inputs):
            step = replace(step, allows_overlap=False)
        layout, old_step = self._graph.layout_of(step), self._project.step(step.id)
        step = adjusted(step, lambda separator: separator.adapted(layout))
        old_stems: Sequence[str] = stems_of(old_step, self._graph.layout_of(old_step))
        new_stems: Sequence[str] = stems_of(step, layout)
        gone = set(old_stems) - set(new_stems)
        heirs = Heirs(self._project.steps)
        if repairs_stems(old_step) != repairs_stems(step):
            released = _unshared_stems(old_step, old_stems, step)
            for stem, entry in released.items():
                heirs.hand_on(stem, entry)
            newcomers = _unshared_stems(step, new_stems, old_step)
            old_stems = [stem for stem in old_stems if stem not in released]
            new_stems = [stem for stem in new_stems if stem not in newcomers] or new_stems
            if old_step.separator.repairs and step.separator.repairs:
                # It is the last stem of a cut, the remainder, that stands for the input.
                old_stems, new_stems = old_stems[::-1], new_stems[::-1]
        heirs.replace_stems(old_stems, new_stems)
        steps = heirs.rewire_all(step if other.id == step.id else other for other in self._project.steps)
        project = replace(self._project, steps=steps).selecting(step.id).keeping(lambda address: address not in gone)
        return self._settled(self._succeeding(project, old_stems, new_stems), step.id)

    def _succeeding(self, project: Project, old_stems: Sequence[str], new_stems: Sequence[str]) -> Project:
        """Hand faders and places on. A name or a pairing is not, since it would no longer say what the stem holds."""
        before = self._project
        predecessors = {new: old for old, new in successors(old_stems, new_stems).items()}
        places = before.stage_of(old_stems).places
        for stem in new_stems:
            if stem in old_stems or project.identity(stem) != stem:
                continue
            sources = [predecessors[stem]] if stem in predecessors else old_stems
            project = project.changing_fader(stem, **_shared_settings([before.fader(old) for old in sources]))
            if predecessors.get(stem) in places:
                project = project.placing({stem: places[predecessors[stem]]})
        return project

    def _inheriting_faders(self, project: Project, inputs: Sequence[str]) -> Project:
        """New stems start with their inputs' fader, so that splitting a stem does not change what is heard."""
        settings = _shared_settings([self._project.fader(address) for address in inputs])
        graph = self._graph_of(project)
        new_stems = [
            stem for step in project.steps[len(self._project.steps) :] for stem in graph.wirings[step.id].stems
        ]
        own_stems = [stem for stem in new_stems if graph.identity(stem) == stem]
        for stem in own_stems:
            project = project.changing_fader(stem, **settings)
        continued = {graph.identity(lane) for lane in self._lanes(project)}
        for address in inputs:
            if project.identity(address) not in continued:
                # A solo that no lane shows would silence the others by surprise when the new step is removed.
                project = project.changing_fader(address, solo=False)
        return project

    def _inheriting_place(self, project: Project, inputs: Sequence[str]) -> Project:
        """The parts of a stem that was placed stand where it stood, just far enough apart to be grabbed."""
        old_lanes = self._lanes(self._project)
        place = self._project.stage_of(old_lanes).places.get(inputs[0])
        if not place or len(inputs) > 1:
            return project
        new_ids = {step.id for step in project.steps[len(self._project.steps) :]}
        parts = [lane for lane in self._lanes(project) if producer(lane) in new_ids]
        leftmost_deg = place.azimuth_deg + _FAN_DEG * (len(parts) - 1) / 2
        azimuths = {part: wrapped_deg(leftmost_deg - _FAN_DEG * index) for index, part in enumerate(parts)}
        return project.placing({part: replace(place, azimuth_deg=azimuth) for part, azimuth in azimuths.items()})

    def _settled(self, project: Project, edited_id: str = "") -> Project:
        """Store the numbered names and the places that lanes have only by default, since those follow the lanes."""
        old_lanes, new_lanes = self._lanes(self._project), self._lanes(project, edited_id)
        if new_lanes == old_lanes:
            return project
        return self._keeping_places(self._keeping_names(project, old_lanes, new_lanes), old_lanes, new_lanes)

    def _keeping_names(self, project: Project, old_lanes: Sequence[str], new_lanes: Sequence[str]) -> Project:
        """Where two lanes are called alike, the newcomer gets the number."""
        before = self._project
        old_names = {before.identity(lane): name for lane, name in before.unique_names(old_lanes).items()}
        taken: set[str] = set()
        for lane in sorted(new_lanes, key=lambda lane: project.identity(lane) not in old_names):
            name = claim_name(old_names.get(project.identity(lane)) or project.name(lane), taken)
            if name != project.name(lane):
                project = project.renaming(lane, name)
        return project

    def _keeping_places(self, project: Project, old_lanes: Sequence[str], new_lanes: Sequence[str]) -> Project:
        """Until the user has placed a sound, all of them spread out evenly, so there is nothing to keep."""
        before = self._project
        staged = [source.id for source in before.sources if source.role == "stage"]
        stage = before.stage_of([*old_lanes, *staged])
        if not stage.places:
            return project
        places = {before.identity(a): place for a, place in stage.places_of([*old_lanes, *staged]).items()}
        staying = {*map(project.identity, new_lanes), *staged}
        return project.placing({identity: place for identity, place in places.items() if identity in staying})

    def _graph_of(self, project: Project) -> Graph:
        return Graph(project.sources, project.steps, self._layouts)

    def _lanes(self, project: Project, edited_id: str = "") -> tuple[str, ...]:
        """A step that was just edited is given the benefit of the doubt."""
        graph = self._graph if project is self._project else self._graph_of(project)
        return graph.lanes(graph.playing(project.branches, set(self._broken) - {edited_id}))

    def _is_made_by_a_step(self, lane: str) -> bool:
        return producer(lane) in self._graph.wirings


def with_earlier_chain(project: Project, earlier: Project) -> Project:
    """Take back the edits of the chain, with the sources and stems that they removed. Other edits since then stay."""
    methods = {step.id: step.separator.name for step in project.steps}
    lasting = {MIXTURE, *(source.id for source in project.sources)}
    lasting |= {step.id for step in earlier.steps if methods.get(step.id) == step.separator.name}
    kept = project.keeping(lambda address: producer(address) in lasting)
    restored = earlier.keeping(lambda address: producer(address) not in lasting)
    return replace(
        kept,
        sources=tuple({source.id: source for source in (*earlier.sources, *project.sources)}.values()),
        steps=earlier.steps,
        branches=earlier.branches,
        names={**kept.names, **restored.names},
        faders={**kept.faders, **restored.faders},
        stage=kept.stage.placing(restored.stage.places),
        pairings={**kept.pairings, **restored.pairings},
    )


def with_stems_carried_over(project: Project, before: Project) -> Project:
    """Keep the name and fader of a stem that is the repaired mixture, now that it begins at a step put in front."""
    for stem in (stem for step in before.steps for stem in stems_of(step)):
        if project.identity(stem) != before.identity(stem):
            project = project.renaming(stem, before.name(stem)).changing_fader(stem, **asdict(before.fader(stem)))
    return project


def _unshared_stems(step: Step, stems: Sequence[str], other: Step) -> dict[str, Input]:
    """Of the stems that a step repairs, those that the other step does not take, each with the input that it is."""
    taken = {entry.address for entry in other.inputs}
    repaired = zip(stems, step.inputs, strict=False) if repairs_stems(step) else ()
    return {stem: entry for stem, entry in repaired if entry.address not in taken}


def _in_series(first: Fader, second: Fader) -> dict[str, object]:
    """The settings of one fader that does what these two do, one after the other."""
    gain_db = min(max(first.gain_db + second.gain_db, QUIETEST_GAIN_DB), LOUDEST_GAIN_DB)
    muted = first.muted or second.muted
    pan = min(max(first.pan + second.pan, -1.0), 1.0)
    return asdict(Fader(gain_db, muted, (first.solo or second.solo) and not muted, pan))


def _shared_settings(faders: Sequence[Fader]) -> dict[str, object]:
    """Each setting on which these faders agree, and the default of the others."""
    first, defaults = asdict(next(iter(faders), Fader())), asdict(Fader())
    agreed = {name: value for name, value in first.items() if all(getattr(fader, name) == value for fader in faders)}
    return defaults | agreed
