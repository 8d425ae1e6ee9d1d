"""A pretrained method that needs no PyTorch, for testing all that surrounds a model."""

import threading
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from hashlib import sha256
from http.server import HTTPServer, SimpleHTTPRequestHandler

import workbench
from workbench.methods.contract import Separator, Weights
from workbench.methods.registry import METHODS

SEGMENT = 20_000
PUBLISHED = "0.5"
"""What the stand-in's weights file holds at its pinned revision."""


def register_stand_in(monkeypatch, before_each_run=lambda start: None, called="stand-in"):
    """The method, whose weights file holds one gain, and a list that gains the start of each segment it runs on."""
    runs = []

    @dataclass(frozen=True)
    class StandIn(Separator):
        name = called
        title = "Stand-in"
        summary = "Takes a share of the input, twice as large in every other segment."
        weights = Weights(
            "someone/model", "c0ffee", "gain.txt", sha256(PUBLISHED.encode()).hexdigest(), 1, "neural", ("numpy",)
        )

        @classmethod
        def load(cls, path):
            return float(path.read_text())

        def stems(self, layout):
            return ("share", "rest")

        def context(self, layout):
            return 4000

        def segment(self, layout):
            return SEGMENT

        def estimate(self, block, progress):
            before_each_run(block.start)
            runs.append(block.start)
            return block.inputs[0][None] * block.model * (1 + block.start // SEGMENT % 2)

        def render(self, block):
            return [block.analysis[0], block.core(block.inputs[0]) - block.analysis[0]]

    monkeypatch.setitem(METHODS, StandIn.name, StandIn)
    return StandIn, runs


def install_gain(folder, gain=0.25):
    (folder / "gain.txt").write_text(str(gain))
    workbench.import_weights("stand-in", folder)


@contextmanager
def local_hub(monkeypatch, folder):
    """Serves a folder in place of Hugging Face. Yields the stand-in's file there, and the list of paths requested."""
    requests = []

    class Handler(SimpleHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            super().do_GET()

        def log_message(self, *_):
            pass

    published = folder / "someone/model/resolve/c0ffee/gain.txt"
    published.parent.mkdir(parents=True)
    with HTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as server:
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield published, requests
        finally:
            server.shutdown()
