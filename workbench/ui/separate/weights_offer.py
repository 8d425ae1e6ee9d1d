"""The parts of a step's card that ask before a large model is fetched or loaded."""

from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from workbench.app.inference import Inference
from workbench.core.errors import WorkbenchError
from workbench.core.messages import shown
from workbench.engine.extras import lacks_extra
from workbench.engine.weights import MissingWeights, is_installed, offer, weights_of
from workbench.methods.contract import Offer, Separator
from workbench.methods.large_models.finding import OwnModel
from workbench.methods.large_models.onnx_models import Onnx
from workbench.methods.registry import METHODS
from workbench.project.steps import Step
from workbench.ui.widgets.basics import Button, column, label, row, show_text


class ModelControls(QWidget):
    """It stays hidden for a method without a large model."""

    def __init__(self) -> None:
        super().__init__()
        self.hide()

    def refresh(self, step: Step, problem: WorkbenchError | None) -> None: ...


def model_controls(inference: Inference, step: Step) -> ModelControls:
    if isinstance(step.separator, Onnx):
        return OwnModelChoice(inference, step.id)
    return WeightsOffer(inference, type(step.separator)) if step.separator.weights else ModelControls()


class WeightsOffer(ModelControls):
    def __init__(self, inference: Inference, method: type[Separator]) -> None:
        super().__init__()
        self._inference, self._method, self._weights = inference, method, weights_of(method)
        self.download = Button("Download", lambda: inference.download(method), "Needed only once.", "small")
        self.choose = Button("From a folder…", self._choose, f"One that holds {self._weights.file}.", "small")
        self.terms = label("", wrap=True)
        self.setLayout(column(self.terms, row(self.download, self.choose)))

    def refresh(self, step: Step, problem: WorkbenchError | None) -> None:
        self.setVisible(isinstance(problem, MissingWeights))
        if not isinstance(problem, MissingWeights):
            return
        needs_pip = lacks_extra(self._weights)
        packages = " Before that, pip adds what is lacking to the app's Python. That can be gigabytes." * needs_pip
        self.terms.setText(describe_download(self._method) + packages)
        self.download.show_text("Install and download" if needs_pip else "Download")
        self.choose.setVisible(not needs_pip)

    def _choose(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, f"The folder with {self._weights.file}"):
            self._inference.take_from(self._method, Path(folder))


class OwnModelChoice(ModelControls):
    def __init__(self, inference: Inference, step_id: str) -> None:
        super().__init__()
        self._inference, self._step_id, self._model = inference, step_id, OwnModel()
        help = "A model card, or an MDX-Net file in Ultimate Vocal Remover's folder. It is first checked on the demo."
        self.choose = Button("Choose a model…", self._choose, help, "small")
        self.allow = Button("Load it", lambda: self._use(self._model.path), "Only if you trust its source.", "small")
        self.path = label("", "muted", wrap=True)
        self.setLayout(column(self.path, row(self.allow, self.choose)))

    def refresh(self, step: Step, problem: WorkbenchError | None) -> None:
        assert isinstance(step.separator, Onnx)
        self._model, awaits_consent = step.separator.model, isinstance(problem, MissingWeights)
        source = self._model.card.download if self._model.card else None
        # Whoever is asked for consent should see all that it covers.
        lines = [self._model.path if problem else Path(self._model.path).name]
        if awaits_consent and source:
            lines.append(f"If it is missing, it is downloaded from huggingface.co/{source.repository}. {source.terms}")
        show_text(self.path, "\n".join(map(shown, lines)))
        self.allow.setVisible(awaits_consent)
        self.show()

    def _choose(self) -> None:
        folder = str(Path(self._model.path).parent)
        path, _ = QFileDialog.getOpenFileName(self, "Choose a model", folder, "Model cards and models (*.json *.onnx)")
        if path:
            self._use(path)

    def _use(self, path: str) -> None:
        self._inference.use_own_model(self._step_id, Path(path))


def describe_download(method: type[Separator]) -> str:
    return f"The download is {offer(method)}. {weights_of(method).terms or 'See that page for its terms.'}"


def offer_texts(offered: Offer) -> tuple[str, str]:
    """The text and the tooltip of an offer's button. One that starts a download says so."""
    method = METHODS.get(offered.method)
    if not offered.replaces or not method:
        return offered.label, ""
    help = f"Use {method.title} in this step. Sliders and faders stay, and Undo brings this method back."
    if is_installed(method):
        return offered.label, help
    return f"{offered.label}\nDownload {weights_of(method).megabytes} MB", f"{help} {describe_download(method)}"
