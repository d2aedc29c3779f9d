"""The layer's lists against Vulkan's own, and building it."""

import re

import pytest

from predraw.layer.building import SOURCES, build_layer
from predraw.support.errors import PredrawError
from tests.support.validation import VULKAN_HEADERS


def commands_by_origin():
    """What can be recorded in a command buffer, by the version or extension that brings it, and without its suffix."""
    header = (VULKAN_HEADERS / "vulkan/vulkan_core.h").read_text()
    _, *parts = re.split(r"^// (VK_\w+) is a preprocessor guard.*", header, flags=re.MULTILINE)
    pattern = r"PFN_vk(Cmd\w+?)(?:KHR|EXT|AMD)?\)"
    return {origin: set(re.findall(pattern, text)) for origin, text in zip(parts[::2], parts[1::2], strict=True)}


def reviewed_extensions():
    rows = re.findall(r'\{"(VK_\w+_)",(.*?)\}', (SOURCES / "reviewed_extensions.cpp").read_text(), re.DOTALL)
    return {prefix + name for prefix, names in rows for name in re.findall(r"\w+", names)}


def listed(macro):
    body = re.search(rf"#define {macro}\((?:.*\\\n)*.*", (SOURCES / "dispatch.h").read_text())[0]
    return re.findall(r"\((Cmd\w+)", body)


def test_every_command_of_what_was_reviewed_is_listed():
    """One that is missing could write a buffer unseen, and would be left out of a comparison's second recording."""
    origins = commands_by_origin()
    reviewed = reviewed_extensions() | {f"VK_VERSION_1_{minor}" for minor in range(5)}
    wanted = set().union(*(origins.get(origin, ()) for origin in reviewed))
    assert {"CmdDraw", "CmdPushConstants2", "CmdDrawMulti"} <= wanted
    # VK_EXT_extended_dynamic_state3 has these only together with extensions that are not reviewed.
    wanted -= {name for name in origins["VK_EXT_extended_dynamic_state3"] if name.endswith("NV")}
    assert wanted - {*listed("PREDRAW_WATCHED_COMMANDS"), *listed("PREDRAW_PLAIN_COMMANDS")} == set()


def test_every_reviewed_extension_exists():
    beta = (VULKAN_HEADERS / "vulkan/vulkan_beta.h").read_text()
    assert [name for name in reviewed_extensions() - commands_by_origin().keys() if name not in beta] == []


def test_every_watched_command_has_one_hook():
    code = "".join(path.read_text() for path in SOURCES.glob("*.cpp"))
    assert sorted(re.findall(r"PREDRAW_\w+\(\s*(Cmd\w+)", code)) == sorted(listed("PREDRAW_WATCHED_COMMANDS"))


@pytest.mark.parametrize(
    ("variable", "value", "package"),
    [("PATH", "", "g++"), ("CXX", "no-such-compiler", "g++"), ("CXXFLAGS", "-nostdinc", "libvulkan-dev")],
)
def test_a_missing_tool_gets_one_line_that_names_its_package(monkeypatch, tmp_path, variable, value, package):
    monkeypatch.setenv(variable, value)
    with pytest.raises(PredrawError, match=f"^[^\n]*install {re.escape(package)}[^\n]*$"):
        build_layer(tmp_path)
    assert list(tmp_path.iterdir()) == []
