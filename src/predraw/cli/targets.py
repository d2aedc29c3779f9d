"""`predraw targets`"""

import typer

from predraw.api.targets import list_targets

app = typer.Typer()


@app.command()
def targets() -> None:
    """List the names that --target takes."""
    descriptions = list_targets()
    width = max(map(len, descriptions))
    for name, description in descriptions.items():
        print(f"{name:{width}}  {description}")
