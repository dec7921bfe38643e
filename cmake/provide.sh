# shellcheck shell=bash
# Dependencies, for ./dev. They come in groups, and only a group that the machine lacks is
# installed, so a cluster keeps its own MPI and netCDF when all it lacks is a small library.

deps=$PWD/.deps

declare -A purpose=(
  [cmake]="CMake 3.21 or later, make and pkg-config"
  [stack]="a C compiler, MPI, netCDF-C and HDF5"
  [libraries]="jansson, libyaml, libdeflate, ISA-L, libgd and cmocka"
  [fortran]="a Fortran compiler and netCDF-Fortran"
  [readers]="ncdump, h5diff, ncks, strace, git, and Python with pytest, numpy, netCDF4 and h5py"
  [simulator]="SimGrid"
  [network]="iproute2"
  [linters]="clang-format, clang-tidy, shellcheck, black and flake8"
  [python]="Python 3"
  [coverage]="gcovr"
  [packaging]="dpkg-dev and file"
  [openmpi]="Open MPI with a serial netCDF-C"
  [mpich]="MPICH with a parallel netCDF-C and clang"
  [peers]="ParallelIO and ADIOS2"
)
declare -A from_apt=(
  [cmake]="cmake make pkg-config"
  [stack]="gcc g++ gfortran libc6-dev libopenmpi-dev openmpi-bin libnetcdf-dev libhdf5-dev
           netcdf-bin libpnetcdf-dev"
  [libraries]="libjansson-dev libyaml-dev libdeflate-dev libisal-dev libgd-dev libcmocka-dev"
  [fortran]="gfortran libnetcdff-dev"
  [readers]="netcdf-bin pnetcdf-bin hdf5-tools nco strace git
             python3-pytest python3-numpy python3-netcdf4 python3-h5py"
  [simulator]="libsimgrid-dev"
  [network]="iproute2"
  [linters]="clang-format clang-tidy shellcheck black flake8"
  [python]="python3"
  [coverage]="gcovr"
  [packaging]="dpkg-dev file"
)
# Fortran modules suit only the compiler that made them, so Fortran comes with the stack or not at
# all. The formatters are Debian 12's versions, since others lay code out differently.
# conda's compilers cannot use the system's headers, so a stack brings the small libraries too.
conda_libraries="jansson yaml libdeflate isa-l libgd cmocka"
conda_base="c-compiler cxx-compiler fortran-compiler binutils netcdf-fortran $conda_libraries"
conda_openmpi="$conda_base openmpi libnetcdf=*=nompi* libpnetcdf=*=mpi_openmpi*"
declare -A from_conda=(
  [cmake]="cmake make pkg-config"
  [stack]=$conda_openmpi
  [openmpi]=$conda_openmpi
  [mpich]="$conda_base clang llvm-openmp mpich libnetcdf=*=mpi_mpich* libpnetcdf=*=mpi_mpich*"
  [libraries]=$conda_libraries
  [readers]="nco strace git python pytest numpy netcdf4 h5py"
  [linters]="clang-format=14 clang-tools=14 shellcheck black=23 flake8"
  [python]="python"
  [coverage]="gcovr"
  [peers]="parallelio=2.6.9=mpi_openmpi* libadios2=2.12.1=mpi_openmpi* openmpi=5.0.10
           c-compiler fortran-compiler binutils jansson yaml libdeflate isa-l"
)

say() { echo "dev: $*" >&2; }
die() {
  say "$@"
  exit 1
}

on_path() {
  local program
  for program; do command -v "$program" >/dev/null || return 1; done
}

probe() {
  rm -rf "$deps/probe"
  mkdir -p "$deps"
  cmake -S cmake/probe -B "$deps/probe" -DGROUP="$1" >"$deps/probe.log" 2>&1
}

has() {
  case $1 in
    cmake)
      on_path cmake make pkg-config &&
        printf 'cmake version 3.21\n%s\n' "$(cmake --version | sed 1q)" | sort -CV
      ;;
    readers) on_path ncdump h5diff ncks strace git && probe readers ;;
    linters) on_path clang-format clang-tidy shellcheck black flake8 ;;
    simulator) on_path smpicc smpirun ;;
    network) on_path ip tc ;;
    python) on_path python3 ;;
    coverage) on_path gcovr ;;
    packaging) on_path dpkg-shlibdeps file ;;
    openmpi | mpich | peers) [[ -e $deps/$1/.complete ]] ;;
    *) probe "$1" ;;
  esac
}

# Builds from here on with the compilers, MPI and libraries of a conda environment.
use_stack() {
  export PATH=$1/bin:$PATH CMAKE_PREFIX_PATH=$1${CMAKE_PREFIX_PATH:+:$CMAKE_PREFIX_PATH}
  [[ ! -x $1/bin/gcc ]] || export CC=$1/bin/gcc
  [[ ! -x $1/bin/clang ]] || export CC=$1/bin/clang
  [[ ! -x $1/bin/g++ ]] || export CXX=$1/bin/g++
  [[ ! -x $1/bin/gfortran ]] || export FC=$1/bin/gfortran
  export {OMPI,MPICH}_CC="${CC:-cc}" {OMPI,MPICH}_FC="${FC:-gfortran}"
}

use_environment() {
  case $1 in
    stack | openmpi | mpich | peers) use_stack "$deps/$1" ;;
    libraries) export CMAKE_PREFIX_PATH=${CMAKE_PREFIX_PATH:+$CMAKE_PREFIX_PATH:}$deps/$1 ;;
    # Last, because the build and the tests must not take their netCDF or their Python.
    readers | coverage) export PATH=$PATH:$deps/$1/bin ;;
    *) export PATH=$deps/$1/bin:$PATH ;;
  esac
}

install_with_apt() {
  local sudo=() packages
  [[ -v from_apt[$1] ]] && on_path apt-get || return 1
  if ((EUID != 0)); then
    sudo -n true 2>/dev/null || return 1
    sudo=(sudo -n)
  fi
  read -rd '' -a packages <<<"${from_apt[$1]}" || true
  say "installing with apt: ${packages[*]}"
  [[ -v apt_updated ]] || "${sudo[@]}" apt-get -qq update || return 1
  apt_updated=1
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get -qq install --no-install-recommends "${packages[@]}" >/dev/null
}

install_with_conda() {
  local conda packages
  conda=$(type -P micromamba mamba conda | sed 1q) || true
  [[ -v from_conda[$1] && $conda ]] || return 1
  read -rd '' -a packages <<<"${from_conda[$1]}" || true
  say "installing from conda-forge into .deps/$1: ${packages[*]}"
  rm -rf "${deps:?}/$1"
  CONDA_PKGS_DIRS=${CONDA_PKGS_DIRS:-$deps/downloads} "$conda" create --quiet --yes \
    --prefix "$deps/$1" --override-channels --channel conda-forge "${packages[@]}" >&2 || return 1
  touch "$deps/$1/.complete"
  use_environment "$1"
}

# CMake would otherwise keep the paths that it found before.
forget_paths() {
  if [[ $1 =~ ^(cmake|stack|libraries|fortran|readers)$ ]]; then
    rm -f build/CMakeCache.txt build-*/CMakeCache.txt
  fi
}

# Makes a group available, or fails. An environment that was made earlier goes on being used, and
# is made again if the group has grown since.
provide() {
  if [[ -e $deps/$1/.complete ]]; then
    use_environment "$1"
    has "$1" || { install_with_conda "$1" && forget_paths "$1"; }
  elif ! has "$1"; then
    say "looked for ${purpose[$1]}, and did not find all of that"
    { install_with_apt "$1" && has "$1"; } || install_with_conda "$1" || return
    forget_paths "$1"
  fi
}

require() {
  local group ways
  for group; do
    provide "$group" && continue
    ways=()
    [[ ! -v from_conda[$group] ]] || ways+=("  - put micromamba, mamba or conda on the PATH")
    [[ ! -v from_apt[$group] ]] || ways+=("  - load them as modules"
      "  - have an administrator run: apt-get install $(xargs <<<"${from_apt[$group]}")")
    die "could not install ${purpose[$group]}. Do one of these:$(printf '\n%s' "${ways[@]}")"
  done
}
