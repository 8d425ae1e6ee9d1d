"""Asks whether a recipe replaces the chain, or is added to it."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from workbench.app import chain
from workbench.app.monitor import Monitor
from workbench.app.session import Session
from workbench.core.errors import WorkbenchError
from workbench.engine.rendition import Rendition
from workbench.project.recipes import Recipe
from workbench.project.steps import MIXTURE
from workbench.ui.widgets.basics import STRETCH, Button, Picker, column, label, row
from workbench.ui.widgets.focus import Dialog


class RecipeChoice(Dialog):
    def __init__(
        self, session: Session, monitor: Monitor, rendition: Rendition, recipe: Recipe, parent: QWidget
    ) -> None:
        super().__init__("Use a recipe", parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowModality(Qt.WindowModality.WindowModal)
        self.setMinimumWidth(440)
        self._session, self._monitor, self._recipe = session, monitor, recipe

        stems = {lane: rendition.name(lane) for lane in rendition.lanes}
        stems[MIXTURE] = "the mixture, as an alternative to the present steps"
        self.stem = Picker("Stem for the recipe", stems, lambda _: None, "What the added recipe splits.")
        self.stem.choose(chain.editor(self._session).default_input(remainder=True) if rendition.lanes else MIXTURE)
        self.add = Button("Add", self._add, "Keep your steps, and run the recipe after them.", "primary", "Add recipe")
        self.replace = Button(
            "Replace", self._replace, "Remove your steps. Undo brings them back.", "", "Replace chain"
        )

        count = len(self._session.project.steps)
        steps = "the present step" if count == 1 else f"the {count} present steps"
        question = label(f"Add “{recipe.title}” to the chain, or replace {steps} with it?", wrap=True)
        target = row(label("Add it to", "muted"), self.stem)
        target.setStretch(1, 1)
        buttons = row(STRETCH, Button("Cancel", self.close), self.replace, self.add)
        self.setLayout(column(question, target, buttons, margin=14, spacing=10))
        self.add.setFocus()

    def _add(self) -> None:
        try:
            chain.add_recipe(self._session, self._recipe.chain, self.stem.currentData() or MIXTURE)
        except WorkbenchError as problem:
            self._session.fail(problem)
        self._monitor.hear_lanes()
        self.close()

    def _replace(self) -> None:
        chain.apply_recipe(self._session, self._recipe.chain)
        self._monitor.hear_lanes()
        self.close()
