! The calls that are not generic over the type of a field. cairn.h says what each one does.
module cairn_calls
  use cairn_base
  use cairn_c
#ifdef CAIRN_MPI_F08
  use mpi_f08, only: MPI_Comm
#endif
  implicit none

  interface cairn_init
    module procedure init_integer
#ifdef CAIRN_MPI_F08
    module procedure init_f08
#endif
  end interface

contains

  subroutine init_integer(world, config_path, io, model, rc)
    integer, intent(in) :: world
    character(*), intent(in), optional :: config_path
    type(cairn_io), intent(out) :: io
    integer, intent(out) :: model
    integer, intent(out), optional :: rc
    integer(c_int) :: code
    code = c_init(world, c_text(config_path), c_flag(present(rc)), io%handle, model)
    call report(io, code, rc)
  end subroutine

#ifdef CAIRN_MPI_F08
  subroutine init_f08(world, config_path, io, model, rc)
    type(MPI_Comm), intent(in) :: world
    character(*), intent(in), optional :: config_path
    type(cairn_io), intent(out) :: io
    type(MPI_Comm), intent(out) :: model
    integer, intent(out), optional :: rc
    call init_integer(world%MPI_VAL, config_path, io, model%MPI_VAL, rc)
  end subroutine
#endif

  integer function cairn_server_comm(io)
    type(cairn_io), intent(in) :: io
    cairn_server_comm = c_server_comm(io%handle)
  end function

  subroutine cairn_finalize(io, rc)
    type(cairn_io), intent(inout) :: io
    integer, intent(out), optional :: rc
    call report(cairn_io(), c_finalize(armed(io, present(rc))), rc)
    io%handle = c_null_ptr
  end subroutine

  function cairn_error_message(io) result(message)
    type(cairn_io), intent(in) :: io
    character(:), allocatable :: message
    character :: nothing(1)
    integer(c_int) :: length
    length = c_message(io%handle, nothing, 0)
    allocate (character(length) :: message)
    length = c_message(io%handle, message, length)
  end function

  subroutine cairn_prepare(io, rc)
    type(cairn_io), intent(in) :: io
    integer, intent(out), optional :: rc
    call report(io, c_prepare(armed(io, present(rc))), rc)
  end subroutine

  subroutine cairn_write(state, path, rc)
    type(cairn_state), intent(in) :: state
    character(*), intent(in) :: path
    integer, intent(out), optional :: rc
    call report(state%io, c_write(armed(state, present(rc)), c_text(path)), rc)
  end subroutine

  subroutine cairn_read(state, path, rc)
    type(cairn_state), intent(in) :: state
    character(*), intent(in) :: path
    integer, intent(out), optional :: rc
    call report(state%io, c_read(armed(state, present(rc)), c_text(path)), rc)
  end subroutine

  subroutine cairn_begin_group(io, rc)
    type(cairn_io), intent(in) :: io
    integer, intent(out), optional :: rc
    call report(io, c_begin_group(armed(io, present(rc))), rc)
  end subroutine

  subroutine cairn_end_group(io, rc)
    type(cairn_io), intent(in) :: io
    integer, intent(out), optional :: rc
    call report(io, c_end_group(armed(io, present(rc))), rc)
  end subroutine

  subroutine cairn_check_path(io, path, rc)
    type(cairn_io), intent(in) :: io
    character(*), intent(in) :: path
    integer, intent(out), optional :: rc
    call report(io, c_check_path(armed(io, present(rc)), c_text(path)), rc)
  end subroutine

  pure logical function cairn_was_read(state, field)
    type(cairn_state), intent(in) :: state
    character(*), intent(in), optional :: field
    cairn_was_read = c_was_read(state%handle, c_text(field)) /= 0
  end function

  subroutine cairn_checkpoint(io, now, rc)
    type(cairn_io), intent(in) :: io
    type(cairn_clock), intent(in) :: now
    integer, intent(out), optional :: rc
    call report(io, c_checkpoint(armed(io, present(rc)), now), rc)
  end subroutine

  subroutine cairn_restore(io, when, found, rc)
    type(cairn_io), intent(in) :: io
    type(cairn_clock), intent(inout) :: when
    logical, intent(out), optional :: found
    integer, intent(out), optional :: rc
    logical(c_bool) :: answer
    answer = .false.
    call report(io, c_restore(armed(io, present(rc)), when, answer), rc)
    if (present(found)) found = answer
  end subroutine

  subroutine cairn_step(io, now, stop, rc)
    type(cairn_io), intent(in) :: io
    type(cairn_clock), intent(in) :: now
    logical, intent(out) :: stop
    integer, intent(out), optional :: rc
    logical(c_bool) :: answer
    answer = .false.
    call report(io, c_step(armed(io, present(rc)), now, answer), rc)
    stop = answer
  end subroutine

  subroutine cairn_due(io, now, reasons, rc)
    type(cairn_io), intent(in) :: io
    type(cairn_clock), intent(in) :: now
    integer, intent(out) :: reasons
    integer, intent(out), optional :: rc
    reasons = 0
    call report(io, c_due(armed(io, present(rc)), now, reasons), rc)
  end subroutine

  subroutine cairn_wait(io, rc)
    type(cairn_io), intent(in) :: io
    integer, intent(out), optional :: rc
    call report(io, c_wait(armed(io, present(rc))), rc)
  end subroutine

  subroutine cairn_poll(io, rc)
    type(cairn_io), intent(in) :: io
    integer, intent(out), optional :: rc
    call report(io, c_poll(armed(io, present(rc))), rc)
  end subroutine

  subroutine cairn_get_stats(io, stats, rc)
    type(cairn_io), intent(in) :: io
    type(cairn_stats), intent(out) :: stats
    integer, intent(out), optional :: rc
    call report(io, c_get_stats(armed(io, present(rc)), stats), rc)
  end subroutine

end module
