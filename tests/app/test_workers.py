"""One seed gives one result in this process, on local workers and on a cluster that loses a worker."""

import os
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from functools import partial

import pytest

import asymptotica as asy
from asymptotica.workers import Stopped, Workforce

CLAIMS = """
let = "W ~ GOE(n)"
[[claim]]
says = "eig(W, 1) -> 2 as n -> oo"
[[claim]]
says = "E[tr(W^2)] = n"
"""


def numbers(results):
    return [(result.verdict, result.deviations) for result in results]


def noisy_model():
    def model(rng, n):
        print("a model may print")
        return {"total": rng.standard_normal(n).sum()}

    return model


def test_local_workers_give_the_same_results(tmp_path):
    (tmp_path / "claims.toml").write_text(CLAIMS)
    here, there = (asy.check_file(tmp_path / "claims.toml", route="numerics", jobs=jobs) for jobs in (1, 2))
    assert numbers(here) == numbers(there)


def test_a_timeout_stops_a_task_inside_a_library_and_the_next_one_runs():
    tasks = [lambda _: pow(9, 9**9) % 7, lambda _: os._exit(9), lambda _: "alive"]
    stuck, dead, alive = (value for _, value in Workforce(jobs=1, timeout=1).run(tasks))
    assert isinstance(stuck, Stopped)
    assert ("stopped after 1 s" in stuck.reason, "status 9" in dead.reason, alive) == (True, True, "alive")


def test_a_claim_that_times_out_is_inconclusive():
    result = asy.check("X ~ Rademacher(n, n); sv(X*X, 2)/n -> 2.598 as n -> oo", effort="deep", timeout=0.5)
    assert (result.verdict, "--timeout" in result.summary) == ("inconclusive", True)


@pytest.fixture
def cluster(tmp_path):
    distributed = pytest.importorskip("distributed")
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    address = f"tcp://127.0.0.1:{port}"
    with ExitStack() as stack:

        def start(*args):
            command = [sys.executable, "-m", "dask", *args, "--host", "127.0.0.1", "--no-dashboard"]
            command += ["--dashboard-address", "127.0.0.1:0"]
            process = stack.enter_context(subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL))
            stack.callback(process.kill)
            return process

        start("scheduler", "--port", str(port))
        workers = [start("worker", address, "--nthreads", "1", "--no-nanny") for _ in range(2)]
        with distributed.Client(address, timeout=90) as client:
            client.wait_for_workers(2, timeout=90)
        yield address, workers


def test_a_cluster_gives_the_same_numbers_though_a_worker_is_stopped_part_way(cluster):
    address, workers = cluster

    def slow_draw(position, _):
        time.sleep(0.3)
        return asy.simulate("x ~ Gaussian(3); norm(x)", samples=2, seed=position).tolist()

    found = {}
    for position, value in Workforce(scheduler=address).run([partial(slow_draw, i) for i in range(8)]):
        found[position] = value
        workers[0].kill()
    assert found == {i: slow_draw(i, None) for i in range(8)}
    options = {"samples": 20, "model": noisy_model()}
    assert (
        asy.simulate("total at n = 5", scheduler=address, **options)
        == asy.simulate("total at n = 5", **options)
    ).all()
    claim = "W ~ GOE(n); eig(W, 1) -> 2 as n -> oo"
    assert numbers([asy.check(claim, route="numerics", scheduler=address)]) == numbers(
        [asy.check(claim, route="numerics")]
    )
