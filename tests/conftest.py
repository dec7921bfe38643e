"""Every test runs in an empty directory, which is kept only if the test fails."""

import os
import shutil
from pathlib import Path

import pytest

from launcher import SANITIZER_OPTIONS

pytest.register_assert_rewrite("files", "formats", "mapl_model", "timeouts")


@pytest.fixture(autouse=True)
def scratch(request, tmp_path_factory, monkeypatch):
    """The working directory. The driver's scripts and results lie beside it."""
    directory = tmp_path_factory.mktemp("case") / "run"
    directory.mkdir()
    monkeypatch.chdir(directory)
    failures = request.session.testsfailed
    yield directory
    if request.session.testsfailed == failures:
        shutil.rmtree(directory.parent, ignore_errors=True)


@pytest.fixture(scope="session")
def samples(request):
    """The directory of real files that other programs wrote."""
    if not os.environ.get("CAIRN_SAMPLES"):
        pytest.skip("CAIRN_SAMPLES does not name a directory of sample files")
    return Path(request.config.invocation_params.dir, os.environ["CAIRN_SAMPLES"])


@pytest.fixture(params=[0, 2], ids=["inline", "writers"])
def writers(request):
    """Runs a test in both modes."""
    return request.param


@pytest.fixture
def without_leak_check(monkeypatch):
    """For programs that, unlike the driver, do not hide MPI's own leaks from the sanitizer."""
    options = SANITIZER_OPTIONS["ASAN_OPTIONS"] + ":detect_leaks=0"
    monkeypatch.setitem(SANITIZER_OPTIONS, "ASAN_OPTIONS", options)
