"""Programs written against the first release keep working. `formats/api-1.json` lists what that offered."""

import inspect
import json
import pickle
import typing

import pytest

import predraw
from predraw.support.records import unpacks_to
from tests.support.tools import ROOT

RELEASED = json.loads((ROOT / "tests/formats/api-1.json").read_text())


def arguments_of(function):
    names = set()
    for parameter in inspect.signature(function).parameters.values():
        is_unpacked = parameter.kind is parameter.VAR_KEYWORD
        names.update(typing.get_args(parameter.annotation)[0].__annotations__ if is_unpacked else [parameter.name])
    return names


@pytest.mark.parametrize("name", RELEASED)
def test_a_released_name_takes_and_gives_what_it_did(name):
    value, released = getattr(predraw, name), RELEASED[name]
    if "arguments" in released:
        assert set(released["arguments"]) <= arguments_of(value)
    if "fields" in released:
        record = value(*released["fields"])
        assert list(record) == [getattr(record, field) for field in released["fields"]] == released["fields"]
        assert set(released["properties"]) <= set(dir(value))


@unpacks_to(2)
class Grown(typing.NamedTuple):
    first: int
    second: int
    later: int = 0


def test_a_record_that_has_grown_unpacks_as_before_and_keeps_its_new_field():
    first, second = record = Grown(1, 2, 3)
    assert (first, second, len(record), record.later) == (1, 2, 2, 3)
    assert pickle.loads(pickle.dumps(record)) == record != Grown(1, 2)
    assert {Grown(1, 2)} == {(1, 2)} != {record}
    assert record._replace(first=5)._asdict() == {"first": 5, "second": 2, "later": 3}
