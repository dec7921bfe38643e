"""Three hosts joined by TCP, with the ranks spread unevenly."""

import itertools
import os
import re
import signal
from pathlib import Path

import pytest

from arrays import make_fields
from faults import Fault, await_true
from files import check_file
from harness import Job, run, start
from hosts import make_cluster
from runs import Model, check_sets, latest, leftovers
from small_model import atmos
from states import spoil

TIMEOUT = 2  # seconds
HOSTS = "000122"  # by rank, where a host is lost
LENGTHS = {"lev": 20, "lat": 90, "lon": 120}


@pytest.fixture
def cluster(monkeypatch):
    with make_cluster(3, monkeypatch) as made:
        yield made


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


def pause(job):
    job.call("wait")
    job.call("create_file", on=[0], path="paused", text="")
    job.call("await_file", path="resumed", seconds=100, poll=False)


def processes_once_paused(job, launch):
    await_true(lambda: Path("paused").exists() or launch.process.poll() is not None)
    assert Path("paused").exists(), launch.wait()
    job.collect()
    return [job.start.results[rank]["usage"]["pid"] for rank in range(job.size)]


@pytest.mark.parametrize(
    "settings, hosts, writing",
    [
        ({"writers": "1 per node"}, "0000122", [3, 4, 6]),
        ({"writers": 0}, "0120200", [4, 1, 6]),
        slow({"writers": "1 per node", "format": "cdf5"}, "0120200", [1, 4, 6]),
        slow({"writers": "1 node", "compression": "fast"}, "0000122", [5, 6]),
        slow({"writers": "2 nodes"}, "0120200", [1, 2, 4]),
        slow({"writers": 3}, "0000122", [4, 5, 6]),
        slow({"writers": 0, "inline_writers": "2 per node"}, "0000122", [2, 3, 4, 5, 6]),
    ],
)
def test_writers_are_placed_as_asked_and_data_crosses_hosts(cluster, settings, hosts, writing):
    cluster.spread(hosts)
    job = Job(7 - len(writing) * bool(settings["writers"]), size=7, **settings)
    fields = make_fields(LENGTHS, temp="lev lat lon", pres="lat lon", snow="lat lon", time="")
    state, calls = atmos(job, lengths=LENGTHS).add(fields), Fault(job, at_once=True)
    state.write("atmos.nc")
    state.change(spoil(fields))
    state.read("atmos.nc")
    state.expect(fields)
    pause(job)
    launch = start(job, mca=cluster.mca, preload=["faults"])
    processes = processes_once_paused(job, launch)
    found = "".join(str(cluster.host_of(process)) for process in processes)
    Path("resumed").touch()
    assert launch.wait().status == 0
    job.collect()
    job.check()
    assert found == hosts
    assert {processes.index(call.process) for call in calls.calls("write")} == set(writing)
    assert sum(map(cluster.bytes_to, range(3))) > fields["temp"].values.nbytes / 2
    check_file("atmos.nc", fields, "NETCDF3_64BIT_DATA" if "format" in settings else "NETCDF4")


def is_a_rank(process):
    try:
        return re.search(r"\(driver\) [^Z]", Path(f"/proc/{process}/stat").read_text())
    except OSError:
        return False


def check_the_end(cluster, launch, lost, *outcomes):
    """The launcher may wait on a lost host for ever, so the test clears it, as Slurm would."""
    await_true(lambda: "cairn: timeout" in launch.streams[1].read_text(), 20 * TIMEOUT)
    others = [cluster.name(host) for host in range(3) if host != lost]
    ranks = [process for name in others for process in cluster.processes(name)]
    await_true(lambda: not any(map(is_a_rank, ranks)), 10 * TIMEOUT)
    for name in cluster.made:
        cluster.kill(name)
    for line in launch.wait().said:  # each side of a cut blames the other
        silent, waiting = re.search(
            r"timeout: \w+ rank (\d) has not .* rank (\d) waits", line
        ).groups()
        assert [HOSTS[int(silent)], HOSTS[int(waiting)]].count(str(lost)) == 1, line
    steps = check_sets()
    assert steps in outcomes and latest() == steps[-1]

    cluster.spread("001122".replace(str(lost), ""))
    run(Model(3, 1).resumed(steps[-1]).checkpoints(3), mca=cluster.mca, timeout=60)
    assert check_sets() == [*steps, 3] and not leftovers()


def one_set_then(cluster, writers):
    cluster.spread(HOSTS)
    ranks = {"1 node": 4, "1 per node": 3, 0: 6}[writers]
    return Model(ranks, writers, size=6, timeout=TIMEOUT).checkpoints(1)


@pytest.mark.parametrize(
    "fault, writers, lost",
    [
        case if case in [("cut", "1 node", 2), ("stop", 0, 1)] else slow(*case)
        for case in itertools.product(["cut", "stop"], ["1 node", "1 per node", 0], range(3))
    ],
)
def test_a_lost_host_ends_in_a_timeout_and_the_last_set_restores(cluster, fault, writers, lost):
    job = one_set_then(cluster, writers)
    pause(job)
    job.try_checkpoint(2)
    launch = start(job, mca=cluster.mca)
    processes_once_paused(job, launch)
    getattr(cluster, fault)(lost)
    Path("resumed").touch()
    check_the_end(cluster, launch, lost, [1])


@pytest.mark.parametrize("writers", ["1 per node", slow("1 node"), slow(0)])
def test_a_link_cut_in_the_middle_of_a_write_leaves_only_whole_sets(cluster, writers):
    job = one_set_then(cluster, writers)
    job.call("wait")
    fault = Fault(job, "stop", "write", "*atmos.nc", last=1)
    job.try_checkpoint(2)
    launch = start(job, mca=cluster.mca, preload=["faults"])
    writer = fault.await_stop()
    lost = cluster.host_of(writer)
    cluster.cut(lost)
    os.kill(writer, signal.SIGCONT)
    # The leader may already have all that it needs from the other side.
    check_the_end(cluster, launch, lost, [1], [1, 2])
