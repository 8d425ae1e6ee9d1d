import math
import queue
import threading
from contextlib import closing
from types import SimpleNamespace

import pytest

from tests.loopback import wait_until
from workbench.engine.jobs import Job, Scheduler
from workbench.engine.threads import Priority


@pytest.fixture
def results():
    return queue.Queue()


@pytest.fixture
def scheduler(results):
    with closing(Scheduler(lambda deliver: deliver(), results.put)) as scheduler:
        yield scheduler


@pytest.fixture
def jobs(scheduler):
    return scheduler.queue(Priority.VIEW)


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
def test_a_new_request_replaces_those_that_wait(jobs, results, grace_s, expected):
    job, started, released = held("running", results, grace_s=grace_s)
    jobs.replace([job])
    started.wait(10)
    jobs.replace([Job(lambda _: "skipped", results.put)])
    jobs.replace([Job(lambda _: "newest", results.put)])
    released.set()
    wait_until(lambda: not jobs.busy)
    assert list(results.queue) == expected


def test_a_running_job_that_is_wanted_again_runs_once(jobs, results):
    job, started, released = held("first", results, key="same")
    jobs.replace([job])
    started.wait(10)
    jobs.replace([Job(lambda _: "second", results.put, key="same")])
    released.set()
    wait_until(lambda: not jobs.busy)
    assert list(results.queue) == ["first"]


def test_a_cancelled_job_does_not_stand_in_for_a_later_one(jobs, results):
    job, started, released = held("first", results, key="same")
    jobs.replace([job])
    started.wait(10)
    jobs.cancel()
    jobs.replace([Job(lambda _: "second", results.put, key="same")])
    released.set()
    wait_until(lambda: not jobs.busy)
    assert list(results.queue) == ["second"]


def test_a_failure_is_put_in_words_and_the_queue_goes_on(jobs, results):
    jobs.add(Job(lambda _: 1 / 0, results.put))
    jobs.add(Job(lambda _: "next", results.put))
    assert "ZeroDivisionError" in str(results.get(timeout=10))
    assert results.get(timeout=10) == "next"


def test_a_job_waits_until_the_limit_is_raised(scheduler, results):
    jobs = scheduler.queue(Priority.VIEW, at_once=2)
    jobs.limit(1)
    (first, first_started, release_first), (second, second_started, release_second) = (
        held(name, results) for name in "ab"
    )
    jobs.replace([first, second])
    assert first_started.wait(10)
    assert not second_started.wait(0.1)
    jobs.limit(2)
    assert second_started.wait(10)
    release_first.set()
    release_second.set()


def test_a_job_that_is_wanted_again_just_as_it_is_cancelled_is_not_lost(jobs, results, monkeypatch):
    job, started, released = held("first", results, key="same")
    jobs.replace([job])
    started.wait(10)
    jobs.replace([])
    wish = threading.Thread(target=jobs.replace, args=([Job(lambda _: "second", results.put, key="same")],))

    def clock_that_lets_the_wish_in():
        """The queue reads the clock after it has found the job unwanted, and before it cancels it."""
        monkeypatch.undo()
        wish.start()
        wish.join(0.05)
        return math.inf

    monkeypatch.setattr("workbench.engine.jobs.time", SimpleNamespace(monotonic=clock_that_lets_the_wish_in))
    released.set()
    assert results.get(timeout=5) == "second"


def test_a_job_that_is_wanted_again_as_its_result_arrives_runs_again(jobs, results):
    again = Job(lambda _: "second", results.put, key="same")
    jobs.replace([Job(lambda _: "first", lambda _: jobs.replace([again]), key="same")])
    assert results.get(timeout=5) == "second"


def test_closing_runs_the_essential_jobs_that_wait_and_no_others(scheduler, jobs):
    started, ran = threading.Event(), []

    def work_until_cancelled(progress):
        started.set()
        while True:
            progress(0.0)

    jobs.add(Job(work_until_cancelled, ran.append))
    assert started.wait(10)
    jobs.add(Job(lambda _: ran.append("ordinary"), ran.append))
    jobs.add(Job(lambda progress: progress(0.5) or ran.append("essential"), ran.append, essential=True))
    scheduler.close()
    assert ran == ["essential"]
