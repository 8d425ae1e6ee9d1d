import math
import queue
import sys
import threading
from contextlib import closing
from types import SimpleNamespace

import pytest

from tests.loopback import wait_until
from workbench.engine.jobs import Job, Scheduler
from workbench.engine.scan import in_order
from workbench.engine.threads import MAX_JOB_THREADS, THREADS, Priority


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


@pytest.fixture
def mailbox():
    """A scheduler whose results wait until the test delivers them, as they wait for a busy window."""
    outcomes = []

    def deliver(jobs):
        assert jobs.wait(10)
        while outcomes:
            outcomes.pop(0)()

    with closing(Scheduler(outcomes.append, pytest.fail)) as scheduler:
        yield SimpleNamespace(scheduler=scheduler, deliver=deliver)


@pytest.mark.parametrize(
    ("how", "event", "arrives"),
    [
        ("replace", "nothing", True),
        ("replace", "replace", False),
        ("replace", "cancel", False),
        ("replace", "end", False),
        ("grace", "replace", True),
        ("grace", "cancel", False),
        ("grace", "end", False),
        ("add", "replace", True),
        ("add", "cancel", True),
        ("add", "end", False),
        ("outlive", "end", True),
    ],
)
def test_a_finished_result_arrives_only_if_it_is_still_wanted(mailbox, how, event, arrives):
    scheduler, received = mailbox.scheduler, []
    jobs = scheduler.queue(Priority.VIEW, outlives_project=how == "outlive")
    job = Job(lambda _: "result", received.append, grace_s=0 if how == "grace" else None)
    jobs.add(job) if how in ("add", "outlive") else jobs.replace([job])
    assert jobs.wait(10)
    events = {"replace": lambda: jobs.replace([]), "cancel": jobs.cancel, "end": scheduler.end_project}
    events.get(event, lambda: None)()
    mailbox.deliver(jobs)
    assert received == ["result"] * arrives


def test_a_request_is_repeated_only_after_another_one_or_in_another_project(mailbox):
    jobs, received = mailbox.scheduler.queue(Priority.VIEW), []
    for key in ["a", "a", "b", "a", "end", "a"]:
        if key == "end":
            mailbox.scheduler.end_project()
        else:
            jobs.request(Job(lambda _, key=key: key, received.append, key=key))
            mailbox.deliver(jobs)
    assert received == ["a", "b", "a", "a"]


def test_long_work_takes_a_bounded_number_of_threads_and_holds_up_nothing_more_urgent(scheduler, results):
    released, stuck = threading.Event(), set()

    def block(_):
        stuck.add(threading.current_thread())
        released.wait(10)

    def scan_of(function):
        return lambda progress: list(in_order(function, range(20), progress))

    try:
        for _ in range(30):
            scheduler.queue(Priority.BACKGROUND).add(Job(scan_of(block)))
        for priority in (Priority.INTERACTIVE, Priority.VIEW):
            scheduler.queue(priority).add(Job(scan_of(abs), results.put))
            assert results.get(timeout=5) == list(range(20))
    finally:
        released.set()
    wait_until(lambda: not scheduler.busy)
    assert len(stuck) <= MAX_JOB_THREADS[Priority.BACKGROUND] + THREADS


def test_a_scan_goes_on_while_another_one_has_all_the_threads(scheduler):
    released, arrivals = threading.Event(), threading.Semaphore(0)

    def block(_):
        arrivals.release()
        return released.wait(10)

    blocked = scheduler.queue(Priority.INTERACTIVE)
    blocked.add(Job(lambda _: list(in_order(block, range(THREADS)))))
    assert all(arrivals.acquire(timeout=10) for _ in range(THREADS))
    assert list(in_order(abs, range(5))) == list(range(5))
    assert blocked.busy
    released.set()


def test_scans_inside_scans_do_not_deadlock(jobs, results):
    def count_leaves(depth):
        return sum(in_order(count_leaves, [depth - 1] * 5)) if depth else 1

    jobs.add(Job(lambda _: count_leaves(3), results.put))
    assert results.get(timeout=10) == 125


def test_a_job_that_exits_does_not_block_its_queue(jobs, results):
    jobs.add(Job(sys.exit))
    jobs.add(Job(lambda _: "next", results.put))
    assert "SystemExit" in str(results.get(timeout=10))
    assert results.get(timeout=10) == "next"
