import pytest

from workbench.cli import arguments, run


@pytest.fixture
def command(capsys, monkeypatch, tmp_path):
    """Runs a command in this process, in an empty folder, and gives its exit code, output and error lines."""
    monkeypatch.setattr("signal.signal", lambda *_: None)
    monkeypatch.chdir(tmp_path)

    def call(*words):
        code = run.run(arguments.parse(list(map(str, words))))
        output = capsys.readouterr()
        return code, output.out, output.err.splitlines()

    return call
