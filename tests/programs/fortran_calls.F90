! fortran_calls CASE...: the calls other than those on fields, with `use mpi`. Prints the messages
! of the errors that it expects.
program fortran_calls
  use, intrinsic :: iso_fortran_env
  use cairn
  use mpi
  implicit none

  type(cairn_io) :: io
  type(cairn_state) :: state
  real(real64), target :: h(0:5)
  integer :: comm, rank, ranks, rc, ierror, n

  call MPI_Init(ierror)
  if (argument(1) == "bad_settings") then
    call cairn_init(MPI_COMM_WORLD, "absent.yaml", io, comm, rc)
    call require(rc /= CAIRN_OK, "init fails")
    print "(a)", cairn_error_message(io)
    call cairn_finalize(io, rc)
  else
    do n = 1, command_argument_count()
      call cairn_init(MPI_COMM_WORLD, io=io, model=comm)
      if (comm /= MPI_COMM_NULL) call run_case(trim(argument(n)))
      call cairn_finalize(io, rc)
    end do
  end if
  call MPI_Finalize(ierror)

contains

#include "fortran_support.inc"

  subroutine run_case(name)
    character(*), intent(in) :: name
    call MPI_Comm_rank(comm, rank, ierror)
    call MPI_Comm_size(comm, ranks, ierror)
    call cairn_add_state(io, name, state)
    call cairn_add_dim(state, "x", 4*ranks, 4*rank + 1, 4)
    h = rank
    call cairn_add_field(state, "h", "x", h(1:4))
    select case (name)
    case ("attributes"); call attributes()
    case ("sets"); call sets()
    case ("pieces"); call pieces()
    case ("refusals"); call refusals()
    case ("component"); call component()
    case ("fatal"); call cairn_read(state, "absent.nc"); print "(a)", "went on"
    case ("local"); call cairn_bind(state, "absent", h); print "(a)", "went on"
    case default; call require(.false., "a known case")
    end select
  end subroutine

  subroutine refused(code)
    integer, intent(in) :: code
    call require(rc == code, "the expected code, after: "//cairn_error_message(io))
    if (rank == 0) print "(a)", cairn_error_message(io)
  end subroutine

  subroutine attributes()
    character(:), allocatable :: text
    integer(int16), allocatable :: list(:)
    real(real64) :: number
    integer :: length
    logical :: found
    call cairn_set_attribute(state, "", "title", "a run   ")
    call cairn_set_attribute(state, name="empty", values="")
    call cairn_set_attribute(state, "h ", "scale ", 0.5)
    call cairn_set_attribute(state, "h", "range", [1_int64, 2_int64, 3_int64])
    call cairn_check_path(io, "it's a file.nc ")
    call cairn_write(state, "it's a file.nc ")

    associate (path => "it's a file.nc   ")
      call cairn_ask_length(state, path, "x", length)
      call require(length == 4*ranks, "the length")
      call cairn_ask_length(state, path, "y", length)
      call require(length == -1, "no length")
      call cairn_ask_attribute(state, path, "", "title", text, found)
      call require(found .and. text == "a run" .and. len(text) == 5, "the text")
      call cairn_ask_attribute(state, path, "h", "scale", number)
      call require(number == 0.5, "the number, converted")
      call cairn_ask_attribute(state, path, "h", "range", list)
      call require(all(list == [1, 2, 3]), "the list, converted")
      call cairn_ask_attribute(state, path, "h", "absent", number, found)
      call require(.not. found .and. number == 0.5, "an absent attribute changes nothing")
    end associate
  end subroutine

  ! Checkpoints fall every two steps. The model swaps two time levels, as a leapfrog scheme does.
  subroutine sets()
    real(real64), target :: levels(4, 0:1)
    integer, target :: later
    type(cairn_clock) :: clock
    type(cairn_stats) :: stats
    integer :: step, reasons
    logical :: found, stop
    call cairn_restore(io, clock, found)
    call require(.not. found, "nothing to restore")
    do step = 1, 5
      levels(:, mod(step, 2)) = 10*step + rank
      call cairn_bind(state, "h", levels(:, mod(step, 2)))
      clock = cairn_clock(step, 2019, 7, 1, step, 0, 0)
      call cairn_due(io, clock, reasons)
      call require(reasons == merge(CAIRN_DUE_SCHEDULE, 0, mod(step, 2) == 0), "the reasons")
      call cairn_step(io, clock, stop)
      call require(.not. stop, "no stop")
      call cairn_poll(io)
    end do
    call cairn_checkpoint(io, clock)
    call cairn_wait(io)
    call cairn_get_stats(io, stats)
    call require(stats%published == 3 .and. stats%total%bytes == 3*32*ranks, "the figures")

    levels = 0
    later = 7
    clock = cairn_clock()
    call cairn_add_field(state, "later", "", later, marks=CAIRN_OPTIONAL)
    call cairn_restore(io, clock, found)
    call require(found .and. clock%step == 5 .and. clock%hour == 5, "the clock")
    call require(all(levels(:, 1) == 50 + rank) .and. later == 7, "the values")
    call require(cairn_was_read(state) .and. cairn_was_read(state, "h "), "what was read")
    call require(.not. cairn_was_read(state, "later"), "what was not read")
  end subroutine

  ! Two blocks a rank, a hole after them, and an array that is bound later.
  subroutine pieces()
    type(cairn_state) :: ice, block
    real(real32), target :: blocks(2, 2)
    real(real32), pointer :: none(:)
    none => null()
    blocks = reshape([1, 2, 3, 4], [2, 2]) + 10*rank
    call cairn_add_state(io, "ice", ice)
    call cairn_add_dim(ice, "x", 5*ranks, 5*rank + 1, 2)
    call cairn_mark_dim(ice, "x", CAIRN_UNLIMITED)
    call cairn_add_field(ice, "area", "x", none)
    call cairn_bind(ice, "area", blocks(:, 1))
    call cairn_allow_holes(ice, "area", -1d0)
    call cairn_add_block(ice, block)
    call cairn_add_dim(block, "x", 5*ranks, 5*rank + 3, 2)
    call cairn_add_field(block, "area", "x", blocks(:, 2))
    call cairn_prepare(io)
    call cairn_begin_group(io)
    call cairn_write(ice, "ice.nc")
    call cairn_write(state, "h.nc")
    call cairn_end_group(io)
    call cairn_mark_field(ice, marks=CAIRN_OPTIONAL)
    call cairn_read(ice, "absent.nc")
    call require(.not. cairn_was_read(ice), "an optional state may be missing")
  end subroutine

  subroutine refusals()
    real(real32), target :: single(4), plane(4, 1)
    type(cairn_state) :: never_added
    call cairn_read(state, "absent.nc", rc)
    call refused(CAIRN_ERR_IO)
    call cairn_add_field(state, "with_halo", "x", h, rc=rc)
    call refused(CAIRN_ERR_USAGE)
    call cairn_add_field(state, "plane", "x", plane, rc=rc)
    call refused(CAIRN_ERR_USAGE)
    call cairn_bind(state, "h", single, rc)
    call refused(CAIRN_ERR_USAGE)
    call cairn_wait(io, rc)
    call require(rc == CAIRN_ERR_USAGE, "the next collective call tells every rank")
    call cairn_add_dim(state, "from_zero", 4, 0, 4)
    call cairn_write(state, "a.nc", rc)
    call refused(CAIRN_ERR_LAYOUT)
    call cairn_add_state(io, "other", state)
    call cairn_add_indexed_dim(state, "listed", 4, [1, 5])
    call cairn_write(state, "b.nc", rc)
    call refused(CAIRN_ERR_LAYOUT)
    call cairn_add_tiles(state, [0, 1, 7], rc)
    call refused(CAIRN_ERR_LAYOUT)
    call cairn_add_dim(never_added, "x", 4, rc)
    call require(rc == CAIRN_ERR_USAGE, "a state that was never added")
  end subroutine

  ! A compiler either passes such an array rightly, or is found out.
  subroutine component()
    type :: cell
      integer :: before = 1
      real(real64) :: kept = 2
    end type
    type(cell), target :: cells(4)
    call cairn_bind(state, "h", cells%kept, rc)
    if (rc == CAIRN_OK) then
      call cairn_write(state, "component.nc")
    else
      call refused(CAIRN_ERR_USAGE)
    end if
  end subroutine

end program
