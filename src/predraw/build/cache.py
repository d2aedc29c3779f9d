"""Optimizes each distinct pipeline once, and keeps its result on disk under a hash of all that went into it."""

import importlib
import io
import pickle
import threading
from collections.abc import Callable

from predraw.optimizer.pipeline import Pipeline
from predraw.optimizer.result import Result
from predraw.support.store import Store, content_key, fingerprint


class ResultCache:
    """Any number of threads may use it. One waits for another that is already on the same pipeline."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._running: set[str] = set()
        self._turn = threading.Condition()

    def find(self, pipeline: Pipeline, options_key: str) -> Result | None:
        entry = self._store.load(_key(pipeline, options_key)) or b""
        try:
            result: Result = _RecordReader(io.BytesIO(entry)).load()
        except (EOFError, pickle.UnpicklingError):
            return None
        pairs = zip(result.stages, pipeline.stages, strict=True)
        return result._replace(stages=tuple(new._replace(spirv=new.spirv or old.spirv) for new, old in pairs))

    def find_or_make(self, pipeline: Pipeline, options_key: str, make: Callable[[], Result]) -> tuple[Result, bool]:
        """The result, and whether it was made before."""
        key = _key(pipeline, options_key)
        with self._turn:
            self._turn.wait_for(lambda: key not in self._running)
            self._running.add(key)
        try:
            if (result := self.find(pipeline, options_key)) is not None:
                return result, True
            if (result := make()).is_repeatable and not result.error:
                # Most modules come out as they went in, and those take no room.
                stages = tuple(stage if stage.passes else stage._replace(spirv=b"") for stage in result.stages)
                self._store.save(key, pickle.dumps(result._replace(stages=stages)))
            return result, False
        finally:
            with self._turn:
                self._running.remove(key)
                self._turn.notify_all()


def _key(pipeline: Pipeline, options_key: str) -> str:
    without_modules = pipeline._replace(stages=tuple(stage._replace(spirv=b"") for stage in pipeline.stages))
    return content_key(fingerprint(), options_key, repr(without_modules), *(stage.spirv for stage in pipeline.stages))


class _RecordReader(pickle.Unpickler):
    """Builds predraw's own named tuples and nothing else, so that an entry in a shared folder is only ever data."""

    def find_class(self, module: str, name: str) -> type:
        is_ours = module.startswith("predraw.") and "__" not in module
        record = getattr(importlib.import_module(module), name, None) if is_ours else None
        if not (isinstance(record, type) and issubclass(record, tuple)):
            raise pickle.UnpicklingError(name)
        return record
