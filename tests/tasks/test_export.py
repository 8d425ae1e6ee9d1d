import numpy as np
import pytest
import soundfile

import workbench
from tests.labelled import COVER, probe, tagged
from tests.support import RATE, noise, snr_db, tone
from workbench.core.errors import Cancelled
from workbench.engine.signals import ArraySignal
from workbench.io.encoding.encoder import FORMATS
from workbench.project.steps import MIXTURE, Source
from workbench.tasks.export import export, targets_in

LOUD, QUIET = tone(440, level=1.8), tone(880, level=0.2)


def exported(folder, format, span=None):
    signals = {"loud": ArraySignal(LOUD, RATE), "quiet": ArraySignal(QUIET, RATE)}
    outcome = export(targets_in(folder, signals, FORMATS[format]), FORMATS[format], span)
    return [workbench.load(path)[0] for path in outcome.paths], outcome.notices


def test_float_wav_holds_a_selection_exactly_even_over_full_scale(tmp_path):
    (loud, _), notices = exported(tmp_path, "wav", (100, 9000))
    np.testing.assert_array_equal(loud, LOUD[:, 100:9000])
    assert (soundfile.info(tmp_path / "loud.wav").subtype, notices) == ("FLOAT", ())


@pytest.mark.parametrize("format", [name for name in FORMATS if name != "wav"])
def test_other_formats_get_one_shared_gain_and_say_so(tmp_path, format):
    (loud, quiet), (notice,) = exported(tmp_path, format)
    gain = 10 ** (-float(notice.split(" by ")[1].split()[0]) / 20)
    assert np.abs(loud).max() < 1
    assert min(snr_db(gain * LOUD, loud), snr_db(gain * QUIET, quiet)) > 30


def test_cancelling_leaves_the_old_file_and_nothing_else(tmp_path):
    def cancel(fraction):
        if fraction > 0.4:
            raise Cancelled

    (tmp_path / "a.wav").write_text("old")
    signals = dict.fromkeys("ab", ArraySignal(noise(1, 20 * RATE), RATE))
    with pytest.raises(Cancelled):
        export(targets_in(tmp_path, signals, FORMATS["wav"]), FORMATS["wav"], progress=cancel)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a.wav": "old"}


def test_a_stem_name_cannot_leave_the_folder(tmp_path):
    (path,) = targets_in(tmp_path, {"../../up/é": ArraySignal(LOUD, RATE)}, FORMATS["wav"])
    assert path.parent == tmp_path
    assert path.name.endswith("é.wav")


def test_an_input_that_has_gone_costs_only_its_tags(tmp_path):
    sources = [Source(MIXTURE, "mixture", "song", tmp_path / "moved.mp3")]
    outcome = export({tmp_path / "stem.wav": ArraySignal(QUIET, RATE)}, FORMATS["wav"], sources=sources)
    np.testing.assert_array_equal(workbench.load(tmp_path / "stem.wav")[0], QUIET)
    assert "tags were left out" in outcome.notices[0]


def test_a_cover_too_large_for_flac_is_left_out_with_a_notice(tmp_path):
    sources = [Source(MIXTURE, "mixture", "song", tagged(tmp_path / "song.mp3", cover=COVER + bytes(2**24)))]
    outcome = export({tmp_path / "stem.flac": ArraySignal(QUIET, RATE)}, FORMATS["flac"], sources=sources)
    found = probe(tmp_path / "stem.flac")
    assert (found.cover, found.tags["title"]) == (None, "Jóga (stem)")
    assert "cover was left out" in outcome.notices[0]
