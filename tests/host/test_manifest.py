import json
import math

import pytest

from predraw.host.manifest import Manifest, PreambleInput, Resource, Specialization, parse_manifest, read_manifest
from predraw.support.errors import PredrawError
from tests.support.tools import ROOT

SAMPLE = ROOT / "tests" / "formats" / "manifest-1.json"


def changed(path, value):
    """The sample's text, with the value at a path replaced, or removed if `value` is `...`."""
    holder = document = json.loads(SAMPLE.read_text())
    for key in path[:-1]:
        holder = holder[key]
    if value is ...:
        del holder[path[-1]]
    else:
        holder[path[-1]] = value
    return json.dumps(document)


def paths(value, path=()):
    children = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    return [found for key, child in children for found in [(*path, key), *paths(child, (*path, key))]]


def test_format_1_is_read_and_written_back():
    manifest = read_manifest(SAMPLE)
    assert manifest.resources[2] == Resource(
        "uniforms", "push-constants", ("fragment",), 16, "blur.frag.push.bin", offset=64
    )
    assert manifest.preamble.inputs[1] == PreambleInput("push-constants", ranges=((0, 4), (16, 8)))
    assert manifest.preamble.specialization[2] == Specialization(2, "f32", -math.inf)
    assert manifest.preamble.output == (0, 5)
    assert json.loads(manifest.to_json()) == json.loads(SAMPLE.read_text())


def test_an_empty_manifest_has_no_preamble_key():
    expected = {"format": 1, "target": "generic", "modules": [], "requires": [], "resources": []}
    assert json.loads(Manifest("generic", ()).to_json()) == expected


@pytest.mark.parametrize("path", [(), ("modules", 0), ("resources", 0), ("preamble",), ("preamble", "inputs", 0)])
def test_unknown_keys_are_ignored(path):
    assert parse_manifest(changed((*path, "later"), [1])) == read_manifest(SAMPLE)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows(encoding):
    assert parse_manifest(SAMPLE.read_text().replace("\n", "\r\n").encode(encoding)) == read_manifest(SAMPLE)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (changed(["format"], 3), "format 3 is newer than format 2"),
        (changed(["format"], True), "must be a version number such as 2, not true"),
        (changed(["format"], ...), 'no "format"'),
        (changed(["resources", 1, "role"], "samplers"), "'resources[1].role' must be one of tables, uniforms, not"),
        (changed(["resources", 2, "offset"], ...), "'resources[2].offset' is missing"),
        (changed(["resources", 0, "size"], -4), "'resources[0].size' must be a whole number"),
        (changed(["preamble", "inputs", 0, "ranges"], [[1]]), "'preamble.inputs[0].ranges[0]' must be an array of 2"),
        (changed(["preamble", "inputs", 0, "ranges"], ...), "'preamble.inputs[0].ranges' is missing"),
        (changed(["preamble", "inputs"], ...), "'preamble.inputs' is missing"),
        (changed(["resources"], None), "'resources' is missing"),
        ('{"format": 1, "format": 1}', "appears twice"),
        ("", "not valid JSON"),
        ("[" * 100_000, "not valid JSON"),
    ],
    ids=lambda value: value[-24:],
)
def test_errors_name_the_file_and_the_key(text, message, tmp_path):
    (tmp_path / "bad.json").write_text(text)
    with pytest.raises(PredrawError) as caught:
        read_manifest(tmp_path / "bad.json")
    assert str(caught.value).startswith(f"{tmp_path / 'bad.json'}: ")
    assert message in str(caught.value)


def test_any_wrong_value_is_one_line_or_harmless():
    for path in paths(json.loads(SAMPLE.read_text())):
        for value in (..., None, True, -1, 0.5, math.nan, 10**400, "a\nb", [], [[]], {}):
            try:
                manifest = parse_manifest(changed(path, value))
            except PredrawError as error:
                assert "\n" not in str(error)
            else:
                assert parse_manifest(manifest.to_json()) == manifest
