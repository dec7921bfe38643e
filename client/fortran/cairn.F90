! Cairn: checkpoint and restart for MPI models. The calls are those of cairn.h, with dimensions
! listed fastest first and indices that start at 1. docs/fortran.md describes them.
module cairn
  use cairn_base
  use cairn_calls
  use cairn_describe
  use cairn_int8
  use cairn_int16
  use cairn_int32
  use cairn_int64
  use cairn_real32
  use cairn_real64
  use cairn_complex32
  use cairn_complex64
  use cairn_logical
  use cairn_bool
  use cairn_character
  implicit none
  private

  public :: cairn_io, cairn_state, cairn_clock, cairn_cost, cairn_stats, cairn_cube

  public :: CAIRN_OK, CAIRN_ERR_USAGE, CAIRN_ERR_SETTING, CAIRN_ERR_LAYOUT, CAIRN_ERR_IO, &
            CAIRN_ERR_MISMATCH, CAIRN_ERR_DAMAGED, CAIRN_ERR_CHECKSUM, CAIRN_ERR_CONFLICT, &
            CAIRN_ERR_MEMORY
  public :: CAIRN_UNLIMITED, CAIRN_SHARED_EDGES, CAIRN_OPTIONAL, CAIRN_WRITE_ONLY
  public :: CAIRN_DUE_SCHEDULE, CAIRN_DUE_SIGNAL, CAIRN_DUE_STOP_FILE, CAIRN_DUE_WALLTIME

  public :: cairn_init, cairn_finalize, cairn_error_message
  public :: cairn_add_state, cairn_add_dim, cairn_add_indexed_dim, cairn_mark_dim, &
            cairn_add_block, cairn_add_field, cairn_bind, cairn_mark_field, cairn_allow_holes, &
            cairn_set_attribute, cairn_prepare
  public :: cairn_find_cube, cairn_add_cube, cairn_add_tiles, cairn_server_comm
  public :: cairn_write, cairn_read, cairn_begin_group, cairn_end_group, cairn_check_path
  public :: cairn_ask_length, cairn_ask_attribute, cairn_was_read
  public :: cairn_checkpoint, cairn_restore, cairn_step, cairn_due
  public :: cairn_wait, cairn_poll, cairn_get_stats
end module
