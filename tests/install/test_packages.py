"""Models build against the source tarball, the Debian package, and a git URL."""

import shutil
import tarfile
from pathlib import Path

import pytest

from consumer import BUILD, CACHE, CMAKE, FORTRAN, ROOT, VERSION
from consumer import assert_models_checkpoint, build, run

CPACK = CACHE["CMAKE_CPACK_COMMAND"]
each_language = pytest.mark.parametrize("language", ["C", FORTRAN])


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """The tarball, unpacked."""
    directory = tmp_path_factory.mktemp("tarball")
    run(CPACK, "--config", BUILD / "CPackSourceConfig.cmake", "-B", directory)
    with tarfile.open(directory / f"cairn-{VERSION}.tar.gz") as tarball:
        assert {Path(name).parts[0] for name in tarball.getnames()} == {f"cairn-{VERSION}"}
    run("tar", "-xf", f"cairn-{VERSION}.tar.gz", cwd=directory)
    return directory / f"cairn-{VERSION}"


@pytest.fixture(scope="module")
def installed_source(source):
    prefix, directory = source.parent / "prefix", source.parent / "build"
    build(source, directory, f"-DCMAKE_INSTALL_PREFIX={prefix}")
    run(CMAKE, "--install", directory)
    shutil.rmtree(directory)
    return prefix


@pytest.fixture(scope="module")
def git_url(source):
    repository = shutil.copytree(source, source.parent / "repository")
    git = ["git", "-C", repository, "-c", "user.name=test", "-c", "user.email=test@localhost"]
    run(*git, "init", "--initial-branch", "main")
    run(*git, "add", ".")
    run(*git, "commit", "--no-gpg-sign", "--message", "Cairn")
    return repository.as_uri()


@pytest.fixture(scope="module")
def debian_package(tmp_path_factory):
    """Unpacked, since a test may not install it."""
    if not shutil.which("dpkg-shlibdeps") or not CACHE["NETCDF_LIBRARY"].startswith("/usr/lib/"):
        pytest.skip("a Debian package needs dpkg-dev and Debian's own libraries")
    directory = tmp_path_factory.mktemp("debian")
    run(CPACK, "--config", BUILD / "CPackConfig.cmake", "-B", directory)
    (package,) = directory.glob(f"cairn_{VERSION}_*.deb")
    depends = run("dpkg-deb", "--field", package, "Depends")
    assert all(name in depends for name in ("libnetcdf", "libhdf5", "libjansson", "mpi"))
    run("dpkg-deb", "--extract", package, directory / "root")
    return directory / "root/usr"


def test_the_tarball_holds_the_sources_and_nothing_that_was_built(source):
    if not (ROOT / ".git").exists():
        pytest.skip("only a git checkout can say what the sources are")
    listed = run("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    packed = {str(path.relative_to(source)) for path in source.rglob("*") if path.is_file()}
    assert packed == {name for name in listed.splitlines() if (ROOT / name).exists()}
    assert (source / "dev").stat().st_mode & 0o100


@pytest.mark.slow
@each_language
def test_a_model_checkpoints_with_what_the_tarball_installs(installed_source, tmp_path, language):
    assert_models_checkpoint(tmp_path, language, f"-DCMAKE_PREFIX_PATH={installed_source}")


@pytest.mark.slow
@each_language
def test_a_model_checkpoints_with_the_debian_package(debian_package, tmp_path, language):
    assert_models_checkpoint(tmp_path, language, f"-DCMAKE_PREFIX_PATH={debian_package}")


@pytest.mark.slow
@each_language
def test_a_model_checkpoints_through_fetchcontent(git_url, tmp_path, language):
    options = [f"-DCAIRN_URL={git_url}", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"]
    assert_models_checkpoint(tmp_path, language, *options)
    commands = (tmp_path / "build/compile_commands.json").read_text().splitlines()
    optimised = [line for line in commands if '"command"' in line and " -O2 " in line]
    assert optimised and all("cairn-src" in line for line in optimised)
