import tomllib
from collections.abc import Mapping
from typing import Literal, NamedTuple, TypedDict

import pytest

from predraw.support.errors import PredrawError
from predraw.support.schema import Count, from_json, from_toml

Options = TypedDict("Options", {"cache-size": Count, "files": str | tuple[str, ...]}, total=False)


class Node(NamedTuple):
    name: str
    level: Literal["low", "high", 1] = "low"
    pair: tuple[int, float] | None = None
    values: Mapping[str, bool | int | float] = {}
    options: Options = {}  # noqa: RUF012
    children: "tuple[Node, ...]" = ()


def test_each_type_is_read():
    document = {
        "name": "a", "level": None, "pair": [1, 2], "values": {"z": -0.0, "y": 1, "x": True}, "later": 0,
        "options": {"cache-size": 2.0, "files": ["b"]}, "children": [{"name": "c", "options": {"files": "d"}}],
    }  # fmt: skip
    values, options = {"z": -0.0, "y": 1, "x": True}, {"cache-size": 2, "files": ("b",)}
    expected = Node("a", "low", (1, 2.0), values, options, (Node("c", options={"files": "d"}),))
    assert repr(from_json(Node, document)) == repr(expected)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "'name' is missing"),
        ("level = true", "'level' must be one of low, high, 1, not true"),
        ("pair = [1, nan]", "'pair[1]' must be a number, not NaN"),
        ("name = 2020-01-01", "'name' must be a string, not \"2020-01-01\""),
        ("options.files = 1", "'options.files' must be a string or an array, not 1"),
        ("options.files = ['a', 1]", "'options.files[1]' must be a string, not 1"),
        ("children = [{options = {'{x}' = 1}}]", "unknown key 'children[0].options.{x}'; the keys there are cache-"),
        ("name" + ".a" * 1500 + " = 1", '\'name\' must be a string, not {"a": {"a": '),
    ],
    ids=lambda text: text[:24],
)
def test_an_error_gives_the_path_of_its_key(text, message):
    with pytest.raises(PredrawError) as caught:
        from_toml(Node, tomllib.loads(text))
    assert str(caught.value).startswith(message)


def test_records_nested_without_end_are_refused():
    document = {"name": "a"}
    for _ in range(1000):
        document = {"name": "a", "children": [document]}
    with pytest.raises(PredrawError, match="nested too deeply"):
        from_json(Node, document)
