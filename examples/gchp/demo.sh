#!/usr/bin/env bash
# Runs the GCHP-shaped model with writers and without, and compares the restarts. It works in a
# directory of the build, unless given another.
set -euo pipefail
build=$(realpath "${1:?usage: demo.sh BUILD_DIRECTORY [WORK_DIRECTORY]}")
here=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
work=$(realpath -m "${2:-$build/demo}")
# shellcheck source=examples/one_machine.sh
source "$here/../one_machine.sh"

if [[ ! -x $build/bin/gchp ]]; then
  heading "The GCHP example was not built: it needs a Fortran compiler, and MPI's mpi_f08"
  exit
fi

# enter DIRECTORY WRITE_RESTART_BY_OSERVER
enter() {
  rm -rf "${work:?}/$1" && mkdir -p "$work/$1" && cd "$work/$1"
  sed "s/^\(WRITE_RESTART_BY_OSERVER:\).*/\1 $2/" "$here/GCHP.rc" >GCHP.rc
  echo "20190701 000000" >cap_restart
}

# job RANKS HOURS
job() { "$here/job.sh" "${mpiexec[@]}" -n "$1" "$build/bin/gchp" "$2" </dev/null; }

# Cairn stores a CRC-32 of each variable's values, whoever wrote them.
checksums() { for file in "$work/$1"/Restarts/*; do ncdump -h "$file" | grep cairn_crc32; done; }

heading "GCHP 1. Fortran, C24, 200 species and land tiles: 12 hours on 6 ranks and 2 writers"
enter gchp_writers YES
job 8 12
ls Restarts

heading "GCHP 2. WRITE_RESTART_BY_OSERVER: NO, on 6 ranks alone, as two jobs of 6 hours"
enter gchp_inline NO
job 6 6
job 6 6

heading "GCHP 3. Compare the checksums of the restarts"
checksums gchp_writers >checksums.txt
checksums gchp_inline | cmp - checksums.txt
echo "Equal: $(wc -l <checksums.txt) variables. The files are in $work"
