import pytest

from workbench.core.names import claim_name, safe_name


def test_a_repeated_name_keeps_its_whole_text_and_gets_a_number():
    taken, name = set(), "The Long and Winding Title of a Song (Live)"
    assert [claim_name(each, taken) for each in (name, name.upper(), name)] == [name, f"{name.upper()}-2", f"{name}-3"]


@pytest.mark.parametrize("name", ["a" * 500, "🎸" * 40, "a" * 117 + "-2" + "b" * 9, ""])
def test_names_too_long_for_a_file_still_differ(name):
    taken = set()
    assert len({safe_name(claim_name(name, taken)) for _ in range(12)}) == 12
