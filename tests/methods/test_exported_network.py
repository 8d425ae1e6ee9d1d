"""The runner on a trained model: the built-in network, exported in each layout, must sound as `four-stems` does."""

import numpy as np
import pytest
import soxr

import workbench
from tests.exported_network import export
from tests.support import RATE, demo, snr_db, voice
from workbench.core.errors import WorkbenchError
from workbench.engine.models import add_own_model, ready_model
from workbench.methods.four_stems import network
from workbench.methods.stem_sliders import STEMS

LOW_RATE = 16_000
"""It keeps the transforms in the graphs small."""


def song_at(rate):
    """It is long enough for two segments."""
    return soxr.resample((demo(seconds=5.5) + voice(5.5)).T, RATE, rate).T


def assert_sounds_like_four_stems(card, song, rate, names=STEMS):
    stems = workbench.separate(song, rate, "onnx", model=card)
    expected = workbench.separate(song, rate, "four-stems")
    for name in names:
        assert snr_db(expected[name], stems[name]) > 30, name


def let_four_stems_see(monkeypatch, change):
    log_odds = network.log_odds
    monkeypatch.setattr(network, "log_odds", lambda spectrum: log_odds(change(spectrum)))


def verdict(card):
    return ready_model(add_own_model(card)).remarks[0]


@pytest.mark.parametrize("layout", ["waveform", "spectrogram"])
def test_it_passes_the_check_and_gives_the_same_stems(tmp_path, layout):
    card = export(tmp_path, layout, LOW_RATE)
    assert verdict(card).startswith("Checked on the demo: vocals +")
    assert_sounds_like_four_stems(card, song_at(LOW_RATE), LOW_RATE)


def test_as_an_mdx_net_it_passes_the_check_and_gives_the_same_vocals(tmp_path, monkeypatch):
    card = export(tmp_path, "mdx-net", RATE)
    assert verdict(card).startswith("Checked on the demo: vocals +")
    # That layout hides the three lowest bins from the model.
    let_four_stems_see(monkeypatch, lambda spectrum: spectrum * (np.arange(spectrum.shape[-1]) >= 3))
    assert_sounds_like_four_stems(card, song_at(RATE), RATE, ["vocals"])


@pytest.mark.parametrize("layout", ["magnitude", "mask"])
def test_from_magnitudes_it_gives_what_four_stems_gives_without_phases(tmp_path, monkeypatch, layout):
    """The network needs phases to separate well. So this shows that the runner is right, and the check is off."""
    let_four_stems_see(monkeypatch, np.abs)
    assert_sounds_like_four_stems(export(tmp_path, layout, LOW_RATE, check=False), song_at(LOW_RATE)[:1], LOW_RATE)


def test_with_two_names_swapped_it_is_refused(tmp_path):
    with pytest.raises(WorkbenchError, match="“vocals” holds the other"):
        add_own_model(export(tmp_path, "spectrogram", LOW_RATE, stems=["other", "drums", "bass", "vocals"]))
