"""The part of a step's card that asks before a pretrained method's weights are fetched."""

from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from workbench.app.inference import Inference
from workbench.engine.weights import offer
from workbench.methods.contract import Separator
from workbench.ui.widgets.basics import Button, column, label, row


class WeightsOffer(QWidget):
    def __init__(self, inference: Inference, method: type[Separator]) -> None:
        super().__init__()
        assert method.weights
        self._file = method.weights.file
        self._inference, self._method = inference, method
        self.download = Button("Download", lambda: self._inference.download(method), "Needed only once.", "small")
        self.choose = Button("From a folder…", self._choose, f"One that holds {self._file}.", "small")
        terms = label(f"The download is {offer(method)}. See that page for their terms.", wrap=True)
        self.setLayout(column(terms, row(self.download, self.choose)))

    def _choose(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, f"The folder with {self._file}"):
            self._inference.take_from(self._method, Path(folder))
