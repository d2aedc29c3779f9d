"""The options of `opt` that concern files and workers, and never change a result."""

from typing import Annotated, TypedDict

from predraw.build.arrays import FORMATS
from predraw.build.source_options import SourceOptions
from predraw.optimizer.options import Options
from predraw.support.files import StrPath
from predraw.support.flags import Flag

DEFAULT_CACHE_MIB = 1024


class BatchOptions(TypedDict, total=False):
    """A settings file may hold these too."""

    jobs: Annotated[int | None, Flag("Worker processes. [default: one per core]", "N", ("-j",))]
    cache: Annotated[bool | None, Flag("Reuse and keep results. [default: for batches, --tune and --verify]")]
    cache_dir: Annotated[StrPath | None, Flag("The cache's folder.", "DIR", is_path=True)]
    cache_size: Annotated[int | None, Flag(f"The cache's limit. [default: {DEFAULT_CACHE_MIB}]", "MIB")]


class FileOptions(Options, SourceOptions, BatchOptions, total=False):
    link: Annotated[bool, Flag("The inputs are the stages of one pipeline.")]
    manifest: Annotated[StrPath | None, Flag("Where the manifest goes. [default: OUT.json]", "PATH")]
    format: Annotated[str, Flag("Write SPIR-V, or its words for a C array.", "|".join(FORMATS), ("-mfmt",), FORMATS)]
    fixed_outputs: Annotated[bool, Flag("Write the manifest and every side file, even if empty.")]
    depfile: Annotated[StrPath | None, Flag("List the files that were read, for Make or Ninja.", "PATH")]
    dump_passes: Annotated[StrPath | None, Flag("Save the module as text after every step.", "DIR")]
    config: Annotated[StrPath | bool, Flag("The settings file. [default: the nearest predraw.toml]", "PATH")]
    scheduler: Annotated[str | None, Flag("Do the work on this Dask cluster.", "ADDRESS")]
