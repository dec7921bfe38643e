# Cairn's settings, each at its default. Keep the lines that you change.
# CAIRN_<KEY> in the environment wins over this file. docs/settings.md has every form of value.

# ---- Who writes ----
writers: 0                  # ranks set aside to write: 4, 1 per node, 2 nodes; 0 is inline mode
inline_writers: 1 per node  # the compute ranks that write in inline mode
writer_memory: 256 MiB      # Cairn's buffers on each writer; at least 32 MiB
snapshot_memory: none       # a state larger than this on a rank is streamed, not copied

# ---- Files ----
directory: checkpoints      # where the sets of one run go
start_from: none            # another run's set, used while the directory is empty
format: netcdf4             # hdf5, cdf5, cdf2, cdf1, pnetcdf, binary; by state: [cdf5, ice=binary]
compression: none           # fast, or 1 to 9, for netcdf4 and hdf5; by state: [fast, ice=none]
split: false                # a file for each writer, for netcdf4 and hdf5; also by state
stripe_size: auto           # the filesystem's stripe or block, such as 16 MiB, or none
hints: none                 # MPI-IO's, for pnetcdf: [striping_factor=16, romio_cb_write=enable]
keep: all                   # or the number of newest sets to keep
keep_every: none            # also keep for good a set each 1 month, 100 steps, ...
overwrite: true             # whether cairn_write may replace a file
allow_narrowing: false      # whether to read, say, 64-bit reals into 32-bit ones

# ---- When cairn_step writes a checkpoint ----
every: none                 # 10 steps, or a list: [6 hours, 1 month, 30 minutes wall]
at: none                    # model dates: [2019-07-01, 2019-07-15 12:00:00]
calendar: gregorian         # or noleap, 360_day

# ---- When it also tells the model to stop ----
walltime: none              # the job's limit, such as 12:00:00; Slurm's is found without it
signals: SIGUSR1            # or a list: [SIGUSR1, SIGTERM]
stop_file: none             # a path; create the file to stop the run

# ---- Faults and figures ----
timeout: auto               # 30 minutes, or 4 hours for a rank that may be computing; or a time
on_error: abort             # or return, to get error codes
log: true                   # a line for each checkpoint, and a summary, on standard error
stats_file: none            # the same figures as JSON lines
trace_file: none            # a trace that Perfetto opens
