! A model that is stopped by SIGXCPU, which gfortran's runtime handles, and that then leaves out
! cairn_finalize.
program fortran_ending
  use, intrinsic :: iso_c_binding
  use cairn
  use mpi
  implicit none

  interface
    integer(c_int) function raise(number) bind(c)
      import
      integer(c_int), value :: number
    end function
  end interface

  integer(c_int), parameter :: SIGXCPU = 24
  type(cairn_io) :: io
  type(cairn_state) :: state
  type(cairn_clock) :: now
  real(c_double), allocatable, target :: h(:)
  logical :: stopping = .false.
  integer :: comm, ierror

  call MPI_Init(ierror)
  call cairn_init(MPI_COMM_WORLD, io=io, model=comm)
  if (comm /= MPI_COMM_NULL) then
    allocate (h(4), source=5.0_c_double)
    call cairn_add_state(io, "model", state)
    call cairn_add_dim(state, "x", 4, 1, 4)
    call cairn_add_field(state, "h", "x", h)
    ierror = raise(SIGXCPU)
    do while (.not. stopping .and. now%step < 1000)
      now%step = now%step + 1
      call cairn_step(io, now, stopping)
    end do
    deallocate (h)
  end if
  call MPI_Finalize(ierror)
end program
