# shellcheck shell=bash disable=SC2034,SC2154
# For the demos: the launcher of the build in $build, set up for more ranks than cores.
mpiexec=(timeout -k 5 120 "$(sed -n 's/^MPIEXEC_EXECUTABLE:[A-Z]*=//p' "$build/CMakeCache.txt")")

# Open MPI 4 and 5: allow root, give up the core while waiting, and use shared memory alone.
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_mpi_yield_when_idle=1
export OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader
# The same for MPICH.
export MPIR_CVAR_CH4_PROGRESS_THROTTLE=1 MPIR_CVAR_CH4_PROGRESS_THROTTLE_NO_PROGRESS_COUNT=64
export UCX_TLS=self,sm

heading() { printf '\n== %s\n' "$*"; }
