"""What the inspector can show for a selection, as plain data. To add a view, subclass `Inspection` and list it here."""

from workbench.spectrograms.inspector.base import Inspection, SelectedAudio
from workbench.spectrograms.inspector.common_fate import CommonFatePatch
from workbench.spectrograms.inspector.modulation import ModulationSpectrum
from workbench.spectrograms.inspector.scale_rate import ScaleRateMap
from workbench.spectrograms.inspector.spectrum import Spectrum

__all__ = ["INSPECTIONS", "Inspection", "SelectedAudio"]

INSPECTIONS: tuple[type[Inspection], ...] = (Spectrum, ModulationSpectrum, CommonFatePatch, ScaleRateMap)
