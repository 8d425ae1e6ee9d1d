"""The Separate panel: what can be added, and then the chain as a card for each step."""

from collections.abc import Callable, Collection
from functools import partial
from typing import TypeVar

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from workbench.app import chain
from workbench.app.documents import Documents
from workbench.app.monitor import Monitor
from workbench.app.plugins import Plugins
from workbench.app.regions import Regions
from workbench.app.session import Session
from workbench.app.take_out import NOISE_RECIPE, take_out_instruments, take_out_noise
from workbench.app.tuning import Tuning
from workbench.core.errors import WorkbenchError
from workbench.engine.rendition import Rendition
from workbench.methods.contract import Separator
from workbench.project.recipes import Recipe
from workbench.project.steps import Input, Step
from workbench.ui.separate.method_choice import MethodChoice
from workbench.ui.separate.recipe_choice import RecipeChoice
from workbench.ui.separate.recipe_dialog import RecipeDialog
from workbench.ui.separate.step_card import StepCard
from workbench.ui.separate.task_tiles import TaskTiles
from workbench.ui.widgets.basics import (
    STRETCH,
    Button,
    Hint,
    column,
    discard,
    label,
    panel,
    scrolling,
    show_text,
    tip,
)
from workbench.ui.widgets.timing import keep_fresh, listen

Added = TypeVar("Added")
_MARGIN = 8
_LAYOUT_MS = 120
"""By then a new card has its size and place."""


class SeparatePanel(QWidget):
    def __init__(
        self,
        session: Session,
        monitor: Monitor,
        documents: Documents,
        regions: Regions,
        tuning: Tuning,
        plugins: Plugins,
        follow_sound: Callable[[], object],
        new_card: Callable[[Step, Callable[[str, str], None]], StepCard],
    ) -> None:
        super().__init__()
        self._session = session
        self._monitor = monitor
        self._new_card = new_card
        self.cards: dict[str, StepCard] = {}
        self._position_to_restore: int | None = None
        """Where the list was scrolled to, until a card that is built again has made it as long as it was."""
        self._selected_id = ""
        self._recipes: list[Recipe] = []
        self.tasks = TaskTiles(self._take_instruments, follow_sound, self._take_noise)
        self.choice = MethodChoice(self.add_step, self.use_recipe, lambda: RecipeDialog(documents, self).show())
        self._description = label("", "muted", wrap=True)

        self.solo = Button("Solo", self._solo_first, "Hear one stem alone.", "small", "Solo a stem")
        self.same = Hint("Played together, this step's stems sound like its input.", self.solo)

        self._list, content = column(spacing=5), panel()
        content.setLayout(column(self.choice, self._description, self._list, STRETCH, margin=_MARGIN, spacing=8))
        self._area = scrolling(content)
        self._area.verticalScrollBar().rangeChanged.connect(lambda *_: self._restore_position())
        self._area.verticalScrollBar().actionTriggered.connect(lambda _: self._forget_position())
        # The tiles do not scroll, so that the next one is still under the pointer after a card has opened.
        top = panel()
        top.setLayout(column(self.tasks))
        top.setContentsMargins(_MARGIN, 2, _MARGIN, 2)
        self.setLayout(column(top, self._area, self.same, spacing=0))
        changes = (session.edited, session.rendered, session.reported, monitor.changed, tuning.changed, plugins.changed)
        keep_fresh(self, self._refresh, regions.changed, *changes)
        session.edited.connect(self._drop_stale_cards)
        # This cannot wait for the next refresh, since nothing can be added to a project that has not rendered.
        session.opened.connect(lambda _: self.setEnabled(False))
        documents.recipes_listed.connect(self._list_recipes)
        documents.recipe_opened.connect(self.use_recipe)
        documents.list_recipes()

    def add_step(self, method: type[Separator]) -> None:
        self._add(chain.add_step, method())

    def _take_instruments(self, instruments: Collection[str]) -> None:
        self._add(take_out_instruments, instruments)

    def _take_noise(self) -> None:
        if recipe := self._recipe_named(NOISE_RECIPE):
            self._add(take_out_noise, recipe.chain)

    def _recipe_named(self, name: str) -> Recipe | None:
        """There is none until the recipes have been read."""
        return next((recipe for recipe in self._recipes if recipe.name == name), None)

    def _add(self, edit: Callable[[Session, Added], object], added: Added) -> None:
        try:
            edit(self._session, added)
        except WorkbenchError as problem:
            self._session.fail(problem)
        self._monitor.hear_lanes()

    def _list_recipes(self, recipes: list[Recipe]) -> None:
        self._recipes = recipes
        self.choice.list_recipes(recipes)
        self._refresh()

    def use_recipe(self, recipe: Recipe) -> None:
        if self._session.project.steps and (rendition := self._session.rendition):
            question = RecipeChoice(self._session, self._monitor, rendition, recipe, self)
            listen(question, self._session.edited, question.close)
            question.present()
        else:
            chain.apply_recipe(self._session, recipe.chain)
            self._monitor.hear_lanes()

    def _replace_step(self, step_id: str, recipe_name: str) -> None:
        if recipe := self._recipe_named(recipe_name):
            chain.replace_step(self._session, step_id, recipe.chain)
            self._monitor.hear_lanes()

    def _selected_lanes(self, rendition: Rendition) -> list[str]:
        """Find the lanes that hold the selected step's sound, if it only shares its input out among them."""
        graph = rendition.graph
        preference = (*self._session.project.branches, *reversed(graph.wirings))
        playing = [step_id for step_id in preference if step_id in rendition.playing and step_id in rendition.steps]
        if not playing or not graph.wirings[playing[0]].step.separator.adds_up:
            return []
        return [lane for lane in rendition.lanes if graph.lineage.descends(lane, playing[0])]

    def _solo_first(self) -> None:
        rendition = self._session.rendition
        if rendition and (lanes := self._selected_lanes(rendition)):
            self._session.edit(self._session.project.soloing(lanes[0]))

    def _drop_stale_cards(self) -> None:
        """A card whose step is gone, or has another method, must take no more input until the next refresh."""
        methods = {step.id: type(step.separator) for step in self._session.project.steps}
        for step_id, card in list(self.cards.items()):
            if methods.get(step_id) is not card.method:
                if step_id in methods and self._position_to_restore is None:
                    self._position_to_restore = self._area.verticalScrollBar().value()
                self._list.removeWidget(card)
                discard(self.cards.pop(step_id))

    def _refresh(self) -> None:
        project, rendition = self._session.project, self._session.rendition
        self.setEnabled(rendition is not None)
        if not rendition:
            return
        self._show_cards(project.steps, rendition)
        self.tasks.refresh(project)
        self._show_matching_recipe(project.steps)
        self.choice.save.setEnabled(bool(project.steps))

        lanes = self._selected_lanes(rendition)
        gains = {self._monitor.gains.get(lane, 0.0) for lane in lanes}
        are_equally_loud = len(lanes) > 1 and len(gains) == 1 and gains != {0.0}
        self.same.setVisible(are_equally_loud and not self._monitor.binaural)

    def _show_cards(self, steps: tuple[Step, ...], rendition: Rendition) -> None:
        new = [step for step in steps if step.id not in self.cards]
        self.cards |= {step.id: self._new_card(step, self._replace_step) for step in new}
        for index, step in enumerate(steps):
            if self._list.indexOf(self.cards[step.id]) != index:
                self._list.insertWidget(index, self.cards[step.id])
            self.cards[step.id].refresh(index + 1, step, rendition)
        selected_id = self._session.project.selected_step_id
        is_rebuilt = self._position_to_restore is not None and selected_id == self._selected_id
        if self.cards and not is_rebuilt and (new or selected_id != self._selected_id):
            self._forget_position()
            card = self.cards[selected_id]
            if new and self.choice.isAncestorOf(self.window().focusWidget()):
                card.show()
                card.setFocus()
            QTimer.singleShot(_LAYOUT_MS, card, partial(self._scroll_to, card))
        self._selected_id = selected_id

    def _restore_position(self) -> None:
        bar, position = self._area.verticalScrollBar(), self._position_to_restore
        if position is not None:
            bar.setValue(position)
            if bar.value() == position and len(self.cards) == len(self._session.project.steps):
                self._forget_position()

    def _forget_position(self) -> None:
        self._position_to_restore = None

    def _scroll_to(self, card: StepCard) -> None:
        """Scroll as little as will show the card down to its last setting. If that is too tall, show its top."""
        bar = self._area.verticalScrollBar()
        shows_bottom = card.y() + card.settings_height + _MARGIN - self._area.viewport().height()
        position = min(max(bar.value(), shows_bottom), card.y() - _MARGIN)
        if position > 0:  # A row of buttons that is cut in half would look as if the tiles lay on it.
            edges = (*self.choice.row_tops(), self.choice.y() + self.choice.height())
            position = min((edge for edge in edges if edge >= position), default=position)
        bar.setValue(position)

    def _show_matching_recipe(self, steps: tuple[Step, ...]) -> None:
        """Name a recipe with the same methods and inputs as the chain. One with its settings too comes first."""
        alike = [recipe for recipe in self._recipes if _wiring(recipe.chain.steps) == _wiring(steps)]
        best = min(alike, key=lambda recipe: recipe.chain.steps != steps, default=None)
        show_text(self._description, f"Recipe: {best.title}" if best else "")
        self._description.setToolTip(tip(best.description) if best else "")


def _wiring(steps: tuple[Step, ...]) -> list[tuple[str, tuple[Input, ...]]]:
    return [(step.separator.name, step.inputs) for step in steps]
