"""The public surface only grows, and the snapshot holds all of it."""

import pytest
from schema_facts import Schemas
from snapshot import breaks, read_snapshot
from surface import present_facts, usage_facts


@pytest.fixture(scope="module")
def present():
    return present_facts()


def test_nothing_that_was_promised_is_gone(present):
    broken = breaks(read_snapshot(), present)
    assert not broken, "\n".join(["Keep these working, as docs/compatibility.md says:", *broken])


def test_the_snapshot_holds_all_that_is_new(present):
    new = sorted(present - read_snapshot())
    assert not new, "\n".join(["Run `./dev build public_surface` to promise these:", *new])


def fields(direction, required=("old",), **changes):
    properties = {"old": {"type": "string"}, "spare": {"enum": ["on", "off"]}, **changes}
    schema = {"properties": {name: each for name, each in properties.items() if each}, "required": required}
    return Schemas({}).add_fields("method m", schema, direction)


@pytest.mark.parametrize(
    ("change", "breaks_writers", "breaks_readers"),
    [
        ({}, False, False),
        ({"new": {"type": "string"}}, False, False),
        ({"spare": {"enum": ["on", "off", "auto"]}}, False, False),
        ({"spare": None}, True, True),
        ({"spare": {"enum": ["on"]}}, True, True),
        ({"old": {"type": "integer"}}, True, True),
        ({"old": {"type": "array", "items": {"type": "string"}}}, True, True),
        ({"old": {"type": ["string", "null"]}}, False, True),
        ({"required": []}, False, True),
        ({"required": ["old", "spare"]}, True, False),
        ({"required": ["old", "new"], "new": {"type": "string"}}, True, False),
    ],
)
def test_a_change_to_fields_is_judged_by_who_writes_them(change, breaks_writers, breaks_readers):
    for direction, expected in [("takes", breaks_writers), ("gives", breaks_readers)]:
        assert bool(breaks(fields(direction), fields(direction, **change))) == expected, direction


@pytest.mark.parametrize(
    ("usage", "rows", "expected"),
    [
        ("FILE [MORE] [OPTIONS]", "  -o, --out OUT  Where\n  --new  More", False),
        ("[FILE] [OPTIONS]", "  -o, --out OUT  Where", False),
        ("FILE MORE [OPTIONS]", "  -o, --out OUT  Where", True),
        ("FILE -o OUT [OPTIONS]", "  -o, --out OUT  Where", True),
        ("FILE [OPTIONS]", "  --out OUT  Where", True),
        ("FILE [OPTIONS]", "  -o, --out  Whether", True),
    ],
)
def test_a_change_to_a_command_is_judged(usage, rows, expected):
    before = set(usage_facts("cli c", "FILE [OPTIONS]", "  -o, --out OUT  Where"))
    assert bool(breaks(before, set(usage_facts("cli c", usage, rows)))) == expected
