! The twin of cairn.c: every call to Cairn goes through the Fortran module. fortran_main.c lends it
! the harness, so that both languages get the same arrays, clock and checks.
module twin
  use, intrinsic :: iso_c_binding
  use cairn
  use mpi_f08
  implicit none
  private

  type, bind(c) :: workload
    integer(c_int) :: n, levels, fields, i0, ni, j0, nj
  end type

  interface
    type(workload) function twin_join(run, comm) bind(c)
      import
      type(c_ptr), value :: run
      integer(c_int), value :: comm
    end function
    subroutine twin_measure(run, state) bind(c)
      import
      type(c_ptr), value :: run, state
    end subroutine
    type(c_ptr) function bench_array(run, field) bind(c)
      import
      type(c_ptr), value :: run
      integer(c_int), value :: field
    end function
    subroutine bench_field_name(field, name) bind(c)
      import
      integer(c_int), value :: field
      character(kind=c_char), intent(out) :: name(*)
    end subroutine
  end interface

contains

  subroutine twin_run(run) bind(c)
    type(c_ptr), value :: run
    type(cairn_io) :: io
    type(cairn_state), target :: state
    type(MPI_Comm) :: comm
    call cairn_init(MPI_COMM_WORLD, io=io, model=comm)
    if (comm /= MPI_COMM_NULL) then
      call cairn_add_state(io, "state0", state)
      call describe(run, twin_join(run, comm%MPI_VAL), state)
      call cairn_prepare(io)
      call twin_measure(run, c_loc(state))
    end if
    call cairn_finalize(io)
  end subroutine

  subroutine describe(run, work, state)
    type(c_ptr), intent(in) :: run
    type(workload), intent(in) :: work
    type(cairn_state), intent(in) :: state
    real(c_double), pointer :: array(:, :, :)
    character(32) :: name
    integer :: field
    call cairn_add_dim(state, "lev", work%levels)
    call cairn_add_dim(state, "lat", 6*work%n, work%j0 + 1, work%nj)
    call cairn_add_dim(state, "lon", work%n, work%i0 + 1, work%ni)
    do field = 0, work%fields - 1
      call bench_field_name(field, name)
      call c_f_pointer(bench_array(run, field), array, [work%ni, work%nj, work%levels])
      call cairn_add_field(state, name(:index(name, c_null_char) - 1), "lon lat lev", array)
    end do
  end subroutine

  subroutine twin_transfer(handle, writes, path, length) bind(c)
    type(c_ptr), value :: handle
    logical(c_bool), value :: writes
    integer(c_int), value :: length
    character(kind=c_char), intent(in) :: path(length)
    type(cairn_state), pointer :: state
    call c_f_pointer(handle, state)
    if (writes) then
      call cairn_write(state, transfer(path, repeat(" ", length)))
    else
      call cairn_read(state, transfer(path, repeat(" ", length)))
    end if
  end subroutine

  subroutine twin_wait(handle) bind(c)
    type(c_ptr), value :: handle
    type(cairn_state), pointer :: state
    call c_f_pointer(handle, state)
    call cairn_wait(state%io)
  end subroutine

end module
