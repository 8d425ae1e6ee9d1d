"""The real loading and inference code, on a tiny untrained HTDemucs. It needs the `neural` extra."""

import json

import numpy as np
import pytest
import soxr

import workbench
from tests.support import RATE, assert_any_cut_gives_the_same_samples, demo, noise, rendered, snr_db, stems_of
from workbench.core.errors import Cancelled, WorkbenchError
from workbench.methods.contract import Layout
from workbench.methods.filter_split import FilterSplit
from workbench.methods.large_models.demucs import Demucs
from workbench.project.model import Project
from workbench.project.steps import Input

pytest.importorskip("demucs")
torch = pytest.importorskip("torch")

SOURCES = ["drums", "bass", "other", "vocals"]
MODEL_RATE = 2000
TINY = {"sources": SOURCES, "samplerate": MODEL_RATE, "use_train_segment": False, "segment": 8}
TINY |= {"channels": 8, "depth": 2, "nfft": 512, "t_layers": 1, "t_heads": 1}


def music_at(rate, seconds=1):
    return soxr.resample(demo(seconds=seconds).T, RATE, rate).T


def write_model(folder, settings=TINY, **metadata):
    """In the layout that the makers' loader reads."""
    from demucs.htdemucs import HTDemucs
    from safetensors.torch import save_file

    torch.manual_seed(0)
    model = HTDemucs(**settings).eval()
    described = {"klass": "demucs.htdemucs.HTDemucs", "args": "[]", "kwargs": json.dumps(settings)}
    save_file(model.state_dict(), folder / Demucs.weights.file, described | metadata)
    return model


@pytest.fixture(autouse=True)
def at_the_tiny_models_rate(monkeypatch):
    monkeypatch.setattr("workbench.methods.large_models.demucs.MODEL_RATE", MODEL_RATE)


@pytest.fixture
def model(tmp_path, monkeypatch):
    """It is untrained, so it is let past the check on first use."""
    monkeypatch.setattr("workbench.engine.models.check_model", lambda *_: "")
    model = write_model(tmp_path)
    workbench.import_weights("demucs", tmp_path)
    return model


def test_each_stem_is_the_models_output_of_that_name(model):
    music, layout = music_at(MODEL_RATE), Layout(MODEL_RATE, 2, MODEL_RATE)
    context = Demucs().context(layout)
    seen = np.pad(music, ((0, 0), (context, Demucs().segment(layout) + context - MODEL_RATE)))
    with torch.no_grad():
        direct = model(torch.from_numpy(seen / seen.std())[None])[0].numpy() * seen.std()
    stems = workbench.separate(music, MODEL_RATE, "demucs")
    assert list(stems) == ["vocals", "drums", "bass", "other"]
    for name in ("vocals", "drums", "bass"):
        assert snr_db(direct[SOURCES.index(name), :, context : context + MODEL_RATE], stems[name]) > 80


def test_another_rate_gives_the_same_stems_without_delay(model):
    music = noise(samples=MODEL_RATE)
    low = workbench.separate(soxr.resample(music.T, MODEL_RATE / 2, MODEL_RATE).T, MODEL_RATE, "demucs")["drums"]
    high = workbench.separate(soxr.resample(music.T, MODEL_RATE / 2, 4800).T, 4800, "demucs")["drums"]
    assert snr_db(soxr.resample(low.T, MODEL_RATE, 4800).T, high) > 25


def test_any_cut_gives_the_same_samples(model):
    assert_any_cut_gives_the_same_samples(Demucs(), music_at(8000, seconds=7), 8000)


@pytest.mark.parametrize(("rate", "channels", "samples"), [(8000, 1, 8000), (48_000, 3, 48_000), (RATE, 2, 1)])
def test_stems_are_shaped_like_any_input_and_add_up_to_it(model, rate, channels, samples):
    audio = music_at(rate)[np.arange(channels) % 2, :samples]
    stems = workbench.separate(audio, rate, "demucs")
    assert {(stem.shape, stem.dtype.name) for stem in stems.values()} == {(audio.shape, "float32")}
    assert all(stem.any(axis=1).all() for stem in stems.values())
    np.testing.assert_allclose(sum(stems.values()), audio, atol=1e-5)


def test_a_dead_channel_a_twin_and_a_dc_offset_change_nothing(model):
    mono = music_at(MODEL_RATE)[:1]
    usual = workbench.separate(mono, MODEL_RATE, "demucs")["drums"]
    for gains in np.float32([[[0], [1]], [[1], [1]]]):
        np.testing.assert_allclose(workbench.separate(gains * mono, MODEL_RATE, "demucs")["drums"], gains * usual)
    assert snr_db(usual, workbench.separate(mono + np.float32(0.3), MODEL_RATE, "demucs")["drums"]) > 30


def test_a_run_can_be_abandoned_halfway_and_taken_up_again(model):
    estimates, reports = rendered(Demucs(), demo(seconds=1)).steps["step-1"].node.estimates, []

    def cancel_soon(fraction):
        reports.append(fraction)
        if len(reports) == 20:
            raise Cancelled

    with pytest.raises(Cancelled):
        estimates.compute_nearest(0, cancel_soon)
    assert not estimates.is_ready(0, RATE)
    assert estimates.compute_nearest(0)
    assert estimates.is_ready(0, RATE)


def test_silence_stays_silent(model):
    assert not np.any(list(workbench.separate(np.zeros(100, np.float32), RATE, "demucs").values()))


def test_its_stems_feed_further_steps(model):
    music = demo(seconds=1)
    plain = stems_of(Demucs(), music)
    split = stems_of(Project.of(Demucs()).with_step(FilterSplit(), (Input("step-1/drums"),)), music)
    np.testing.assert_allclose(split["low"], stems_of(FilterSplit(), plain["drums"])["low"], atol=1e-5)


def test_a_model_that_separates_nothing_is_refused_and_not_installed(tmp_path):
    write_model(tmp_path)
    with pytest.raises(WorkbenchError, match="in the check on the demo, its stem “vocals”"):
        workbench.import_weights("demucs", tmp_path)
    with pytest.raises(WorkbenchError, match="its weights are not installed"):
        workbench.separate(noise(samples=100), RATE, "demucs")


def test_a_file_that_names_other_code_is_refused_without_running_it(tmp_path):
    marker = tmp_path / "made-by-the-file"
    calling = {"klass": "os.mkdir", "args": json.dumps([str(marker)]), "kwargs": "{}"}
    for metadata in (calling, {"structure": json.dumps({"_class": "os.mkdir"})}):
        write_model(tmp_path, **metadata)
        with pytest.raises(WorkbenchError, match="no plain HTDemucs model"):
            workbench.import_weights("demucs", tmp_path)
    assert not marker.exists()


def test_a_damaged_file_or_a_model_of_other_sources_is_refused(tmp_path):
    write_model(tmp_path, TINY | {"sources": ["speech", "noise"]})
    with pytest.raises(WorkbenchError, match="does not find vocals"):
        workbench.import_weights("demucs", tmp_path)
    (tmp_path / Demucs.weights.file).write_bytes(b"not a model")
    with pytest.raises(WorkbenchError, match=r"Cannot read .*safetensors"):
        workbench.import_weights("demucs", tmp_path)
