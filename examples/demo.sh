#!/usr/bin/env bash
# Kills the tracer model, resumes it on another number of ranks, and compares the result with a run
# that nothing interrupted. It works in a directory of the build, unless given another.
set -euo pipefail
build=$(realpath "${1:?usage: demo.sh BUILD_DIRECTORY [WORK_DIRECTORY]}")
here=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
settings=$here/tracer.yaml
work=${2:-$build/demo}
# shellcheck source=examples/one_machine.sh
source "$here/one_machine.sh"

newest_step() {
  if [[ $(readlink checkpoints/latest) =~ step([0-9]+) ]]; then
    echo $((10#${BASH_REMATCH[1]}))
  else
    echo 0
  fi
}

# Seventeen digits tell any two doubles apart.
dump_values() { ncdump -p 9,17 "$1/plume_final.nc" | sed '1,/^data:/d' >"$1/values.txt"; }

rm -rf "$work/interrupted" "$work/uninterrupted"
mkdir -p "$work/interrupted" "$work/uninterrupted"
cd "$work/interrupted"

heading "1. Run on 4 compute ranks and 2 writers, and kill them all with SIGKILL"
# Each rank notes its process id, to be killed by.
# shellcheck disable=SC2016
"${mpiexec[@]}" -n 6 sh -c 'echo $$ >>pids; exec "$@"' sh "$build/bin/tracer" "$settings" 1000000 \
  </dev/null >log 2>&1 &
job=$!
trap 'kill $job 2>/dev/null' EXIT
until (($(newest_step) >= 300)); do
  kill -0 $job 2>/dev/null || { cat log && echo "demo: the model ended too soon" && exit 1; }
  sleep 0.05
done
mapfile -t pids <pids
kill -KILL "${pids[@]}" 2>/dev/null || true # mpiexec may get to the last ones first
wait $job || true
trap - EXIT
grep -E '^(tracer|cairn):' log
echo "Killed. What survives:"
ls -d checkpoints/*/*

last_step=$(($(newest_step) + 300))
heading "2. Run the same program on 3 compute ranks and 2 writers, to step $last_step"
"${mpiexec[@]}" -n 5 "$build/bin/tracer" "$settings" $last_step </dev/null

heading "3. Run from the start to step $last_step, uninterrupted, on 2 compute ranks and 1 writer"
cd ../uninterrupted
CAIRN_WRITERS=1 CAIRN_LOG=false "${mpiexec[@]}" -n 3 "$build/bin/tracer" "$settings" $last_step \
  </dev/null

heading "4. Compare every value, as ncdump reads them"
cd ..
dump_values interrupted &
dump_values uninterrupted
wait $!
cmp interrupted/values.txt uninterrupted/values.txt
echo "Equal, bit for bit: $(tr -cd ',;' <interrupted/values.txt | wc -c) values. The files are in $PWD"
rm interrupted/values.txt uninterrupted/values.txt
