"""Starts the build's programs under Open MPI 4 or 5, or MPICH, on this machine alone."""

import os
import shlex
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
BUILD = Path(os.environ.get("CAIRN_BUILD", HERE.parents[1] / "build")).resolve()
MPIEXEC = shlex.split(os.environ.get("CAIRN_MPIEXEC", "mpiexec"))
VERSION = subprocess.run([*MPIEXEC, "--version"], capture_output=True, text=True).stdout
MPICH = "HYDRA" in VERSION

# Options that print a file's hints. Open MPI 5 gives its ROMIO none of MPI_File_open's, whoever
# calls it, so there they are shown as they enter MPI.
SHOW_HINTS = {"mca": {"io": "^ompio"}, "env": {"ROMIO_PRINT_HINTS": 1}}
if "(Open MPI) 5." in VERSION:
    SHOW_HINTS = {"preload": ["hints"]}

# Open MPI 5 calls the shared-memory transport "sm" and still answers to "vader".
SHARED_MEMORY = {"btl": "self,vader"}
TCP = {"btl": "self,tcp", "btl_tcp_if_include": "lo"}
NO_SINGLE_COPY = {"btl_vader_single_copy_mechanism": "none", "smsc": "^cma,xpmem,knem"}

# Looking for devices that one machine does not use would be a third of a short launch's work.
QUICK_START = {
    "HWLOC_COMPONENTS": "-pci,-linux:io,-linux:pci",
    "HWLOC_PLUGINS_PATH": "/nonexistent",
    "OMPI_MCA_osc": "sm",
    "PMIX_MCA_gds": "hash",
}

SANITIZER_OPTIONS = {
    # A shim is preloaded ahead of the sanitizer's runtime.
    "ASAN_OPTIONS": "detect_leaks=1:verify_asan_link_order=0:allocator_may_return_null=1",
    "LSAN_OPTIONS": f"suppressions='{HERE / 'leaks.supp'}':print_suppressions=0",
    "UBSAN_OPTIONS": "halt_on_error=1:print_stacktrace=1",
    "TSAN_OPTIONS": f"suppressions='{HERE / 'races.supp'}'",
}


def program(name):
    return BUILD / "tests" / "programs" / name


def sanitized():
    image = program("driver").read_bytes()
    return b"__asan_init" in image or b"__tsan_init" in image


def open_mpi_options(mca):
    options = {"pml": "ob1", "mpi_yield_when_idle": 1, **SHARED_MEMORY, **mca}
    line = ["--allow-run-as-root", "--oversubscribe", "--bind-to", "none"]
    return line + [word for key, value in options.items() for word in ("--mca", key, value)]


def mpich_options(mca):
    """What comes nearest. Unless it is throttled, a rank that waits holds on to its core."""
    options = {"MPIR_CVAR_CH4_PROGRESS_THROTTLE": 1, "UCX_TLS": "self,sm"}
    options["MPIR_CVAR_CH4_PROGRESS_THROTTLE_NO_PROGRESS_COUNT"] = 64
    if mca.get("btl") == TCP["btl"]:
        options |= {"MPIR_CVAR_NOLOCAL": 1, "UCX_TLS": "self,tcp", "UCX_NET_DEVICES": "lo"}
    if "smsc" in mca:
        options["MPIR_CVAR_CH4_CMA_ENABLE"] = 0
    return [word for key, value in options.items() for word in ("-genv", key, value)]


def mpiexec(ranks, mca=None, timeout=120):
    """The words before a program's name. `mca` holds Open MPI's options."""
    options = (mpich_options if MPICH else open_mpi_options)(mca or {})
    return list(map(str, ["timeout", "-k", 5, timeout, *MPIEXEC, *options, "-n", ranks]))


@dataclass
class Exit:
    status: int
    stdout: str
    stderr: str

    @property
    def said(self):
        """Cairn's lines on standard error."""
        lines = self.stderr.replace("\0", "").splitlines()  # Open MPI 5 ends a notice with a NUL
        return [line for line in lines if line.startswith("cairn: ")]


class Launch:
    """A running mpiexec. `env` and the shims in `preload` reach the ranks, not the launcher.

    `mca` holds Open MPI's options, and `wrapper` is a command that each rank runs under.
    """

    def __init__(self, ranks, command, env=None, mca=None, preload=(), wrapper=(), timeout=120):
        for_ranks = {**SANITIZER_OPTIONS, **(env or {})}
        if preload:
            for_ranks["LD_PRELOAD"] = ":".join(str(program(f"lib{name}.so")) for name in preload)
        line = mpiexec(ranks, mca, timeout)
        line += [*wrapper, "env", *(f"{k}={v}" for k, v in for_ranks.items())]

        # A session directory of its own, since launchers that share one race to remove it.
        self.session = tempfile.TemporaryDirectory(prefix="cairn-", ignore_cleanup_errors=True)
        self.streams = [Path(self.session.name, name) for name in ("stdout", "stderr")]
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(("CAIRN_", "SLURM_"))}
        inherited.update(QUICK_START, TMPDIR=self.session.name)
        with open(self.streams[0], "w") as stdout, open(self.streams[1], "w") as stderr:
            self.process = subprocess.Popen(
                [str(word) for word in (*line, *command)],
                env=inherited,
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
            )

    def mpiexec_above(self, process):
        """The id of mpiexec, given a rank's. MPICH has a proxy between the two."""
        parent = int(Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[1])
        return process if parent == self.process.pid else self.mpiexec_above(parent)

    def wait(self):
        """A status of 124, or of -9, means that the time ran out."""
        with self.session:
            try:
                status = self.process.wait()
            except BaseException:
                self.process.terminate()
                raise
            return Exit(status, *(path.read_text(errors="replace") for path in self.streams))


def mpirun(ranks, name, *arguments, **options):
    """Runs a program of tests/programs to its end. The options are those of Launch."""
    return Launch(ranks, [program(name), *arguments], **options).wait()
