"""Knows which of a Dask cluster's workers can take work, and notices when the cluster can no longer finish.

Dask itself would wait for ever for a worker, and gives work to one that cannot even import predraw, which kills it.
"""

import threading
import time
from typing import Any

from predraw.build.processing import BatchStopped
from predraw.support.store import fingerprint

POLL_SECONDS = 0.5
ANSWER_SECONDS = 20
_FIRST_WORKER_SECONDS = 50
# Long enough for a nanny to restart its worker.
_GRACE_SECONDS = 20
# Sent as text, since a machine without predraw could not unpickle one of its functions.
ASK_FOR_BUILD = "__import__('importlib').import_module('predraw.support.store').fingerprint()"


class ClusterWatch:
    """Polls the scheduler on a thread of its own, until `stop`."""

    def __init__(self, client: Any, address: str) -> None:
        self.warnings: list[str] = []
        self._client = client
        self._address = address
        self._faults: dict[str, str | None] = {}
        """For each worker ever seen, why it is not used. Empty if it is, and None until it has answered."""
        self._usable: dict[str, int] = {}
        self._failure = ""
        self._changed = threading.Condition()
        threading.Thread(target=self._watch, daemon=True).start()

    def usable_workers(self) -> dict[str, int]:
        """Their addresses and numbers of threads. Waits until there is one, or raises `BatchStopped`."""
        with self._changed:
            self._changed.wait_for(lambda: self._usable or self._failure)
            if self._failure:
                raise BatchStopped(f"{self._address}: {self._failure}")
            return self._usable

    def stop(self, cause: str) -> None:
        with self._changed:
            self._failure = self._failure or cause
            self._changed.notify_all()

    def _watch(self) -> None:
        deadline = time.monotonic() + _FIRST_WORKER_SECONDS
        while not self._failure:
            try:
                threads: dict[str, int] = self._client.nthreads(callback_timeout=ANSWER_SECONDS)
            except Exception:
                self.stop(
                    "the scheduler died, or stopped answering" + ("" if self._faults else ", before any worker joined")
                )
                return
            for worker in threads.keys() - self._faults.keys():
                if not self._faults:
                    deadline = time.monotonic() + _GRACE_SECONDS
                self._faults[worker] = None
                threading.Thread(target=self._check_build, args=(worker,), daemon=True).start()
            with self._changed:
                self._usable = {worker: count for worker, count in threads.items() if self._faults[worker] == ""}
                self._changed.notify_all()
            if self._usable:
                deadline = time.monotonic() + _GRACE_SECONDS
            elif time.monotonic() > deadline:
                self.stop(self._why_none_is_usable(threads))
            time.sleep(POLL_SECONDS)

    def _check_build(self, worker: str) -> None:
        try:
            answer = self._client.run(eval, ASK_FOR_BUILD, workers=[worker], on_error="return")[worker]
        except Exception:
            return
        if isinstance(answer, OSError):
            return
        is_missing = isinstance(answer, ModuleNotFoundError) and "'predraw'" in str(answer)
        if answer != fingerprint():
            fault = "cannot import predraw" if is_missing else "has another build of predraw"
            self.warnings.append(f"{self._address}: the worker {worker} {fault}, so it is not used")
        self._faults[worker] = "" if answer == fingerprint() else fault

    def _why_none_is_usable(self, present: dict[str, int]) -> str:
        if not self._faults:
            return f"no worker joined in {_FIRST_WORKER_SECONDS} seconds"
        causes = ["every worker that had this predraw died" if present else "every worker died"]
        if present and "" not in self._faults.values():
            causes = ["no worker can do the work"]
        causes += (f"{worker} {self._faults[worker] or 'does not answer'}" for worker in sorted(present)[:3])
        return "; ".join(causes)
