"""The list of scenarios, and the steps that most of them start with."""

from collections.abc import Callable
from typing import NamedTuple

from tests.layer.program.commands import Commands
from tests.layer.program.pipelines import Layout, compute, graphics


class Scenario(NamedTuple):
    play: Callable
    device: dict
    """Arguments of its `Gpu`."""
    pretence: str
    """What the driver pretends from the start: see `pretending_driver.c`."""


SCENARIOS = {}


def scenario(play=None, *, pretence="", **device):
    def enter(play):
        SCENARIOS[play.__name__] = Scenario(play, device, pretence)
        return play

    return enter(play) if play else enter


def computing(gpu, commands=None, uniform=None, **options):
    """Ready to dispatch."""
    layout = Layout(gpu)
    return (commands or Commands(gpu)).bind(compute(layout, **options), layout.new_set(uniform))


def drawing(gpu, commands=None, create=graphics, **options):
    """Ready to draw, once in a pass."""
    layout = Layout(gpu)
    return (commands or Commands(gpu)).bind(create(layout, **options), layout.new_set())
