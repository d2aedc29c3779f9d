import pickle
from collections.abc import Mapping
from typing import NamedTuple

import pytest

from predraw import PredrawError
from predraw.support.schema import from_toml
from predraw.targets import load_target, target_names
from tests.support.tools import ROOT, predraw

GPUS = (
    "adreno-660 adreno-750 amd-rdna2 amd-rdna3 amd-rdna4 amd-vega apple-m1 intel-arc intel-xe intel-xe2 nvidia-ampere"
)


def write(folder, text, name="mine.toml"):
    (folder / name).write_text(text)
    return folder / name


def test_every_gpu_has_its_own_driver_settings_and_generic_has_none():
    assert target_names() == ("generic", *GPUS.split())
    generic, *gpus = map(load_target, target_names())
    assert not generic.driver.icd
    assert all(gpu.driver.icd and gpu.statistics.cost and gpu.statistics.spills for gpu in gpus)
    assert len({repr(gpu.driver) for gpu in gpus}) == len({gpu.digest for gpu in gpus}) == len(gpus)


def test_the_command_lists_each_target_with_its_description():
    rows = [line.split(maxsplit=1) for line in predraw("targets").stdout.splitlines()]
    assert rows == [[name, load_target(name).description] for name in target_names()]


def test_a_format_1_file_overrides_some_keys_and_inherits_the_rest():
    target, parent = load_target(ROOT / "tests/formats/target-1.toml"), load_target("amd-rdna2")
    assert (target.name, target.description, target.statistics.cost) == ("target-1", "Steam Deck", "Latency")
    assert (target.driver.icd, target.driver.environment) == ("radeon", {"AMDGPU_GPU_ID": "vangogh"})
    assert target.statistics.spills == parent.statistics.spills
    assert parent.statistics.cost == "Inverse Throughput"
    assert {target: 1}[pickle.loads(pickle.dumps(target))] == 1


@pytest.mark.parametrize(("more", "trips"), [("", 8), ("[tables]\nunroll_trips = 16", 16)])
def test_unrolled_trips_is_another_spelling_of_unroll_trips(tmp_path, more, trips):
    path = tmp_path / "own.toml"
    path.write_text(f'format = 1\nextends = "amd-rdna2"\n[preamble]\nunrolled_trips = 8\n{more}')
    assert load_target(path).tables == load_target("amd-rdna2").tables._replace(unroll_trips=trips)


def test_the_digest_follows_the_values_in_effect_even_when_a_file_changes(tmp_path):
    text = 'format = 1\nextends = "apple-m1"\ndescription = "Mine"  # comment\n'
    assert load_target(write(tmp_path, text)).digest == load_target("apple-m1").digest
    assert load_target(write(tmp_path, text + 'statistics.cost = "ALU"')).digest != load_target("apple-m1").digest


def test_a_file_extends_another_beside_it_and_errors_name_the_one_at_fault(tmp_path):
    child = write(tmp_path, 'format = 1\nextends = "base.toml"')
    write(tmp_path, '\ufeffformat = 1\r\nstatistics.cost = "X"\r\n', "base.toml")
    assert load_target(child).statistics.cost == "X"
    write(tmp_path, "format = 1\nstatistics.cost = 1", "base.toml")
    with pytest.raises(PredrawError, match=r"base\.toml: 'statistics\.cost' must be a string"):
        load_target(child)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "must start with `format = 1`"),
        ("format = true", "must start with `format = 1`"),
        ("format = 2\nnovelty = 1", "format 2 is newer"),
        ("format = ", "not valid TOML"),
        ("format = 1\na = " + "[" * 5000, "not valid TOML"),
        ("#" * (1 << 20) + "\nformat = 1", "larger than the limit"),
        ("format = 1\n[drivers]", "unknown key 'drivers'"),
        ('format = 1\ndigest = "x"', "unknown key 'digest'"),
        ('format = 1\n[driver]\nidc = "x"', "unknown key 'driver.idc'; the keys there are icd, shim, environment"),
        ("format = 1\ndriver = 3", "'driver' must be a table, not 3"),
        ('format = 1\nstatistics.spills = "Spills"', "'statistics.spills' must be an array"),
        ("format = 1\nstatistics.spills = [1]", "'statistics.spills[0]' must be a string"),
        ("format = 1\ndriver.environment.ID = 660", "'driver.environment.ID' must be a string"),
        ('format = 1\ndriver.environment."A=B" = ""', "cannot be an environment variable"),
        ("format = 1\nextends = 1", "'extends' must be"),
        ('format = 1\nextends = "amd"', "unknown target 'amd'"),
        ('format = 1\nextends = "mine.toml"', "it extends itself"),
    ],
    ids=lambda text: text[-30:],
)
def test_a_bad_file_gets_one_line_with_its_name_and_the_cause(tmp_path, text, cause):
    with pytest.raises(PredrawError) as caught:
        load_target(path := write(tmp_path, text))
    assert str(caught.value).startswith(f"{path}: ")
    assert cause in str(caught.value)
    assert "\n" not in str(caught.value)


def test_an_unknown_name_lists_the_known_ones_and_a_missing_file_is_named():
    with pytest.raises(PredrawError, match=r"unknown target 'rdna2'.*amd-rdna2, amd-rdna3"):
        load_target("rdna2")
    with pytest.raises(PredrawError, match=r"absent\.toml: No such file"):
        load_target("absent.toml")


def test_a_new_section_needs_only_a_class():
    class Section(NamedTuple):
        weight: float = 1.0
        slots: int = 0
        by_class: Mapping[str, float] = {}

    assert repr(from_toml(Section, {"weight": 2, "by_class": {"a": 1}})) == repr(Section(2.0, 0, {"a": 1.0}))
    for table in ({"weight": True}, {"weight": float("nan")}, {"slots": 1.5}, {"slots": False}):
        with pytest.raises(PredrawError, match="must be a"):
            from_toml(Section, table)
