import re
from itertools import pairwise

import numpy as np
import pytest

from tests.methods.notes_and_hits import blocks_of, bursts, chord, kicks, mixed, scores_db
from tests.support import RATE, assert_any_cut_gives_the_same_samples, demo, noise, rendered, snr_db, stems_of, tone
from workbench.core.errors import WorkbenchError
from workbench.core.parameters import Number
from workbench.engine.scan import read_whole
from workbench.methods.contract import Layout
from workbench.methods.tonal_transient.method import TonalTransient

ALGORITHMS = ("fuzzy", "markov", "threshold")
MODES = {name: TonalTransient(algorithm=name, noise=True) for name in ALGORITHMS}
MODES["budget"] = TonalTransient(algorithm="markov", noise=True, budget=True)
every_mode = pytest.mark.parametrize("separator", MODES.values(), ids=MODES)
every_algorithm = pytest.mark.parametrize("algorithm", ALGORITHMS)


@pytest.fixture(scope="module")
def music():
    return demo(seconds=2.5)


def outputs_of(separator, audio, rate=RATE):
    signals = rendered(separator, audio, rate).stems(with_extras=True)
    return dict(zip(signals, read_whole(list(signals.values())), strict=True))


def energy(audio):
    return np.sum(np.square(audio, dtype=np.float64))


def assert_works(separator, audio, rate=RATE):
    outputs = outputs_of(separator, audio, rate)
    assert all(np.isfinite(output).all() and output.shape == audio.shape for output in outputs.values())
    total = outputs["tonal"] + outputs["transient"] + outputs["residual"]
    np.testing.assert_allclose(total, audio, atol=1e-6 * np.abs(audio).max(), rtol=0)
    blocks = blocks_of(separator, audio, rate)
    separator.trace(blocks[0])
    for plot in separator.inspect(blocks).plots:
        assert np.isfinite(plot.image.values if plot.image else [curve.y for curve in plot.curves]).all()
    return outputs


@every_mode
@pytest.mark.filterwarnings("error")
def test_odd_inputs(separator):
    assert not any(output.any() for output in assert_works(separator, np.zeros((2, 5000), np.float32)).values())
    for audio in (np.ones((1, 30_000), np.float32), noise(1, 1), noise(6, 100)):
        assert_works(separator, audio)


@pytest.mark.parametrize("rate", [8000, 22_050, 96_000, 384_000])
@pytest.mark.parametrize("algorithm", ["fuzzy", "markov"])
def test_a_note_and_hits_come_apart_at_any_rate(algorithm, rate):
    note = tone(440, 1.2, rate, 0.1) * np.hanning(round(1.2 * rate)).astype(np.float32)
    hits, length = np.zeros_like(note), rate // 200
    for seconds in (0.35, 0.8):
        hits[:, round(seconds * rate) :][:, :length] = noise(1, length, level=0.3)
    stems = assert_works(TonalTransient(algorithm=algorithm), note + hits, rate)
    assert snr_db(note, stems["tonal"]) > 12
    assert snr_db(hits, stems["transient"]) > 12


@every_mode
@pytest.mark.filterwarnings("error")
def test_the_level_does_not_matter(separator, music):
    usual = outputs_of(separator, music[:, :40_000])
    for gain in np.float32([2.0**-70, 2.0**70]):
        for name, output in outputs_of(separator, music[:, :40_000] * gain).items():
            assert snr_db(usual[name], output / gain) > 60


NUMBERS = {name: field for name, field in TonalTransient.declared().items() if isinstance(field, Number)}


@pytest.mark.parametrize("name", NUMBERS)
def test_every_number_works_at_both_ends_and_changes_the_sound(name, music):
    field = NUMBERS[name]
    base = TonalTransient(noise=name == "lpc_order")
    low, high = (assert_works(base.changed({name: end}), music[:1, :40_000]) for end in (field.minimum, field.maximum))
    assert min(snr_db(low[output], high[output]) for output in low if low[output].any()) < 20


@every_algorithm
@pytest.mark.parametrize("stem", ["tonal", "transient"])
def test_a_higher_threshold_keeps_less(algorithm, stem, music):
    separator = TonalTransient(algorithm=algorithm)
    low, middle, high = (
        stems_of(separator.changed({f"{stem}_threshold": value}), music)[stem] for value in (0.1, 0.5, 0.95)
    )
    assert energy(low) > energy(middle) > energy(high) > 0
    assert snr_db(low, high) < 20


@pytest.mark.parametrize("algorithm", ["fuzzy", "markov"])
def test_kicks_are_transient_and_bass_notes_are_not(algorithm):
    separator = TonalTransient(algorithm=algorithm)
    assert min(scores_db(separator, *mixed(chord((330,)), kicks(), 0))) > 12
    assert scores_db(separator, *mixed(chord((41.2,)), bursts(2), -10))[0] > 12


def test_persistence_sets_the_shortest_tonal_note():
    note = np.pad(tone(2000, 0.2) * np.hanning(8820).astype(np.float32), ((0, 0), (25_000, 30_000)))
    audio = note + noise(1, note.shape[1], level=0.001)
    short, long = (
        energy(stems_of(TonalTransient(algorithm="markov", persistence_ms=ms, hits_first=False), audio)["tonal"])
        for ms in (50, 500)
    )
    assert short > 0.95 * energy(note)
    assert long < 0.05 * energy(note)


@pytest.mark.parametrize("algorithm", ["fuzzy", "markov"])
def test_white_noise_stays_in_the_residual(algorithm):
    audio = noise(1, 2**17)
    assert energy(stems_of(TonalTransient(algorithm=algorithm), audio)["residual"]) > 0.95 * energy(audio)


@pytest.mark.parametrize("algorithm", ["markov", "threshold"])
def test_segments_agree_where_they_meet(algorithm):
    separator, audio = TonalTransient(algorithm=algorithm), demo(seconds=12)
    layers = [separator.layers(block) for block in blocks_of(separator, audio)]
    overhang = (layers[0].tonal.shape[1] - 2**16) // 2
    for name in ("tonal", "transient"):
        ends = np.array([getattr(part, name)[:, -overhang] for part in layers[:-1]])
        starts = np.array([getattr(part, name)[:, overhang] for part in layers[1:]])
        assert np.sqrt(np.mean((ends - starts) ** 2)) < 0.01 * audio.std()


@every_mode
def test_any_cut_gives_the_same_extras(separator, music):
    assert_any_cut_gives_the_same_samples(separator, music[:, :80_000])


def test_the_noise_is_as_loud_as_the_residual_and_joins_the_coded_result(music):
    outputs = outputs_of(MODES["budget"], music)
    assert energy(outputs["noise"]) == pytest.approx(energy(outputs["residual"]), rel=0.15)
    np.testing.assert_allclose(outputs["coded"], outputs["tonal"] + outputs["transient"] + outputs["noise"], atol=1e-6)


@pytest.mark.parametrize("algorithm", ["markov", "threshold"])
def test_the_budget_is_spent_and_the_reported_snr_is_that_of_the_coded_result(algorithm, music):
    measured = []
    for kbps in (16, 64, 256):
        separator = TonalTransient(algorithm=algorithm, budget=True, kbps=kbps)
        remark = separator.inspect(blocks_of(separator, music)).remarks[-1]
        rate, snr = map(float, re.search(r"([\d.]+) kbit/s.*SNR ([\d.]+) dB", remark).groups())
        measured.append(snr_db(music, outputs_of(separator, music)["coded"]))
        assert 0.93 * kbps < rate <= kbps
        assert snr == pytest.approx(measured[-1], abs=0.06)
    assert np.all(np.diff(measured) > 4)


@pytest.mark.parametrize("settings", [{}, {"kbps": 32}, {"hits_first": False}, {"algorithm": "threshold"}], ids=str)
def test_with_a_budget_both_segments_give_the_same_layers_at_their_seam(settings):
    separator, audio = TonalTransient("markov", budget=True).changed(settings), demo(seconds=3.5)
    blocks = blocks_of(separator, audio)
    layers = [separator.layers(block) for block in blocks]
    overlap = (layers[0].tonal.shape[1] - blocks[0].stop) // 2
    assert len(layers) == 3
    for before, after in pairwise(layers):
        np.testing.assert_allclose(before.tonal[:, -overlap], after.tonal[:, overlap], atol=1e-5)
        np.testing.assert_allclose(before.transient[:, -overlap], after.transient[:, overlap], atol=1e-5)


@pytest.mark.parametrize("past_the_seam", [-1000, 0, 100, 5000])
def test_no_segment_exceeds_its_budget_wherever_the_signal_ends(past_the_seam, music):
    separator, audio = TonalTransient("markov", budget=True, kbps=16), music[:, : 65_536 + past_the_seam]
    for block in blocks_of(separator, audio):
        seconds = (min(block.stop, audio.shape[1]) - block.start) / RATE
        assert sum(separator.layers(block).bits) <= 16_000 * seconds


def test_a_budget_says_where_its_rate_and_snr_are_shown():
    assert "Inspector" in TonalTransient("markov", budget=True).report(Layout(RATE, 1, RATE, 1), None).remarks[-1]


def test_the_index_gives_hits_a_larger_share_of_the_bits():
    separator, shares = TonalTransient(algorithm="markov", budget=True), []
    notes, hits = mixed(chord((220, 277, 330)), bursts(1), 0)
    for audio in (notes + hits / 10, notes / 10 + hits):
        block = blocks_of(separator, audio[None])[1]
        tonal, transient = separator.layers(block).bits
        shares.append(transient / (tonal + transient))
        assert shares[-1] > block.analysis[1] - 0.02
    assert shares[0] < 0.5 < shares[1]


@pytest.mark.parametrize("hits_first", [True, False])
def test_more_bits_bring_the_transient_stem_nearer_to_the_one_without_a_budget(hits_first):
    bells = demo("glockenspiel", seconds=2.5)
    free = stems_of(TonalTransient("markov", hits_first=hits_first), bells)
    nearness = []
    for kbps in (16, 64, 256):
        coded = stems_of(TonalTransient("markov", hits_first=hits_first, budget=True, kbps=kbps), bells)
        assert energy(coded["transient"]) == pytest.approx(energy(free["transient"]), rel=0.15)
        assert snr_db(free["tonal"], coded["tonal"]) > 20
        nearness.append(snr_db(free["transient"], coded["transient"]))
    assert np.all(np.diff(nearness) > 6)


@every_algorithm
def test_the_trace_peaks_at_a_click_and_has_gaps_in_silence(algorithm):
    audio, separator = (
        np.pad(tone(440, 2.0) + tone(1500, 2.0), ((0, 0), (0, RATE))),
        TonalTransient(algorithm=algorithm),
    )
    audio[0, 70_000] += 20
    traces = [separator.trace(block) for block in blocks_of(separator, audio, start=3001)]
    seconds, values = (np.concatenate([getattr(trace, name) for trace in traces]) for name in ("seconds", "values"))
    np.testing.assert_allclose(np.diff(seconds), 1024 / RATE)
    sounding = (seconds > 0.1) & (seconds < 1.9)
    assert seconds[sounding][np.argmax(values[sounding])] == pytest.approx(70_000 / RATE, abs=512 / RATE)
    assert np.isnan(values[seconds > 2.1]).all()


@pytest.mark.parametrize("algorithm", ["fuzzy", "markov"])
def test_pictures_put_a_partial_at_its_frequency_and_a_click_at_its_time(algorithm):
    audio, separator = tone(1000, 4.0, level=0.1), TonalTransient(algorithm=algorithm)
    audio[0, 100_000] += 1
    ridges, trees, _ = separator.inspect(blocks_of(separator, audio, start=70_001, stop=120_000)).plots
    row = np.argmax(ridges.image.values.mean(axis=1))
    assert np.geomspace(*ridges.image.y_edges, len(ridges.image.values) + 1)[row] == pytest.approx(1000, rel=0.03)
    finest = trees.image.values[-1]
    assert np.linspace(*trees.image.x_edges, len(finest) + 1)[np.argmax(finest)] == pytest.approx(1e5 / RATE, abs=0.003)


def test_settings_switch_on_what_they_need():
    coding = TonalTransient().changed({"kbps": 32})
    assert (coding.algorithm, coding.budget, coding.extras()) == ("markov", True, ("coded",))
    assert not coding.changed({"algorithm": "fuzzy"}).budget
    assert TonalTransient().changed({"wavelet": "haar"}).algorithm == "markov"
    assert TonalTransient().changed(TonalTransient().values()) == TonalTransient()
    with pytest.raises(WorkbenchError, match="needs markov or threshold"):
        TonalTransient(budget=True).check(Layout(RATE, 2, RATE))


def test_a_bit_rate_for_fuzzy_masks_is_refused_and_not_ignored():
    with pytest.raises(WorkbenchError, match="needs markov or threshold"):
        stems_of(TonalTransient().changed({"algorithm": "fuzzy", "kbps": 16}), noise())
