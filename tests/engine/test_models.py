"""The check on first use, the permission to load a model, downloads, pip, and the choice of a device."""

import hashlib
import json
import re
import socket
import sys
import threading
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from onnx import TensorProto, helper

import workbench
from tests.onnx_models import (
    FOUR,
    RATE,
    WAVEFORM,
    equalisers,
    save_graph,
    write_card,
    write_equalisers,
    write_gains,
    write_quarter,
)
from tests.pretrained import PUBLISHED, local_hub, register_stand_in
from tests.support import noise, snr_db
from workbench.cli import arguments, run
from workbench.core.errors import Cancelled, WorkbenchError
from workbench.engine import models
from workbench.engine.download import fetch
from workbench.engine.model_check import judge, true_stems
from workbench.engine.onnx_network import OnnxNetwork
from workbench.methods.filter_split import FilterSplit
from workbench.methods.large_models.onnx_models import Scnet
from workbench.methods.networks import onnx_runtime
from workbench.project.model import Project
from workbench.project.steps import MIXTURE, Input, Source
from workbench.project.storage import load_project, save_project

AUDIO = noise(samples=9000)


def command(*words):
    return run.run(arguments.parse(["weights", *map(str, words)]))


@pytest.mark.parametrize("order", [FOUR, ["vocals"], ["instrumental"], ["instrumental", "vocals"], ["bass"]])
def test_a_model_that_separates_passes(tmp_path, order, capsys):
    assert command(write_equalisers(tmp_path, order)) == 0
    assert "Checked on the demo" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("order", "entries", "message"),
    [
        (FOUR, {"stems": ["vocals", "drums", "bass", "other"]}, "its stem “vocals”"),
        (FOUR, {"stems": ["bass", "drums", "other", "vocals"]}, "its stem “bass”"),
        (FOUR, {"stems": ["drums", "bass", "vocals", "other"]}, "its stem “vocals”"),
        (["instrumental"], {"stems": ["vocals"]}, "“vocals” holds the .*wrong order"),
        (["vocals"], {"stems": ["instrumental"]}, "“vocals” holds the .*wrong order"),
        (["vocals"], {"rate": 32_000, "hop": 1024, "fft_size": 4096, "bins": 513, "gain": 4}, "its stem “vocals”"),
        (["vocals"], {"gain": 0.01}, r"“vocals” gains -\d\.\d dB"),
    ],
)
def test_swapped_stems_or_a_wrong_scale_fail(tmp_path, order, entries, message):
    with pytest.raises(WorkbenchError, match=f"model.onnx is refused: in the check on the demo, .*{message}"):
        models.add_own_model(write_equalisers(tmp_path, order, **entries))


def test_the_voice_is_not_so_deep_that_a_good_model_could_take_it_for_a_bass():
    truths = true_stems(RATE, 2)
    voice, hertz = truths["vocals"], np.fft.rfftfreq(truths["vocals"].shape[1], 1 / RATE)
    low = np.fft.irfft(np.fft.rfft(voice) * (hertz < 250))
    verdict = judge({"vocals": voice - low, "drums": truths["drums"], "bass": truths["bass"] + low}, truths)
    assert re.search(r"bass \+[3-9] dB\.$", verdict)


def test_one_missed_part_of_three_is_only_noted_unless_its_stem_holds_something_else():
    truths = true_stems(RATE, 2)
    good = {name: 0.9 * truths[name] for name in ("vocals", "drums", "bass")}
    assert judge(good | {"bass": 0.1 * truths["bass"]}, truths).endswith("Not found there, so judge by ear: bass.")
    for wrong, message in (
        ({"bass": 0.1 * truths["bass"], "drums": 0.1 * truths["drums"]}, "“drums” gains"),
        ({"bass": truths["other"]}, "“bass” holds the other"),
        ({"bass": -truths["bass"]}, "“bass” is no part of the mixture"),
    ):
        with pytest.raises(WorkbenchError, match=message):
            judge(good | wrong, truths)


def test_planes_in_another_order_fail(tmp_path):
    card = write_equalisers(tmp_path, ["vocals"])
    nodes = [helper.make_node("Gather", ["in", "order"], ["x"], axis=1), helper.make_node("Mul", ["x", "g"], ["out"])]
    constants = {"order": [0, 2, 1, 3], "g": np.float32(equalisers(["vocals"])[0])}
    save_graph(tmp_path / "model.onnx", nodes, [1, 4, 513, 64], constants)
    with pytest.raises(WorkbenchError, match="its stem “vocals”"):
        models.add_own_model(card)


def test_a_share_of_the_mixture_is_no_voice_unless_the_card_skips_the_check(tmp_path):
    with pytest.raises(WorkbenchError, match="“vocals” gains"):
        models.add_own_model(write_quarter(tmp_path, stems=["vocals"]))
    stems = workbench.separate(AUDIO, RATE, "onnx", model=write_quarter(tmp_path, stems=["vocals"], check=False))
    np.testing.assert_allclose(stems["accompaniment"], 0.75 * AUDIO, atol=1e-6)


def test_the_check_is_made_once_for_each_file_and_card(tmp_path, monkeypatch):
    checks = []
    monkeypatch.setattr(models, "check_model", lambda *_: checks.append(1) or "")
    for gain, segment, expected in ((0.25, 12_000, 1), (0.25, 12_000, 1), (0.5, 12_000, 2), (0.5, 16_000, 3)):
        stems = workbench.separate(AUDIO, RATE, "onnx", model=write_quarter(tmp_path, gain, segment=segment))
        np.testing.assert_allclose(stems["share"], gain * AUDIO, atol=1e-6)
        assert len(checks) == expected


def test_new_weights_beside_the_same_graph_are_not_served_from_the_cache(tmp_path):
    card = write_card(tmp_path, stems=["share"], **WAVEFORM)
    for gain in (0.25, 0.5):
        (tmp_path / "model.onnx.data").unlink(missing_ok=True)
        external = {"save_as_external_data": True, "location": "model.onnx.data", "size_threshold": 0}
        write_gains(tmp_path / "model.onnx", [1, 2, 12_000], [gain], **external)
        np.testing.assert_allclose(
            workbench.separate(AUDIO, RATE, "onnx", model=card)["share"], gain * AUDIO, atol=1e-6
        )


def test_a_recipe_loads_a_model_only_after_the_user_has_named_it(tmp_path, monkeypatch):
    card, recipe = write_quarter(tmp_path), tmp_path / "recipe.json"
    step = {"id": "step-1", "method": "onnx", "inputs": [{"address": "mixture"}], "parameters": {"model": str(card)}}
    recipe.write_text(json.dumps({"format": "stem-workbench", "version": 2, "steps": [step]}))
    with monkeypatch.context() as patch:
        patch.setattr(models, "_loaded", None)
        with pytest.raises(WorkbenchError, match=r"loads no model by itself.*stem-workbench weights .*card\.json"):
            workbench.separate(AUDIO, RATE, recipe, vocals_db=0)
    assert command(card) == 0
    np.testing.assert_allclose(workbench.separate(AUDIO, RATE, recipe)["share"], AUDIO / 4, atol=1e-6)
    write_quarter(tmp_path, 0.5)
    with pytest.raises(WorkbenchError, match="or has changed"):
        workbench.separate(AUDIO, RATE, recipe)


def test_a_project_keeps_its_chain_while_its_card_is_away(tmp_path):
    card, path = write_quarter(tmp_path), tmp_path / "project.json"
    workbench.save(tmp_path / "song.wav", AUDIO, RATE)
    song = Project((Source(MIXTURE, "mixture", "song", tmp_path / "song.wav"),))
    project = song.with_step(models.add_own_model(card), (Input(),)).with_step(FilterSplit(), (Input("step-1/share"),))
    save_project(path, project.changing_fader("step-1/rest", muted=True), {})
    card.unlink()
    with pytest.raises(WorkbenchError, match=r"the model card .*card\.json cannot be used"):
        workbench.render(path)
    save_project(path, *load_project(path))
    write_quarter(tmp_path)
    np.testing.assert_allclose(workbench.render(path, "mix")[0]["mix"], AUDIO / 4, atol=1e-6)


def test_scnet_is_downloaded_checked_and_gives_its_stems_their_names(tmp_path, monkeypatch, capsys):
    """A model of the published shape stands in for the published file."""
    with local_hub(monkeypatch, tmp_path / "hub"):
        served = tmp_path / f"hub/audiojs/scnet/resolve/{Scnet.weights.revision}/scnet.int8.onnx"
        served.parent.mkdir(parents=True)
        write_gains(served, [1, 4, 2049, 476], equalisers(FOUR, 44_100, 4096))
        assert command("scnet", "--download") == 1
        assert "not the published file" in capsys.readouterr().err
        digest = hashlib.sha256(served.read_bytes()).hexdigest()
        monkeypatch.setattr(Scnet, "weights", replace(Scnet.weights, sha256=digest))
        assert command("scnet", "--download") == 0
    assert "MIT licence" in capsys.readouterr().err
    truths = true_stems(44_100, 2)
    stems = workbench.separate(sum(truths.values()), 44_100, "scnet")
    assert list(stems) == list(truths)
    assert all(snr_db(truths[name], stems[name]) > 2 for name in truths)


def test_a_card_names_its_own_download(tmp_path, monkeypatch):
    with local_hub(monkeypatch, tmp_path / "hub") as (_, requests):
        served = tmp_path / f"hub/some/one/resolve/{'a' * 40}/model.onnx"
        served.parent.mkdir(parents=True)
        digest = hashlib.sha256(write_gains(served, [1, 2, 12_000], [0.25]).read_bytes()).hexdigest()
        source = {"repository": "some/one", "revision": "a" * 40, "sha256": digest, "megabytes": 1}
        card = write_card(tmp_path, stems=["share"], **WAVEFORM, **source)
        with pytest.raises(WorkbenchError, match=r"there is no file.*--download"):
            workbench.separate(AUDIO, RATE, "onnx", model=card)
        assert not requests
        workbench.download_weights(card)
    np.testing.assert_allclose(workbench.separate(AUDIO, RATE, "onnx", model=card)["share"], AUDIO / 4, atol=1e-6)


@pytest.mark.parametrize(
    ("stalls", "raised", "message"), [(True, Cancelled, None), (False, WorkbenchError, "broke off")]
)
def test_a_download_that_stalls_or_breaks_off_leaves_nothing(tmp_path, monkeypatch, stalls, raised, message):
    begun, ended, failures = threading.Event(), threading.Event(), []

    def send_a_part(server):
        with server.accept()[0] as connection:
            connection.recv(4096)
            connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 1000\r\n\r\nsome")
            begun.set()
            if stalls and not ended.wait(20):
                failures.append("the cancellation waited for the server")

    def cancel_once_stalled(fraction):
        if stalls and begun.is_set():
            raise Cancelled

    with socket.create_server(("127.0.0.1", 0)) as server:
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.getsockname()[1]}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=send_a_part, args=(server,), daemon=True).start()
        with pytest.raises(raised, match=message):
            fetch(Scnet.weights, tmp_path / "weights" / "model.onnx", cancel_once_stalled)
        ended.set()
    assert not failures
    assert not list((tmp_path / "weights").iterdir())


def test_a_run_that_would_never_end_is_cancelled(tmp_path):
    value = helper.make_tensor_value_info
    nodes = [helper.make_node("Identity", ["go"], ["on"]), helper.make_node("Sin", ["x"], ["y"])]
    taken = [
        value("turn", TensorProto.INT64, []),
        value("go", TensorProto.BOOL, []),
        value("x", TensorProto.FLOAT, [4]),
    ]
    body = helper.make_graph(
        nodes, "body", taken, [value("on", TensorProto.BOOL, []), value("y", TensorProto.FLOAT, [4])]
    )
    loop = helper.make_node("Loop", ["turns", "yes", "in"], ["out"], body=body)
    network = OnnxNetwork(save_graph(tmp_path / "model.onnx", [loop], [4], {"turns": 2**60, "yes": True}))
    reports = []

    def cancel_soon(fraction):
        reports.append(fraction)
        if len(reports) == 2:
            raise Cancelled

    with pytest.raises(Cancelled):
        network.run(np.ones(4, np.float32), cancel_soon)


@pytest.mark.parametrize(("device", "first"), [("", "CUDAExecutionProvider"), ("cpu", "CPUExecutionProvider")])
def test_a_gpu_provider_comes_first_unless_the_user_wants_the_cpu(tmp_path, monkeypatch, device, first):
    runtime, asked = onnx_runtime(), []
    session = runtime.InferenceSession(write_gains(tmp_path / "model.onnx", [1, 2, 9], [1.0]))
    installed = ["AzureExecutionProvider", "CUDAExecutionProvider", "CPUExecutionProvider"]
    monkeypatch.setenv("STEM_WORKBENCH_DEVICE", device)
    monkeypatch.setattr(runtime, "get_available_providers", lambda: installed)
    monkeypatch.setattr(runtime, "InferenceSession", lambda *_, providers: asked.extend(providers) or session)
    assert OnnxNetwork(tmp_path / "model.onnx").device == "CPU"
    assert (asked[0], asked[-1]) == (first, "CPUExecutionProvider")


def test_one_command_installs_the_extra_with_pip_and_then_the_weights(tmp_path, monkeypatch, capsys):
    """The real pip runs, on a folder of one wheel and into a folder of its own."""
    method, target = register_stand_in(monkeypatch)[0], tmp_path / "site"
    monkeypatch.setattr(method, "weights", replace(method.weights, modules=("tiny_extra",)))
    monkeypatch.setattr("importlib.metadata.requires", lambda _: ["absent", 'tiny-extra>=1; extra == "neural"'])
    for name, setting in {
        "NO_INDEX": 1,
        "FIND_LINKS": tmp_path,
        "TARGET": target,
        "DISABLE_PIP_VERSION_CHECK": 1,
    }.items():
        monkeypatch.setenv(f"PIP_{name}", str(setting))
    monkeypatch.syspath_prepend(target)
    assert command("stand-in", "--install") == 1
    message = capsys.readouterr().err
    assert "No matching distribution" in message
    assert sys.executable in message

    with zipfile.ZipFile(tmp_path / "tiny_extra-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("tiny_extra.py", "")
        wheel.writestr("tiny_extra-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: tiny-extra\nVersion: 1\n")
        wheel.writestr("tiny_extra-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr("tiny_extra-1.dist-info/RECORD", "")
    with local_hub(monkeypatch, tmp_path / "hub") as (published, _):
        published.write_text(PUBLISHED)
        assert command("stand-in", "--install") == 0
    assert list(workbench.separate(AUDIO, RATE, "stand-in")) == ["share", "rest"]
