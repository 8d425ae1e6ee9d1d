import os
import subprocess
import sys

import h5py
import numpy as np
import pytest

import workbench
from tests.spatial.support import PLAIN, level_db, stored_response, write_sofa
from tests.support import noise, snr_db
from workbench.core.errors import WorkbenchError
from workbench.spatial.sofa import bundled_sofa, read_sofa

RING = [(0, 0, 1), (90, 0, 1), (180, 0, 1), (270, 0, 1)]
RESPONSES = noise(8, 32).reshape(4, 2, 32)
IMPULSE = np.ones(1, np.float32)


def refusal(path):
    with pytest.raises(WorkbenchError) as caught:
        read_sofa(path)
    assert path.name in str(caught.value) and "\n" not in str(caught.value)
    return str(caught.value)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"attributes": {"DataType": "TF", "SOFAConventions": "FreeFieldHRTF"}}, "FreeFieldHRTF"),
        ({"responses": None}, "no Data.IR"),
        ({"responses": np.ones((4, 8, 32))}, "2 ears"),
        ({"responses": 0 * RESPONSES}, "silent"),
        ({"responses": np.nan * RESPONSES}, "missing, infinite"),
        ({"responses": np.ones((4, 2, 9600))}, "0.20 s"),
        ({"responses": "text"}, "no numbers"),
        ({"positions": RING[:3]}, "SourcePosition must be 1 or 4 rows"),
        ({"positions": np.zeros((4, 3))}, "no direction"),
        ({"rate": 0}, "Data.SamplingRate"),
        ({"Data.Delay": [[0, 900_000]]}, "limit is 0.1 s"),
        ({"ListenerView": [[0, 0, 1]]}, "which way"),
    ],
)
def test_an_unusable_set_is_refused_with_its_cause(tmp_path, changes, cause):
    assert cause in refusal(write_sofa(tmp_path / "set.sofa", **{"responses": RESPONSES, "positions": RING, **changes}))


def test_what_is_no_sofa_file_is_refused(tmp_path):
    (tmp_path / "cut.sofa").write_bytes(bundled_sofa().read_bytes()[:300_000])
    (tmp_path / "empty.sofa").touch()
    assert "damaged" in refusal(tmp_path / "cut.sofa")
    assert "not a SOFA file" in refusal(tmp_path / "empty.sofa")
    assert "no such file" in refusal(tmp_path / "gone.sofa")
    if hasattr(os, "mkfifo"):
        os.mkfifo(tmp_path / "pipe.sofa")
        assert "regular file" in refusal(tmp_path / "pipe.sofa")


def test_a_refusal_that_is_never_collected_does_not_crash_the_exit(tmp_path):
    (tmp_path / "text.sofa").write_text("no responses")
    script = """
import gc, pathlib
from workbench.spatial.sofa import read_sofa
def keep_the_refusal_in_a_cycle():
    try:
        read_sofa(pathlib.Path("text.sofa"))
    except Exception as error:
        kept = error
        print(kept)
keep_the_refusal_in_a_cycle()
gc.freeze()
"""
    run = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert (run.returncode, "not a SOFA file" in run.stdout) == (0, True)


@pytest.mark.parametrize("way", ["external link", "soft link", "external storage", "virtual"])
def test_other_files_are_never_read(tmp_path, way):
    other = write_sofa(tmp_path / "other.sofa", RESPONSES, RING)
    with h5py.File(write_sofa(tmp_path / "set.sofa", None, RING), "a") as file:
        if way == "external link":
            file["Data.IR"] = h5py.ExternalLink(str(other), "Data.IR")
        elif way == "soft link":
            file["elsewhere"] = h5py.ExternalLink(str(other), "/")
            file["Data.IR"] = h5py.SoftLink("/elsewhere/Data.IR")
        elif way == "external storage":
            file.create_dataset("Data.IR", (4, 2, 32), "u1", external=[(str(other), 0, 256)])
        else:
            layout = h5py.VirtualLayout((4, 2, 32), "f4")
            layout[:] = h5py.VirtualSource(str(other), "Data.IR", (4, 2, 32))
            file.create_virtual_dataset("Data.IR", layout)
    assert "never followed" in refusal(tmp_path / "set.sofa")


def test_a_small_file_that_declares_a_huge_array_is_not_read(tmp_path):
    with h5py.File(write_sofa(tmp_path / "set.sofa", None, RING), "a") as file:
        file.create_dataset("Data.IR", (2**20, 2, 2**20), "f8", chunks=(1, 1, 64))
    assert "limit" in refusal(tmp_path / "set.sofa")


def heard_from(azimuth, path, rate=48_000, **settings):
    return workbench.spatialize([(IMPULSE, azimuth)], rate, hrtf=path, **{**PLAIN, **settings})


def test_a_turning_head_and_a_still_loudspeaker_give_the_same_directions(tmp_path):
    views = [(1, 0, 0), (0, -1, 0), (-1, 0, 0), (0, 1, 0)]
    path = write_sofa(tmp_path / "set.sofa", RESPONSES, [(0, 0, 1)], ListenerView=views)
    np.testing.assert_allclose(heard_from(90, path), RESPONSES[1], atol=1e-6)


def test_of_several_distances_the_farthest_is_used(tmp_path):
    path = write_sofa(tmp_path / "set.sofa", RESPONSES, [(90, 0, 0.2), (90, 0, 2), (90, 0, 1), (270, 0, 1)])
    np.testing.assert_allclose(heard_from(90, path), RESPONSES[1], atol=1e-6)


def test_a_single_direction_and_stored_delays_work(tmp_path):
    path = write_sofa(tmp_path / "set.sofa", RESPONSES[:1], RING[:1], **{"Data.Delay": [[3, 10]]})
    expected = [np.pad(RESPONSES[0, 0], (3, 7)), np.pad(RESPONSES[0, 1], (10, 0))]
    np.testing.assert_allclose(heard_from(123, path), expected, atol=1e-6)


@pytest.mark.parametrize(
    ("name", "rate", "mirror"),
    [
        ("ku100_48k", 48_000, False),
        ("listen_irc1008_delay_48k", 48_000, False),
        ("fabian_44k", 44_100, False),
        ("surrey_anechoic_48k", 48_000, True),
    ],
)
def test_published_sets(corpus, name, rate, mirror):
    path = corpus / "hrtf" / f"{name}.sofa"
    azimuth, elevation = h5py.File(path)["SourcePosition"][20, :2]
    ears = workbench.spatialize([(IMPULSE, azimuth, elevation)], rate, hrtf=path, **PLAIN)
    for ear, stored in zip(ears, stored_response(path, azimuth, elevation), strict=True):
        assert snr_db(np.pad(stored, (0, len(ear) - len(stored))), ear) > 90
    for left in (60, 90, 135):
        for azimuth, sign in ((left, 1), (-left, -1)):
            levels = level_db(heard_from(azimuth, path, 32_000, mirror=mirror, equalise=True))
            assert sign * (levels[0] - levels[1]) > 5


def test_cartesian_positions_render_like_spherical_ones(corpus):
    paths = [corpus / "hrtf" / f"{name}_44k.sofa" for name in ("fabian", "derived_fabian_cartesian")]
    for place in ((37, 0), (-120.5, 0), (0, 41), (50, 20)):
        assert snr_db(*(workbench.spatialize([(IMPULSE, *place)], 44_100, hrtf=path, **PLAIN) for path in paths)) > 60
