import csv
import io
import json
import signal

import pytest
import soundfile

import workbench
from tests.support import noise, tone
from workbench.cli.arguments import parse
from workbench.cli.run import run
from workbench.project.recipes import find_recipe

RATE = 8000
TRUE = {"bass": tone(600, rate=RATE), "vocals": tone(1500, rate=RATE)}
GIVEN = {"=lead, 1": TRUE["vocals"] + noise(1, RATE), "bass": TRUE["bass"] + 0.1 * TRUE["vocals"]}


def write(folder, stems, rate=RATE):
    folder.mkdir(parents=True, exist_ok=True)
    for name, audio in stems.items():
        soundfile.write(folder / f"{name}.wav", audio.T, rate, "FLOAT")


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    for song in ("one", "two"):
        write(tmp_path / "true" / song, TRUE | {"mixture": sum(TRUE.values())})
        write(tmp_path / "given" / song, GIVEN)
    return lambda line: (run(parse(line.split())), *capsys.readouterr())


def test_json_holds_the_figures_of_the_python_interface_and_null_for_undefined(command, tmp_path):
    write(tmp_path / "given/one", {"residual": noise(1, RATE)})
    code, out, _ = command("score --references true/one --estimates given/one --json")
    scores = json.loads(out, parse_constant=pytest.fail)
    assert code == 0
    assert scores["=lead, 1"].pop("references") == ["vocals"]
    assert scores["=lead, 1"] == pytest.approx(workbench.score(TRUE, GIVEN, RATE)["=lead, 1"])
    assert scores["residual"]["sdr"] is None


def test_the_table_names_variants_and_shows_bounds(command):
    _, out, _ = command("score --references true --estimates given/one --metrics sdr,si_sdr --bounds")
    first, second = (block.splitlines() for block in out.split("\n\n"))
    assert (first[0], second[0]) == ("Scale-invariant", "BSS Eval v3 sources")
    assert first[5].split() == ["bass", "bass", "20.00"]
    assert first[6].split()[0] == "floor"
    assert float(first[6].split()[1]) == 0


def test_a_folder_of_songs_goes_on_past_a_bad_one_and_names_stay_text(command, tmp_path):
    write(tmp_path / "given/stray", GIVEN)
    code, out, err = command("score --references true --estimates given --metrics snr --csv")
    rows = list(csv.DictReader(io.StringIO(out)))
    assert (code, err.count("\n")) == (1, 1)
    assert "no song called 'stray'" in err
    assert [(row["song"], row["stem"]) for row in rows] == [
        (s, n) for s in ("one", "two") for n in ("'=lead, 1", "bass")
    ]
    _, out, _ = command("score --references true --estimates given --metrics snr --json")
    assert json.loads(out)["median"]["bass"]["snr"] == pytest.approx(float(rows[1]["snr"])) == pytest.approx(20)


@pytest.mark.parametrize(
    ("audio", "rate", "message"),
    [
        (noise(1, 7000), RATE, "7000 samples,"),
        (noise(1, RATE), 16_000, "16000 samples a second"),
        (noise(2, RATE), RATE, "2 ch"),
    ],
)
def test_a_file_that_does_not_fit_is_named(command, tmp_path, audio, rate, message):
    write(tmp_path / "given/one", {"bass": audio}, rate)
    code, out, err = command("score --references true/one --estimates given/one")
    assert (code, out, err.count("\n")) == (1, "", 1)
    assert f"{tmp_path / 'given/one/bass.wav'} has {message}" in err


def test_a_median_has_one_target_and_a_count(command, tmp_path):
    write(tmp_path / "given/two", {"=lead, 1": GIVEN["bass"]})
    (tmp_path / "given/two/bass.wav").unlink()
    line = "score --references true --estimates given --metrics snr"
    scores = json.loads(command(f"{line} --json")[1])
    assert [song["=lead, 1"]["references"] for song in scores["songs"].values()] == [["vocals"], ["bass"]]
    assert scores["no_median"] == ["=lead, 1"]
    assert scores["median"] == {"bass": {"snr": pytest.approx(20), "count": {"snr": 1}, "references": ["bass"]}}
    table = command(line)[1]
    assert "median of 1  bass" in table
    assert "=lead, 1: It has no median" in table


def test_a_pair_gives_a_set_of_songs_one_target(command, tmp_path):
    for song, audio in zip(("one", "two"), GIVEN.values(), strict=True):
        write(tmp_path / "low" / song, {"low": audio})
    median = json.loads(command("score --references true --estimates low --pair low=bass --json")[1])["median"]["low"]
    assert (median["references"], median["count"]["snr"]) == (["bass"], 2)


def test_every_format_carries_flags_and_marks_clamped_values(command, tmp_path):
    write(tmp_path / "odd", {"bass": GIVEN["=lead, 1"], "vocals": TRUE["vocals"]})
    line = "score --references true/one --estimates odd --metrics snr"
    table = command(line)[1]
    assert ">140" in table
    assert "bass: It looks swapped: against vocals" in table
    scores = json.loads(command(f"{line} --json")[1])
    assert (scores["bass"]["flags"][0]["kind"], scores["vocals"]["clamped"]) == ("swapped", ["snr"])
    rows = csv.DictReader(io.StringIO(command(f"{line} --csv")[1]))
    assert [(row["clamped"], row["flags"]) for row in rows] == [("", "swapped"), ("snr", "copy")]


@pytest.mark.parametrize("again", ["--estimates given/two", "--references true/two"])
def test_a_folder_given_twice_is_refused(command, capsys, again):
    with pytest.raises(SystemExit, match="2"):
        command(f"score --references true/one --estimates given/one {again}")
    assert "given twice" in capsys.readouterr().err


def test_no_other_repeated_option_is_dropped(command):
    line = "score --references true/one --estimates given/one"
    assert {"snr", "sdr"} <= set(json.loads(command(f"{line} --metrics snr --metrics sdr --json")[1])["bass"])
    assert "names 'bass' twice" in command(f"{line} --pair bass=bass --pair bass=vocals")[2]


def test_trim_scores_the_shared_length(command, tmp_path):
    write(tmp_path / "given/one", {"bass": GIVEN["bass"][:, :4000]})
    _, out, _ = command("score --references true/one --estimates given/one --trim --metrics snr --json")
    assert json.loads(out)["bass"]["snr"] == pytest.approx(20)


@pytest.mark.parametrize("inputs", ["true", "true/one/mixture.wav --references true/one --pair low=bass"])
def test_tune_writes_a_recipe(command, inputs):
    line = f"tune {inputs} --method filter-split --vary cutoff_hz --set transition_hz=300 -o tuned.json"
    assert command(line)[0] == 0
    separator = find_recipe("tuned.json").chain.steps[0].separator
    assert 600 < separator.cutoff_hz < 1500
    assert separator.transition_hz == 300
    assert "--overwrite" in command(line)[2]


def test_tune_says_which_pairs_it_tuned_for(command):
    out = command("tune true --method filter-split --vary cutoff_hz --pair high= -o tuned.json")[1]
    assert "  for low = bass in 2 song(s)\n" in out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("true/one/mixture.wav", "comes without references"),
        ("true --vary speed", "these can: cutoff_hz"),
        ("true --pair low=tuba", "no reference 'tuba'"),
        ("given/one/bass.wav --references true", "no song called 'bass'"),
    ],
)
def test_tune_explains_what_is_wrong(command, tmp_path, arguments, message):
    code, _, err = command(f"tune {arguments} --method filter-split -o tuned.json")
    assert (code, message in err, (tmp_path / "tuned.json").exists()) == (1, True, False), err
