"""Random edits of a chain, as the window makes them. No order of them may double or drop a sound, or reset a stem."""

import random
from dataclasses import dataclass

import numpy as np
import pytest
import soundfile

from tests.support import RATE, demo
from workbench.app import chain
from workbench.app.staging import Staging
from workbench.core.errors import WorkbenchError
from workbench.methods.registry import METHODS
from workbench.project.recipes import find_recipe
from workbench.project.snapshots import state_of
from workbench.project.stage import Place
from workbench.project.steps import MIXTURE, Input

QUICK_METHODS = ["hpss", "filter-split", "pan", "paint", "paint", "merge", "merge", "ica", "remix"]
RECIPES = ["hpss-filters-ica", "filter-remix-ica", "remix-and-mixture-ica", "stereo-ica"]
TUNINGS = {
    "hpss": [{"margin": 1.0}, {"margin": 2.0}],
    "filter-split": [{"independent": True}, {"independent": False}, {"cutoff_hz": 900}],
    "pan": [{"ranges": [[-1, 0], [0, 1]]}, {"ranges": [[-0.2, 0.2]]}],
    "paint": [{"strokes": [{"tool": "rectangle", "points": [[0, 100], [0.3, 3000]]}]}],
}
MAX_STEPS = 7
SPAN = (4000, 5000)


@dataclass(frozen=True)
class Lane:
    name: str
    gain_db: float
    place: Place


class RandomUser:
    def __init__(self, app, seed, folder):
        self.app, self.session, self.folder = app, app.session, folder
        self.staging, self.random = Staging(app.session), random.Random(seed)
        self.done = []

    def lanes(self):
        rendition, project, places = self.session.rendition, self.session.project, self.staging.scene.places
        return {a: Lane(rendition.name(a), project.fader(a).gain_db, places[a]) for a in rendition.lanes}

    def act(self):
        """Make one edit, and check the stems that it should have left alone."""
        steps = self.session.project.steps
        edits = [self.add_to_lanes, self.add_anywhere, self.add_recipe] * 2 * (len(steps) < MAX_STEPS)
        edits += [self.remove, self.bypass, self.rewire, self.change_method, self.tune] * bool(steps)
        edits += [self.undo, self.reopen, self.select]
        edit, before = self.random.choice(edits), self.lanes()
        self.done.append(edit.__name__)
        before = edit(before)
        self.app.settle()
        after = self.lanes()
        assert {a: after[a] for a in before if a in after} == {a: before[a] for a in before if a in after}
        if edit == self.add_to_lanes and not self.session.rendition.problems():
            assert before.keys() <= after.keys()

    def mark_a_lane(self):
        """Name, set and place a stem, so that there is something to lose."""
        if lanes := self.session.rendition.lanes:
            lane, project = self.random.choice(lanes), self.session.project
            if self.random.random() < 0.5:
                project = project.renaming(lane, f"mine {len(self.done)}")
            self.session.edit(project.changing_fader(lane, gain_db=-self.random.randint(1, 20)))
            self.staging.move(lane, {"azimuth_deg": self.random.randint(-170, 170)})
            self.app.settle()

    def add_to_lanes(self, before):
        method, lanes = self.method(), list(before) or [MIXTURE]
        count = self.random.randint(1, min(len(lanes), method.input_counts[-1], 3))
        taken = self.random.sample(lanes, count)
        if not self.unless_refused(chain.add_step, method(), tuple(map(Input, taken))):
            return before
        kept = {address: lane for address, lane in before.items() if address not in taken}
        if method.name == "paint" and count == 2:
            step_id = self.session.project.steps[-1].id
            kept |= {f"{step_id}/first": before[taken[0]], f"{step_id}/second": before[taken[1]]}
        return {} if method.name == "ica" else kept  # It takes in whatever it cannot tell from its inputs.

    def add_anywhere(self, before):
        method = self.method()
        self.unless_refused(chain.add_step, method(), self.inputs(method, self.session.project.steps))
        return before

    def add_recipe(self, before):
        recipe = find_recipe(self.random.choice(RECIPES)).chain
        if self.random.random() < 0.3:
            chain.apply_recipe(self.session, recipe)
            return {}
        chain.add_recipe(self.session, recipe, self.random.choice([MIXTURE, *before]))
        return before

    def remove(self, before):
        chain.remove_step(self.session, self.step().id)
        return self.not_repaired(before)

    def bypass(self, before):
        step = self.step()
        chain.bypass(self.session, step.id, not step.bypassed)
        return self.not_repaired(before)

    def rewire(self, before):
        step, steps = self.step(), self.session.project.steps
        self.unless_refused(chain.rewire, step.id, self.inputs(step.separator, steps[: steps.index(step)]))
        return self.not_repaired(before)

    def change_method(self, before):
        chain.change_method(self.session, self.step().id, self.method())
        return self.not_repaired(before)

    def tune(self, before):
        step = self.step()
        chain.tune(self.session, step.id, self.random.choice(TUNINGS.get(step.separator.name, [{}])))
        return before

    def select(self, before):
        if self.session.project.steps:
            self.session.select_branch(self.step().id)
        return {}

    def undo(self, before):
        project = self.session.project
        if self.session.history.can_undo:
            self.session.undo()
            self.session.redo()
            assert self.session.project == project
            self.session.undo()
        return {}

    def reopen(self, before):
        project, path = self.session.project, self.folder / f"{len(self.done)}.stemproject"
        self.app.save(path)
        self.app.open(path)
        assert state_of(self.session.project) == state_of(project)
        assert self.lanes() == before
        return before

    def step(self):
        return self.random.choice(self.session.project.steps)

    def method(self):
        return METHODS[self.random.choice(QUICK_METHODS)]

    def inputs(self, method, earlier_steps):
        options = [MIXTURE, *(stem for step in earlier_steps for stem in self.session.rendition.steps[step.id].stems)]
        count = self.random.randint(1, min(method.input_counts[-1], 3))
        return tuple(Input(self.random.choice(options)) for _ in range(count))

    def unless_refused(self, edit, *arguments):
        try:
            edit(self.session, *arguments)
        except WorkbenchError as refusal:
            assert "count twice" in str(refusal)
            return False
        return True

    @staticmethod
    def not_repaired(lanes):
        """The lane of a Paint step is whichever stem feeds it, which an edit further up may change."""
        return {address: lane for address, lane in lanes.items() if not address.endswith(("/first", "/second"))}


def assert_lanes_add_up(rendition):
    is_remixed = any(step.separator.name == "remix" for step in rendition.project.steps if step.id in rendition.playing)
    if rendition.lanes and not is_remixed:
        assert rendition.adds_up
    if rendition.adds_up:
        total = sum(rendition.signals[lane].read(*SPAN) for lane in rendition.lanes)
        np.testing.assert_allclose(total, rendition.mixture.read(*SPAN), atol=2e-4)


@pytest.mark.parametrize("seed", range(8))
def test_after_any_edit_the_lanes_add_up_and_untouched_stems_stay_as_they_were(seed, new_app, tmp_path):
    soundfile.write(tmp_path / "song.wav", demo(seconds=0.25).T, RATE, "FLOAT")
    app = new_app()
    app.open(tmp_path / "song.wav")
    user = RandomUser(app, seed, tmp_path)
    for _ in range(30):
        user.mark_a_lane()
        user.act()
        assert_lanes_add_up(app.session.rendition)
    assert not [notice for notice in app.notices if notice.is_problem]
