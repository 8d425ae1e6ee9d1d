import pytest

from workbench.core.errors import WorkbenchError
from workbench.io.digest import file_digest
from workbench.io.folders import cache_folder, state_folder


@pytest.mark.parametrize(
    ("folder", "variable"), [(cache_folder, "STEM_WORKBENCH_CACHE"), (state_folder, "STEM_WORKBENCH_STATE")]
)
def test_folders_follow_their_variables(tmp_path, monkeypatch, folder, variable):
    monkeypatch.setenv(variable, str(tmp_path))
    assert folder() == tmp_path
    monkeypatch.delenv(variable)
    assert "stem-workbench" in folder().parts


def test_digest_is_sha256(tmp_path):
    (tmp_path / "a").write_bytes(b"abc")
    assert file_digest(tmp_path / "a") == "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"
    with pytest.raises(WorkbenchError, match="missing"):
        file_digest(tmp_path / "missing")
