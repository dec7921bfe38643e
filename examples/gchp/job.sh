#!/usr/bin/env bash
# job.sh COMMAND...: one job in a run directory, handling its files as GCHP's job scripts do. It
# links the restarts of the date in cap_restart, runs the command, and gives each checkpoint the
# name of a restart. It knows nothing of Cairn.
set -euo pipefail
shopt -s nullglob

cells=$(awk '$1 == "GCHP.IM_WORLD:" { print $2 + 0 }' GCHP.rc)
cap_date() { sed 's/ /_/' cap_restart | cut -c1-13; }
restart() { echo "Restarts/$1.Restart.${2}z.c$cells.nc4"; }

# collect CHECKPOINT_NAME RESTART_PREFIX
collect() {
  local bare=Restarts/$1_internal_checkpoint file date
  for file in Restarts/*"$1_internal_checkpoint."*; do
    date=${file:${#bare}+1:13}
    if [[ $date == "$start" ]]; then rm "$file"; else mv "$file" "$(restart "$2" "$date")"; fi
  done
  if [[ $end == "$start" ]]; then rm -f "$bare"; else mv "$bare" "$(restart "$2" "$end")"; fi
}

mkdir -p Restarts
start=$(cap_date)
rm -f gchp_restart.nc4 catch_restart.nc4
if [[ -e $(restart GEOSChem "$start") ]]; then
  ln -s "$(restart GEOSChem "$start")" gchp_restart.nc4
  ln -s "$(restart Catch "$start")" catch_restart.nc4
fi

status=0
"$@" || status=$?

end=$(cap_date)
collect gcchem GEOSChem
collect catch Catch
exit $status
