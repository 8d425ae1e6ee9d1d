import math
import queue
import threading
from contextlib import closing
from types import SimpleNamespace

import pytest

from tests.loopback import wait_until
from workbench.engine.jobs import Job, Pool


@pytest.fixture
def results():
    return queue.Queue()


@pytest.fixture
def pool(results):
    with closing(Pool("test", lambda deliver: deliver(), results.put)) as pool:
        yield pool


def held(name, results, **options):
    """A job that reports progress once it is released, and has started when this returns its releaser."""
    started, released = threading.Event(), threading.Event()

    def work(progress):
        started.set()
        released.wait(10)
        progress(0.5)
        return name

    return Job(work, results.put, **options), started, released


@pytest.mark.parametrize(("grace_s", "expected"), [(0, ["newest"]), (60, ["running", "newest"])])
def test_a_new_wish_replaces_those_that_wait(pool, results, grace_s, expected):
    job, started, released = held("running", results, grace_s=grace_s)
    pool.want([job])
    started.wait(10)
    pool.want([Job(lambda _: "skipped", results.put)])
    pool.want([Job(lambda _: "newest", results.put)])
    released.set()
    wait_until(lambda: not pool.busy)
    assert list(results.queue) == expected


def test_a_running_job_that_is_wanted_again_runs_once(pool, results):
    job, started, released = held("first", results, key="same")
    pool.want([job])
    started.wait(10)
    pool.want([Job(lambda _: "second", results.put, key="same")])
    released.set()
    wait_until(lambda: not pool.busy)
    assert list(results.queue) == ["first"]


def test_a_cancelled_job_does_not_stand_in_for_a_later_one(pool, results):
    job, started, released = held("first", results, key="same")
    pool.want([job])
    started.wait(10)
    pool.cancel()
    pool.want([Job(lambda _: "second", results.put, key="same")])
    released.set()
    wait_until(lambda: not pool.busy)
    assert list(results.queue) == ["second"]


def test_a_failure_is_put_in_words_and_the_pool_goes_on(pool, results):
    pool.add(Job(lambda _: 1 / 0, results.put))
    pool.add(Job(lambda _: "next", results.put))
    assert "ZeroDivisionError" in str(results.get(timeout=10))
    assert results.get(timeout=10) == "next"


def test_a_spared_thread_takes_no_job_until_it_is_wanted_again(results):
    with closing(Pool("test", lambda deliver: deliver(), results.put, threads=2)) as pool:
        pool.spare(1)
        (first, first_started, release_first), (second, second_started, release_second) = (
            held(name, results) for name in "ab"
        )
        pool.want([first, second])
        assert first_started.wait(10)
        assert not second_started.wait(0.1)
        pool.spare(0)
        assert second_started.wait(10)
        release_first.set()
        release_second.set()


def test_a_job_that_is_wanted_again_just_as_it_is_cancelled_is_not_lost(pool, results, monkeypatch):
    job, started, released = held("first", results, key="same")
    pool.want([job])
    started.wait(10)
    pool.want([])
    wish = threading.Thread(target=pool.want, args=([Job(lambda _: "second", results.put, key="same")],))

    def clock_that_lets_the_wish_in():
        """The pool reads the clock after it has found the job unwanted, and before it cancels it."""
        monkeypatch.undo()
        wish.start()
        wish.join(0.05)
        return math.inf

    monkeypatch.setattr("workbench.engine.jobs.time", SimpleNamespace(monotonic=clock_that_lets_the_wish_in))
    released.set()
    assert results.get(timeout=5) == "second"


def test_a_job_that_is_wanted_again_as_its_result_arrives_runs_again(pool, results):
    again = Job(lambda _: "second", results.put, key="same")
    pool.want([Job(lambda _: "first", lambda _: pool.want([again]), key="same")])
    assert results.get(timeout=5) == "second"


def test_closing_runs_the_essential_jobs_that_wait_and_no_others(pool):
    started, ran = threading.Event(), []

    def work_until_cancelled(progress):
        started.set()
        while True:
            progress(0.0)

    pool.add(Job(work_until_cancelled, ran.append))
    assert started.wait(10)
    pool.add(Job(lambda _: ran.append("ordinary"), ran.append))
    pool.add(Job(lambda progress: progress(0.5) or ran.append("essential"), ran.append, essential=True))
    pool.close()
    assert ran == ["essential"]
