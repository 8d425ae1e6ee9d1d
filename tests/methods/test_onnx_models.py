"""The runner, on real ONNX graphs, against SciPy's transforms and filters."""

import hashlib
import json

import numpy as np
import pytest
from onnx import helper
from scipy import signal

import workbench
from tests.onnx_models import (
    RATE,
    SPECTRAL,
    WAVEFORM,
    save_graph,
    write_card,
    write_equalisers,
    write_gains,
    write_quarter,
)
from tests.support import assert_any_cut_gives_the_same_samples, snr_db
from workbench.core.errors import WorkbenchError
from workbench.engine.model_check import true_stems
from workbench.methods.large_models.card import make_card
from workbench.methods.large_models.layouts import separate_segment
from workbench.methods.large_models.onnx_models import Scnet
from workbench.methods.registry import make_separator

RANDOM = np.random.default_rng(0)
AUDIO = np.float32(0.05 * RANDOM.standard_normal((2, 25_000)))


def separate(model, audio=AUDIO, rate=RATE, **settings):
    return workbench.separate(audio, rate, "onnx", model=model, **settings)


def through_scipy(audio, change, window="hann", fft_size=256, hop=64):
    """`change` gets the plain, unscaled spectrogram (channels, bins, frames)."""
    grid = {"window": window, "nperseg": fft_size, "noverlap": fft_size - hop}
    scale = signal.get_window(window, fft_size).sum()
    spectrum = scale * signal.stft(audio.astype(float), **grid)[2]
    return signal.istft(change(spectrum) / scale, **grid)[1][:, : audio.shape[1]]


def assert_same(expected, stem):
    """SciPy has fewer frames at the ends."""
    assert snr_db(expected[:, 300:-300], stem[:, 300:-300]) > 80


def test_a_waveform_model_with_an_output_for_each_stem(tmp_path):
    taps = np.float32(RANDOM.standard_normal((2, 2, 2, 9)) / 20)
    nodes = [helper.make_node("Conv", ["in", f"taps{i}"], [name], pads=[4, 4]) for i, name in enumerate("ab")]
    save_graph(tmp_path / "model.onnx", nodes, [1, 2, 12_000], {"taps0": taps[0], "taps1": taps[1]}, "ab")
    stems = separate(write_card(tmp_path, stems=["a", "b", "c"], **WAVEFORM))
    for name, matrix in zip("ab", taps, strict=True):
        expected = [sum(signal.correlate(AUDIO[c], row[c], "same") for c in range(2)) for row in matrix]
        assert snr_db(np.array(expected), stems[name]) > 80
    np.testing.assert_allclose(sum(stems.values()), AUDIO, atol=1e-6)


@pytest.mark.parametrize(
    ("entries", "window", "scale", "bins", "muted"),
    [
        ({"layout": "spectrogram"}, "hann", 1, 129, 0),
        ({"layout": "spectrogram", "window": "rectangular", "normalized": True}, "boxcar", 1 / 16, 129, 0),
        ({"layout": "mdx-net", "bins": 96, "gain": 1.035}, "hann", 1, 96, 3),
    ],
)
def test_real_and_imaginary_planes(tmp_path, entries, window, scale, bins, muted):
    """Each plane has its own gains, and the tanh shows the scale at which it arrives."""
    gains = RANDOM.uniform(0, 0.5, (2, 4, bins, 1))
    write_gains(tmp_path / "model.onnx", ["batch", 4, bins, 160], gains, saturating=True)
    stems = separate(write_card(tmp_path, stems=["a", "b", "c"], **SPECTRAL, **entries))
    for name, gain in zip("ab", gains, strict=True):

        def change(spectrum, gain=gain):
            seen, result = scale * spectrum[:, :bins], np.zeros_like(spectrum)
            result[:, :bins] = np.tanh(seen.real) * gain[[0, 2]] + 1j * np.tanh(seen.imag) * gain[[1, 3]]
            result[:, :muted] = 0
            return result / scale * entries.get("gain", 1)

        assert_same(through_scipy(AUDIO, change, window), stems[name])


@pytest.mark.parametrize("layout", ["magnitude", "mask"])
def test_magnitudes_in_mono(tmp_path, layout):
    gain = RANDOM.uniform(0, 1, (129, 1))
    write_gains(tmp_path / "model.onnx", [1, 1, 129, "frames"], [gain], saturating=True)
    stems = separate(write_card(tmp_path, stems=["a"], layout=layout, channels=1, **SPECTRAL))

    def change(spectrum):
        return gain * np.tanh(abs(spectrum)) * (spectrum if layout == "mask" else np.exp(1j * np.angle(spectrum)))

    assert list(stems) == ["a", "rest"]
    assert_same(through_scipy(AUDIO, change), stems["a"])


def test_scnet_gets_the_tensor_that_its_makers_compute():
    torch = pytest.importorskip("torch")
    card, seen = Scnet().card(), []
    audio = np.float32(0.1 * RANDOM.standard_normal((2, 486_400)))
    stems = separate_segment(card, lambda tensor: seen.append(tensor) or [np.tile(tensor, (1, 4, 1, 1))], audio)
    spectrum = torch.stft(
        torch.from_numpy(audio / audio.std()), 4096, 1024, window=torch.ones(4096), normalized=True, return_complex=True
    )
    expected = torch.view_as_real(spectrum).permute(0, 3, 1, 2).reshape(1, 4, 2049, 476)
    np.testing.assert_allclose(seen[0], expected.numpy(), atol=1e-4)
    assert snr_db(audio[:, 4096:-4096], stems[3, :, 4096:-4096]) > 80


def test_a_standardized_model_works_alike_at_any_level(tmp_path):
    write_gains(tmp_path / "model.onnx", [1, 2, 12_000], [0.5], saturating=True)
    card = write_card(tmp_path, stems=["a"], standardize=True, **WAVEFORM)
    assert snr_db(separate(card)["a"], 1000 * separate(card, AUDIO / 1000)["a"]) > 80


@pytest.mark.parametrize(("rate", "channels", "samples"), [(44_100, 1, 25_000), (11_025, 5, 9000), (RATE, 2, 1)])
def test_stems_are_shaped_like_any_input_and_add_up_to_it(tmp_path, rate, channels, samples):
    audio = AUDIO[np.arange(channels) % 2, :samples]
    stems = separate(write_equalisers(tmp_path), audio, rate, vocals_db=9, bass_db=-6)
    assert list(stems) == ["drums", "bass", "vocals", "other"]
    assert {stem.shape for stem in stems.values()} == {audio.shape}
    np.testing.assert_allclose(sum(stems.values()), audio, atol=1e-6)


def test_any_cut_gives_the_same_samples(tmp_path):
    separator = make_separator("onnx", {"model": write_equalisers(tmp_path), "vocals_db": 9, "drums_db": -6})
    assert_any_cut_gives_the_same_samples(separator, AUDIO, RATE)


def test_a_slider_trades_leakage_for_fullness_without_running_the_model(tmp_path, monkeypatch):
    card, truths = write_equalisers(tmp_path), true_stems(RATE, 2)
    mixture = sum(truths.values())
    plain = separate(card, mixture)["vocals"]
    monkeypatch.setattr("workbench.engine.onnx_network.OnnxNetwork.run", None)
    assert snr_db(plain, separate(card, mixture, vocals_db=0.001)["vocals"]) > 60
    kept, purity = [], []
    for vocals in (
        separate(card, mixture, vocals_db=-9)["vocals"],
        plain,
        separate(card, mixture, vocals_db=9)["vocals"],
    ):
        voice, band = (
            np.vdot(vocals, part) / np.vdot(part, part) for part in (truths["vocals"], mixture - truths["vocals"])
        )
        kept.append(voice)
        purity.append(voice / band)
    assert kept[0] < 0.8 * kept[1] < 0.64 * kept[2]
    assert purity[0] > purity[1] > purity[2]


def test_an_mdx_net_file_is_found_in_the_table_of_ultimate_vocal_remover(tmp_path, monkeypatch):
    monkeypatch.setattr("workbench.engine.models.check_model", lambda *_: "")
    model = write_gains(tmp_path / "Inst.onnx", ["batch", 4, 1024, 64], [0.5])
    with pytest.raises(WorkbenchError, match=r"needs a model card: write Inst\.json"):
        separate(model)
    settings = {"mdx_n_fft_scale_set": 2560, "mdx_dim_f_set": 1024, "mdx_dim_t_set": 6}
    settings |= {"compensate": 1.04, "primary_stem": "Instrumental"}
    (tmp_path / "model_data").mkdir()
    table = {hashlib.md5(model.read_bytes()).hexdigest(): settings}
    (tmp_path / "model_data" / "model_data.json").write_text(json.dumps(table))
    tone = np.float32([[0.3], [0.2]] * np.sin(np.arange(44_100) / 10))
    stems = separate(model, tone, 44_100)
    assert list(stems) == ["vocals", "instrumental"]
    assert snr_db(0.52 * tone[:, 3000:-3000], stems["instrumental"][:, 3000:-3000]) > 60


GOOD = {"file": "model.onnx", "stems": ["a"], "rate": RATE}


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ([], "must be a JSON object"),
        (GOOD, 'lacks the entry "layout"'),
        (GOOD | {"layout": "waveform"}, 'lacks the entry "segment"'),
        (GOOD | {"layout": "mdx-net"}, 'lacks the entry "fft_size"'),
        (GOOD | {"n_fft": 4}, "no entry 'n_fft'; there are: .*fft_size"),
        (GOOD | {"layout": "mel"}, "layout must be one of waveform"),
        (GOOD | WAVEFORM | {"stems": "vocals"}, "stems must be a list"),
        (GOOD | WAVEFORM | {"stems": ["a", "A"]}, "different names"),
        (GOOD | WAVEFORM | {"file": 3}, "file must be"),
        (GOOD | WAVEFORM | {"segment": 8}, "from 1 to 120 s, and not 8 samples"),
        (GOOD | WAVEFORM | {"fft_size": 512}, "fft_size has no effect"),
        (GOOD | WAVEFORM | {"repository": "a/b", "revision": "main"}, "revision must be a commit"),
        (GOOD | SPECTRAL | {"layout": "mask", "bins": 130}, "gives 129 bins"),
        (GOOD | SPECTRAL | {"layout": "mask", "hop": 256}, "overlaps too little"),
    ],
)
def test_a_bad_card_names_its_fault(entries, message):
    with pytest.raises(WorkbenchError, match=message):
        make_card(entries)


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ({"file": "absent.onnx"}, r"there is no file .*absent\.onnx"),
        ({"file": "card.json"}, "it is no ONNX model"),
        ({"sha256": "0" * 64}, "is not the one that its card describes"),
        ({"channels": 1}, r"takes \[1, 2, any\], but its card calls for \[1, 1, 12000\]"),
        ({"stems": ["a", "b", "c"]}, r"gives 1 stem\(s\), but its card names 3"),
        ({"gain": 20}, "“share” is no part of the mixture"),
    ],
)
def test_a_file_that_does_not_fit_its_card_is_refused(tmp_path, entries, message):
    write_quarter(tmp_path)
    with pytest.raises(WorkbenchError, match=message):
        separate(write_card(tmp_path, **({"stems": ["share"]} | WAVEFORM | entries)))


def test_a_slider_for_a_stem_that_the_model_lacks_is_an_error(tmp_path):
    with pytest.raises(WorkbenchError, match="drums_db has no effect, since the model's stems are share, rest"):
        separate(write_quarter(tmp_path), drums_db=3)


def test_a_card_that_cannot_be_read_says_why(tmp_path):
    (tmp_path / "card.json").write_text('{"file":\n}')
    for model, message in ((tmp_path / "card.json", "no valid JSON.*line 2"), (tmp_path / "x.json", "no such file")):
        with pytest.raises(WorkbenchError, match=message):
            separate(model)
    with pytest.raises(WorkbenchError, match="it has no model yet"):
        workbench.separate(AUDIO, RATE, "onnx")
