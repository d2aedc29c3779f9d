"""`predraw targets`: the GPUs that predraw can optimize and measure for."""

from predraw.targets import load_target, target_names


def list_targets() -> dict[str, str]:
    """The name and description of each built-in target, `generic` first."""
    return {name: load_target(name).description for name in target_names()}
