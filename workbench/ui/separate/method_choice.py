"""The buttons that add a step or a recipe: the classic methods, and menus with the rest in groups."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QGridLayout, QMenu, QWidget

from workbench.methods.contract import Separator
from workbench.methods.registry import METHODS, PLUGIN_OF
from workbench.project.recipes import Recipe
from workbench.ui.widgets.basics import Button, column, label, literal, tip

_CLASSICS = {
    "hpss": "Notes / hits (HPSS)",
    "tonal-transient": "Tonal / transient",
    "filter-split": "Low / high",
    "ica": "ICA",
}
_GROUPS = {
    "Instruments": ("four-stems", "scnet", "demucs", "onnx", "learned-hpss", "bass-split"),
    "Repetition": ("repet-sim", "2dft"),
    "Position and microphones": ("pan", "room", "debleed"),
    "By hand": ("edits", "paint", "follow"),
    "Cleaning up": ("denoise", "dehum", "declick", "fill"),
    "Joining stems": ("merge", "remix"),
}
"""Methods that are in no group, such as plug-ins, follow the groups in the menu."""


class MethodChoice(QWidget):
    def __init__(
        self,
        add_step: Callable[[type[Separator]], object],
        use_recipe: Callable[[Recipe], object],
        save_recipe: Callable[[], object],
    ) -> None:
        super().__init__()
        self._add_step, self._use_recipe = add_step, use_recipe
        where = "It splits the soloed stem, or else the selected step's first stem, or the song."
        classics = [
            Button(text, partial(add_step, METHODS[name]), f"{METHODS[name].summary} {where}", "choice")
            for name, text in _CLASSICS.items()
        ]
        self.methods = Button("More methods", None, f"Add a step with another method. {where}", "choice")
        help = "A ready chain. If there are steps already, you choose whether it is added or replaces them."
        self.recipes = Button("Recipes", None, help, "choice")
        grid = QGridLayout()
        grid.setSpacing(4)
        for index, button in enumerate((*classics, self.methods, self.recipes)):
            button.setMinimumWidth(60)
            grid.addWidget(button, *divmod(index, 2))
            grid.setColumnStretch(index % 2, 1)
        for button in (self.methods, self.recipes):
            button.setMenu(QMenu(button, toolTipsVisible=True))
        self.save = QAction("Save this chain as a recipe…", self)
        self.save.triggered.connect(lambda: save_recipe())
        self.setLayout(column(label("Split by", "heading"), grid, spacing=4))
        # Listing the methods imports them all, which would slow the launch.
        self.methods.menu().aboutToShow.connect(self.list_methods)

    def row_tops(self) -> set[int]:
        """Where each row of buttons begins, in the parent's coordinates."""
        return {self.y() + button.y() for button in self.findChildren(Button)}

    def list_methods(self) -> None:
        menu = _emptied(self.methods.menu())
        groups = {name: title for title, names in _GROUPS.items() for name in names if name not in PLUGIN_OF}
        submenus = {title: _submenu(menu, title) for title in _GROUPS}
        menu.addSeparator()
        for name, method in METHODS.items():
            if name not in _CLASSICS:
                holder = submenus[groups[name]] if name in groups else menu
                holder.addAction(literal(method.title), partial(self._add_step, method)).setToolTip(tip(method.summary))
        for submenu in submenus.values():
            submenu.menuAction().setVisible(not submenu.isEmpty())

    def list_recipes(self, recipes: Sequence[Recipe]) -> None:
        """Those for songs come first, then the experiments in a menu of their own, and then the user's."""
        menu = _emptied(self.recipes.menu())
        bundled = [recipe for recipe in recipes if not recipe.is_users]
        experiments = [recipe for recipe in bundled if any(s.separator.name == "ica" for s in recipe.chain.steps)]
        self._offer(menu, [recipe for recipe in bundled if recipe not in experiments])
        self._offer(_submenu(menu, "Experiments with ICA"), experiments)
        menu.addSeparator()
        self._offer(menu, [recipe for recipe in recipes if recipe.is_users])
        menu.addAction(self.save)

    def _offer(self, menu: QMenu, recipes: Sequence[Recipe]) -> None:
        for recipe in recipes:
            menu.addAction(literal(recipe.title), partial(self._use_recipe, recipe)).setToolTip(tip(recipe.description))


def _submenu(menu: QMenu, title: str) -> QMenu:
    submenu = QMenu(title, menu, toolTipsVisible=True)
    menu.addMenu(submenu)
    return submenu


def _emptied(menu: QMenu) -> QMenu:
    """`clear` alone would leave the submenus behind."""
    for submenu in menu.findChildren(QMenu):
        submenu.deleteLater()
    menu.clear()
    return menu
