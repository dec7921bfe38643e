"""Runs model.c under SimGrid, and holds what was counted against Cairn's bounds."""

import json
import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Figures = dict[str, Any]

CORES = 40  # of a node
WRITERS_PER_NODE = 2  # of the nodes that dedicated writers have to themselves
CHECKPOINT = "Restarts/gcchem_internal_checkpoint"
MOST_RECEIVES = 2 * 64 + 16  # as a writer, as a compute rank, and of control messages
CONTIGUOUS = ("cdf5", "cdf2", "cdf1", "binary")
# A format, then perhaps "fast" for compression, or "split".
STORAGES = ("netcdf4", "netcdf4 fast", "netcdf4 split", "hdf5", *CONTIGUOUS)

# Those that traffic.c leaves alone: they are local, or carry none of the caller's bytes, or finish
# a message that was counted when it was sent. Only a job on one node has a window.
UNCOUNTED = re.compile(
    r"MPI_(Abort|Init\w*|Finalized?|Query_thread|Get_count|Recv|Ibarrier"
    r"|Win_(allocate_shared|shared_query|free|set_errhandler)"
    r"|Comm_(rank|size|dup|split|split_type|free|set_errhandler|c2f|f2c)"
    r"|Comm_(create_keyval|free_keyval|set_attr)|[A-Z_]+)"
)

PLATFORM = """<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <cluster id="cluster" prefix="node" suffix="" radical="0-{last}" speed="1Gf" bw="100Gbps"
           lat="1us" sharing_policy="SPLITDUPLEX" loopback_bw="10GBps" loopback_lat="0.2us"/>
</platform>
"""
OPTIONS = {
    "smpi/privatization": "no",
    "smpi/simulate-computation": "no",
    "contexts/stack-size": 512,
    # Bandwidth and latency as the platform gives them, without factors fitted to Ethernet.
    "network/model": "CM02",
    "network/crosstraffic": "no",
    "network/TCP-gamma": 0,
    "surf/precision": 1e-6,
    # No send is buffered, which MPI allows, and which SimGrid is far quicker to simulate.
    "smpi/send-is-detached-thresh": 0,
    # threads.c charges for polls.
    "smpi/iprobe": 0,
    "smpi/test": 0,
}


@dataclass(frozen=True)
class Case:
    side: int  # of the cube
    nx: int
    ny: int
    fields: int
    writers: int = 0  # dedicated ones
    kind: str = "cube"  # these two are model.c's first arguments
    method: str = "cairn"
    storage: str = "netcdf4"
    layers: int = 72
    spread: tuple[int, ...] = ()  # ranks on each node, if not the usual

    @property
    def ranks(self) -> int:
        return self.nx * self.ny

    @property
    def points(self) -> int:
        return 6 * self.side**2

    @property
    def size(self) -> int:
        return 8 * self.fields * self.layers * self.points

    @property
    def nodes(self) -> list[int]:
        def filled(ranks: int, each: int) -> list[int]:
            return [min(each, ranks - first) for first in range(0, ranks, each)]

        usual = filled(self.ranks, CORES) + filled(self.writers, WRITERS_PER_NODE)
        return list(self.spread) or usual

    @property
    def writing_ranks(self) -> int:
        return self.writers or len(self.nodes)

    def rc_file(self) -> str:
        """GCHP's own keys alone, unless another storage is wanted."""
        keys = {
            "NX": self.nx,
            "NY": self.ny,
            "GCHP.IM_WORLD": self.side,
            "GCHP.LM": self.layers,
            "NUM_READERS": 1,
            "NUM_WRITERS": 1,
            "WRITE_RESTART_BY_OSERVER": "YES",
            "GCHPchem_INTERNAL_RESTART_FILE": CHECKPOINT,
            "GCHPchem_INTERNAL_CHECKPOINT_FILE": CHECKPOINT,
            "overwrite_checkpoint": "true",  # the run restores what it has just written
        }
        name, *extra = self.storage.split()
        if name in ("netcdf4", "binary"):
            keys["GCHPchem_INTERNAL_CHECKPOINT_TYPE"] = "pnc4" if name == "netcdf4" else name
        else:
            keys["CAIRN_FORMAT"] = name
        if "fast" in extra:
            keys["CAIRN_COMPRESSION"] = "fast"
        if "split" in extra:
            keys["CAIRN_SPLIT"] = "true"
        return "".join(f"{key}: {value}\n" for key, value in keys.items())


def output_of(*command: object, **options: Any) -> str:
    words = [str(word) for word in command]
    ended = subprocess.run(words, capture_output=True, text=True, **options)
    if ended.returncode:
        said = (ended.stdout + ended.stderr)[-4000:]
        raise RuntimeError(f"{' '.join(words)} ended with status {ended.returncode}:\n{said}")
    return ended.stdout


def obstacle(build: Path) -> str | None:
    """Why this configured build cannot be simulated, if it cannot."""
    cache = dict(re.findall(r"^(\w+):\w+=(.*)", (build / "CMakeCache.txt").read_text(), re.M))
    found = (cache.get(name, "NOTFOUND") for name in ("SMPIRUN", "SIMGRID_LIBRARY"))
    if not shutil.which("smpirun") or any(path.endswith("NOTFOUND") for path in found):
        return "SimGrid is not installed"
    if cache.get("CAIRN_SANITIZE"):
        return "the sanitizers cannot follow SimGrid's switches of stack"
    if "libmpi" in output_of("ldd", cache["NETCDF_LIBRARY"]):
        return f"{cache['NETCDF_LIBRARY']} loads a real MPI; use a serial netCDF-C"
    return None


def build_model(build: Path) -> Path:
    output_of("cmake", "--build", build, "--target", "scale", "--parallel", os.cpu_count())
    model = build / "tests" / "scale" / "libscale.so"
    for call in re.findall(r"\bMPI_\w+", output_of("nm", "-D", "--undefined-only", model)):
        if not UNCOUNTED.fullmatch(call):
            raise RuntimeError(f"the library calls {call}, which traffic.c does not count")
    return model


def simulate(model: Path, case: Case, directory: Path) -> Figures:
    """The directory is new or empty, and gets the checkpoint."""
    (directory / CHECKPOINT).parent.mkdir(parents=True)
    (directory / "GCHP.rc").write_text(case.rc_file())
    (directory / "platform.xml").write_text(PLATFORM.format(last=len(case.nodes) - 1))
    (directory / "hosts").write_text("".join(f"node{n}\n" * k for n, k in enumerate(case.nodes)))
    environment = {key: value for key, value in os.environ.items() if not key.startswith("CAIRN_")}
    printed = output_of(
        *("timeout", "-k", 5, 3600, "smpirun", "-np", case.ranks + case.writers),
        *("-platform", "platform.xml", "-hostfile", "hosts", "--log=root.threshold:warning"),
        *(f"--cfg={key}:{value}" for key, value in OPTIONS.items()),
        *(model, case.kind, case.method, case.fields, case.layers, case.points),
        cwd=directory,
        env=environment | {"LD_PRELOAD": str(model.with_name("libstopwatch.so"))},
    )
    return json.loads(printed.splitlines()[-1])


def broken_bounds(case: Case, figures: Figures) -> list[str]:
    if case.method != "cairn":
        return [f"{figures['wrong']} wrong values"] if figures["wrong"] else []
    write, restore = figures["write"], figures["restore"]
    bounds = {"wrong values": (figures["wrong"], 0)}
    for name, phase in ("write", write), ("restore", restore):
        bounds[f"bytes that the {name} moved uncounted"] = case.size - phase["all_field_bytes"], 0
        bounds[f"bytes in the {name}'s collectives"] = phase["collective_bytes"], 0
    for name in "start", "write", "restore":
        bounds[f"receives outstanding in the {name}"] = figures[name]["receives"], MOST_RECEIVES
    if case.kind != "tiles" and case.storage not in CONTIGUOUS:
        most = case.ranks // case.writing_ranks + 2 * case.nx
        bounds["ranks that a writer has field data from"] = write["sources"], most
        bounds["ranks that a writer restores"] = restore["targets"], most
        bounds["peers of a rank in the whole run"] = figures["peers"], case.ranks - 2
    return [f"{what}: {n}, above {most}" for what, (n, most) in bounds.items() if n > most]
