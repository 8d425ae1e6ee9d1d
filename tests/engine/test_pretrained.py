"""Weights, the disk cache and the order of work, on a stand-in for a large model."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

import workbench
from tests.pretrained import SEGMENT, install_gain, local_hub, register_stand_in
from tests.support import RATE, assert_any_cut_gives_the_same_samples, noise, rendered
from workbench.cli import arguments, run
from workbench.core.errors import Cancelled, WorkbenchError
from workbench.engine.models import download_weights
from workbench.engine.weights import weights_path
from workbench.io import disk_cache
from workbench.project.model import Project
from workbench.project.steps import Input

AUDIO = noise(samples=6 * SEGMENT - 7)


@pytest.fixture
def stand_in(monkeypatch):
    return register_stand_in(monkeypatch)


@pytest.fixture
def installed(stand_in, tmp_path):
    install_gain(tmp_path)
    return stand_in


@pytest.fixture
def hub(monkeypatch, tmp_path):
    with local_hub(monkeypatch, tmp_path / "hub") as served:
        yield served


def share(audio=AUDIO):
    return workbench.separate(audio, RATE, "stand-in")["share"]


def command(*words):
    return run.run(arguments.parse(["weights", *map(str, words)]))


def test_any_cut_gives_the_same_samples(installed):
    assert_any_cut_gives_the_same_samples(installed[0](), AUDIO)


def test_segments_that_disagree_are_faded_into_each_other(installed):
    gain = share(np.ones(3 * SEGMENT, np.float32))
    np.testing.assert_allclose(gain[[0, SEGMENT, SEGMENT * 3 // 2, -1]], [0.25, 0.375, 0.5, 0.25], atol=1e-3)
    assert np.abs(np.diff(gain)).max() < 1e-3


def test_threads_and_later_engines_share_each_run(installed):
    method, runs = installed
    stem = rendered(method(), AUDIO).stems()["share"]
    with ThreadPoolExecutor(4) as pool:
        first, *_ = pool.map(lambda _: stem.read(0, stem.length), range(4))
    np.testing.assert_array_equal(share(AUDIO.copy()), first)
    assert sorted(runs) == list(range(0, 6 * SEGMENT, SEGMENT))


def test_other_audio_or_other_weights_are_not_served_from_the_cache(installed, tmp_path):
    before = share()
    np.testing.assert_allclose(share(-AUDIO), -before, atol=1e-6)
    install_gain(tmp_path, 0.125)
    np.testing.assert_allclose(share(), before / 2, atol=1e-6)


@pytest.mark.parametrize("size", [0, 40, 5000])
def test_a_damaged_cache_file_is_computed_again(installed, size):
    before, victim = share(), next(disk_cache.arrays_folder().iterdir())
    victim.write_bytes(victim.read_bytes()[:size])
    np.testing.assert_array_equal(share(), before)
    assert len(installed[1]) == 7


def test_the_cache_stays_under_its_cap(installed, monkeypatch):
    monkeypatch.setattr(disk_cache, "MAX_BYTES", 400_000)
    share()
    assert 0 < sum(path.stat().st_size for path in disk_cache.arrays_folder().iterdir()) <= 400_000


def test_it_works_where_the_cache_cannot_be_written(installed):
    disk_cache.arrays_folder().write_text("not a folder")
    np.testing.assert_allclose(share()[:, :100], AUDIO[:, :100] / 4, atol=1e-6)
    assert len(installed[1]) == 6


def test_work_starts_at_the_playhead_and_prefers_what_follows_it(installed):
    method, runs = installed
    estimates = rendered(method(), AUDIO).steps["step-1"].node.estimates
    assert estimates.compute_nearest(3 * SEGMENT + 5)
    assert estimates.is_ready(3 * SEGMENT + 2000, 4 * SEGMENT - 2000)
    assert not estimates.is_ready(3 * SEGMENT, 4 * SEGMENT - 2000)
    while estimates.compute_nearest(3 * SEGMENT + 5):
        pass
    assert [start // SEGMENT for start in runs] == [3, 4, 5, 2, 1, 0]
    assert estimates.fraction_done == 1


def test_nothing_is_downloaded_until_the_user_asks(stand_in, hub, capsys):
    published, requests = hub
    published.write_text("0.5")
    with pytest.raises(WorkbenchError, match=r"weights stand-in --download.*huggingface.co/someone/model"):
        share()
    assert command("stand-in") == 1
    assert not requests
    assert command("stand-in", "--download") == 0
    assert capsys.readouterr().out.strip() == str(weights_path(stand_in[0]))
    np.testing.assert_allclose(share()[:, :100], AUDIO[:, :100] / 2, atol=1e-6)


def test_a_failed_or_cancelled_download_keeps_the_weights_that_were_there(installed, hub):
    def cancel(fraction):
        raise Cancelled

    with pytest.raises(WorkbenchError, match=r"Cannot download.*404"):
        workbench.download_weights("stand-in")
    hub[0].write_text("0.75")
    with pytest.raises(WorkbenchError, match="what arrived is not the published file"):
        workbench.download_weights("stand-in")
    hub[0].write_text("0.5")
    with pytest.raises(Cancelled):
        download_weights(installed[0], cancel)
    assert [path.read_text() for path in weights_path(installed[0]).parent.iterdir()] == ["0.25"]


def test_a_folder_must_hold_one_usable_file(stand_in, tmp_path, capsys):
    for folder, message in ((tmp_path / "absent", "Cannot read"), (tmp_path, "must hold gain.txt")):
        assert command("stand-in", "--from", folder) == 1
        assert message in capsys.readouterr().err
    (tmp_path / "renamed.txt").write_text("words")
    with pytest.raises(WorkbenchError, match=r"Cannot read .*renamed.txt"):
        workbench.import_weights("stand-in", tmp_path)
    (tmp_path / "renamed.txt").write_text("0.5")
    assert command("stand-in", "--from", tmp_path) == 0


def test_weights_that_were_damaged_later_can_be_fetched_again(installed):
    weights_path(installed[0]).write_text("words")
    with pytest.raises(WorkbenchError, match=r"unusable.*--download"):
        share()


def test_without_its_extra_a_method_says_how_to_install_it(stand_in, monkeypatch):
    monkeypatch.setattr(stand_in[0], "weights", replace(stand_in[0].weights, modules=("no_such_module",)))
    for attempt in (share, lambda: workbench.download_weights("stand-in")):
        with pytest.raises(WorkbenchError, match=r"needs no_such_module.*`stem-workbench weights stand-in --install`"):
            attempt()


def test_two_models_in_a_chain_are_each_loaded_once(monkeypatch, tmp_path):
    methods, loads = [register_stand_in(monkeypatch, called=name)[0] for name in ("one", "two")], []
    (tmp_path / "gain.txt").write_text("0.25")
    for method in methods:
        workbench.import_weights(method.name, tmp_path)
        monkeypatch.setattr(method, "load", lambda path: loads.append(path.parent.name) or 0.25)
    chain = Project.of(methods[0]()).with_step(methods[1](), (Input("step-1/rest"),))
    for _ in range(3):
        rendered(chain, AUDIO).require_complete()
    assert loads == ["one", "two"]


def test_a_new_version_of_a_method_is_not_served_from_the_disk(installed, monkeypatch):
    method, runs = installed
    share()
    monkeypatch.setattr(method, "version", 2)
    share()
    assert len(runs) == 12
