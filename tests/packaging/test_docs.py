import re
import runpy
from pathlib import Path

from launcher.system_packages import FONT_PACKAGE, LIBRARIES

ROOT = Path(__file__).parents[2]


def test_the_reference_is_up_to_date():
    script = runpy.run_path(str(ROOT / "packaging" / "write_reference.py"))
    assert script["PAGE"].read_text("utf-8") == script["page"](), "run packaging/write_reference.py"


def test_every_link_in_the_manual_leads_somewhere_and_every_page_is_listed():
    pages = sorted((ROOT / "docs").glob("*.md"))
    for page in [ROOT / "README.md", *pages]:
        targets = re.findall(r"\]\((?!https:|#)([^)#]+)", page.read_text("utf-8"))
        assert [target for target in targets if not (page.parent / target).exists()] == [], page.name
    assert [page.name for page in pages if f"docs/{page.name}" not in (ROOT / "README.md").read_text("utf-8")] == []


def test_the_manual_and_the_launcher_install_the_same_system_packages():
    command = re.search(r"apt-get install ([^`]+)", (ROOT / "docs" / "install.md").read_text("utf-8"))[1]
    assert command.replace("\\", "").split() == [*LIBRARIES, FONT_PACKAGE]
