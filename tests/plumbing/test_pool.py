import os
import threading
import time

import pytest

from predraw.support.errors import PredrawError
from predraw.support.pool import Pool, map_on_threads
from predraw.support.worker import Launch, Worker


def test_results_keep_their_order_and_a_slow_item_holds_up_neither_work_nor_progress():
    count, others_done, reported = 3000, threading.Event(), []

    def work(number):
        assert number or others_done.wait(60)
        return -number

    def progress(done):
        reported.append(done)
        if done == count - 1:
            others_done.set()

    assert list(map_on_threads(work, range(count), 2, others_done.set, progress)) == [-n for n in range(count)]
    assert reported == list(range(1, count + 1))


def test_a_light_load_keeps_to_one_process():
    with Pool(Worker(Launch()) for _ in range(3)) as pool:
        processes = set()
        for _ in range(3):
            with pool.borrow() as worker:
                processes.add(worker.call(os.getpid))
    assert len(processes) == 1
    assert not worker.running


def test_an_error_ends_the_calls_in_progress_and_the_pool_lends_no_more():
    started = threading.Event()

    def work(worker, fails):
        if fails:
            started.wait(60)
            raise KeyError
        worker.call(os.getpid)
        threading.Timer(0.2, started.set).start()
        worker.call(time.sleep, 3600)

    with Pool(Worker(Launch()) for _ in range(2)) as pool:
        with pytest.raises(KeyError):
            list(pool.map(work, [True, False]))
        with pytest.raises(PredrawError, match="interrupted"), pool.borrow():
            pass
