import pytest

from predraw import PredrawError
from predraw.device.compiler import Compiler
from predraw.semantics import COST_CLASSES
from predraw.targets import load_target
from predraw.targets.costs import Costs
from tests.support.drivers import require_drivers
from tools.calibration.fetches import measure_subgroup_size
from tools.calibration.operations import measure_costs
from tools.calibration.probing import Prober
from tools.calibration.tables import generic, stored, with_tables


def test_every_cost_class_has_a_price():
    assert Costs._fields == COST_CLASSES


def test_measuring_finds_the_scalar_unit_and_the_subgroup_size_of_rdna2():
    require_drivers()
    with Compiler(jobs=1) as compiler:
        prober = Prober(compiler, load_target("amd-rdna2"))
        prices = measure_costs(prober, "comp", uniform=True)
        assert measure_subgroup_size(prober) == 64
    assert sorted(prices) == sorted(COST_CLASSES)
    assert (prices["float"], prices["integer"], prices["multiply"]) == pytest.approx((1, 0, 0), abs=0.1)


def test_writing_replaces_only_the_measured_part(tmp_path):
    tables = stored(load_target("generic"))
    first = with_tables('format = 1\ndescription = "Mine"\n', tables, "a driver") + '\n[statistics]\ncost = "X"\n'
    tables["costs"]["trig"], tables["fetches.quad.size"]["chunk"] = 9.5, -1.25
    (path := tmp_path / "mine.toml").write_text(second := with_tables(first, tables, "a driver"))
    target = load_target(path)
    assert (stored(target), target.description, target.statistics.cost) == (tables, "Mine", "X")
    assert with_tables(second, tables, "a driver") == second


def test_generic_takes_the_dearest_vendor_and_the_least_gain_from_fetches():
    def gpu(price):
        return {"costs": {"trig": price}, "fetches.quad.size": {"fetch": price, "chunk": price}}

    derived = generic({"a": [gpu(1), gpu(2), gpu(9)], "b": [gpu(3)]})
    assert derived == {"costs": {"trig": 3}, "fetches.quad.size": {"fetch": 1, "chunk": 9}}


@pytest.mark.parametrize("size", [0, 12, 256])
def test_a_subgroup_size_must_be_possible(tmp_path, size):
    (path := tmp_path / "mine.toml").write_text(f"format = 1\nfetches.subgroup_size = {size}")
    with pytest.raises(PredrawError, match="power of two from 1 to 128"):
        load_target(path)
