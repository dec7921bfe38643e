"""Several hosts on this machine: network namespaces, each with its own name and shared memory.

They are joined by a bridge in one more namespace, where the launcher runs. Nothing leads out of
them, and the machine's own network is not touched. All see the same files.
"""

import contextlib
import os
import secrets
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

import launcher
from faults import ABRUPT, await_true

SUBNET = "192.0.2"  # set aside for examples

# What the launcher runs in place of ssh, with a host's address and a command.
AGENT = """#!/bin/sh
host={prefix}-${{1##*.}}
shift
exec ip netns exec "$host" unshare --uts sh -c \\
  "echo $host >/proc/sys/kernel/hostname && mount -t tmpfs shm /dev/shm && $*"
"""


def ip(words):
    return subprocess.run(["ip", *words.split()], check=True, capture_output=True, text=True).stdout


def signal_each(processes, number):
    for process in processes:
        with contextlib.suppress(ProcessLookupError):
            os.kill(process, number)


class Cluster:
    """Hosts count from 0. `mca` is for the launch."""

    def __init__(self, monkeypatch):
        self.prefix, self.made = f"cairn-{secrets.token_hex(4)}", []
        self.monkeypatch, self.mpiexec = monkeypatch, launcher.MPIEXEC
        self.switch = f"{self.prefix}-switch"
        self.mca = {"btl": "self,vader,tcp", "btl_tcp_if_include": f"{SUBNET}.0/24", **ABRUPT}

    def name(self, host):
        return f"{self.prefix}-{host + 1}"

    def add_namespace(self, name):
        ip(f"netns add {name}")
        self.made.append(name)
        ip(f"-n {name} link set lo up")

    def build(self, count):
        self.add_namespace(self.switch)
        # Without an address of its own, a bridge borrows a port's, and changes it when that is cut.
        ip(f"-n {self.switch} link add bridge0 up address 02:00:00:00:00:01 type bridge")
        ip(f"-n {self.switch} address add {SUBNET}.254/24 dev bridge0")
        for host in range(count):
            name = self.name(host)
            self.add_namespace(name)
            ip(f"-n {self.switch} link add port{host} type veth peer name eth0 netns {name}")
            ip(f"-n {self.switch} link set port{host} master bridge0 up")
            ip(f"-n {name} address add {SUBNET}.{host + 1}/24 dev eth0")
            ip(f"-n {name} link set eth0 up")
        self.agent = Path.cwd().parent / "agent"
        self.agent.write_text(AGENT.format(prefix=self.prefix))
        self.agent.chmod(0o755)
        subprocess.run(
            [self.agent, f"{SUBNET}.1", "true"], check=True, capture_output=True, text=True
        )

    def spread(self, hosts):
        """Later launches put each rank on the host that its digit names, as in "00011"."""
        listed = self.agent.with_name("hosts")
        listed.write_text("".join(f"{SUBNET}.{int(host) + 1}\n" for host in hosts))
        options = [f"OMPI_MCA_plm_rsh_agent={self.agent}", f"PRTE_MCA_plm_ssh_agent={self.agent}"]
        options += ["OMPI_MCA_routed=direct", "OMPI_MCA_if_base_do_not_resolve=1"]
        line = ["ip", "netns", "exec", self.switch, "env", *options, *self.mpiexec]
        self.monkeypatch.setattr(
            launcher, "MPIEXEC", [*line, "--hostfile", listed, "--map-by", "seq"]
        )

    def processes(self, namespace):
        return [int(word) for word in ip(f"netns pids {namespace}").split()]

    def host_of(self, process):
        name = ip(f"netns identify {process}").strip()
        return self.made.index(name) - 1

    def bytes_to(self, host):
        lines = ip(f"netns exec {self.name(host)} cat /sys/class/net/eth0/statistics/rx_bytes")
        return int(lines)

    def cut(self, host):
        """Its packets vanish at the switch, and no connection is closed."""
        ip(f"-n {self.switch} link set port{host} nomaster")

    def stop(self, host):
        signal_each(self.processes(self.name(host)), signal.SIGSTOP)

    def kill(self, namespace):
        """Ends all that the test has started there, as a batch system would."""

        def emptied():
            left = self.processes(namespace)
            signal_each(left, signal.SIGKILL)
            return not left

        await_true(emptied)

    def remove(self):
        with contextlib.ExitStack() as steps:
            for name in self.made:
                steps.callback(ip, f"netns delete {name}")
                steps.callback(self.kill, name)


@contextlib.contextmanager
def make_cluster(count, monkeypatch):
    if os.geteuid() != 0 or not shutil.which("ip") or not shutil.which("unshare"):
        pytest.skip("network namespaces need root, iproute2 and unshare")
    version = subprocess.run([*launcher.MPIEXEC, "--version"], capture_output=True, text=True)
    if "open-mpi" not in version.stdout:
        pytest.skip("only Open MPI's launcher is set up to start ranks in network namespaces")
    cluster = Cluster(monkeypatch)
    try:
        try:
            cluster.build(count)
        except subprocess.CalledProcessError as error:
            pytest.skip(f"this machine allows no network namespaces: {error.stderr.strip()}")
        yield cluster
    finally:
        cluster.remove()
