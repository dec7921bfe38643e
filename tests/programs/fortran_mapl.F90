! fortran_mapl SETTINGS HOURS STATE...: a model with each of MAPL's shapes, on the grid G, which
! starts on 2019-07-01. The element at position k of a field starts as k, and gains 1 each hour.
! With HOURS of 0 and $FROM set, the last state goes by name from that file to named.nc.
program fortran_mapl
  use, intrinsic :: iso_fortran_env
  use cairn
  use mpi_f08
  implicit none

  integer, parameter :: tiles = 50, room = 100000
  real(real64), target :: doubles(room) = 0
  real(real32), target :: singles(room) = 0
  integer :: doubles_used = 0, singles_used = 0

  type(cairn_io) :: io
  type(cairn_state) :: state
  type(cairn_cube) :: cube
  type(MPI_Comm) :: comm
  integer, allocatable :: mine(:) ! this rank's positions in one level
  integer :: rank, ranks, level_size

  call MPI_Init()
  call cairn_init(MPI_COMM_WORLD, argument(1), io, comm)
  call meet_servers()
  if (comm /= MPI_COMM_NULL) call run()
  call cairn_finalize(io)
  call MPI_Finalize()

contains

#include "fortran_support.inc"

  ! This would hang if History's server were kept inside cairn_init.
  subroutine meet_servers()
    type(MPI_Comm) :: both
    integer :: own, total
    both%MPI_VAL = cairn_server_comm(io)
    if (both == MPI_COMM_NULL) return
    call MPI_Comm_rank(MPI_COMM_WORLD, own)
    call MPI_Allreduce(2**own, total, 1, MPI_INTEGER, MPI_SUM, both)
    if (own == 0) print "(a, b0)", "with servers ", total
  end subroutine

  subroutine run()
    character(300) :: word
    integer :: s
    call MPI_Comm_rank(comm, rank)
    call MPI_Comm_size(comm, ranks)
    if (index(argument(1), ".yaml") > 0) cube = cairn_cube(n=4, levels=3, nx=1, ny=6)
    call cairn_find_cube(io, "G", cube)
    do s = 3, command_argument_count()
      word = argument(s)
      call cairn_add_state(io, word, state)
      select case (word(:4))
      case ("CHEM"); call describe_chemistry()
      case ("SURF"); call describe_surface()
      case ("LAND"); call describe_land()
      case ("NONE"); call cairn_add_cube(state, cube)
      case default; call require(.false., "a known state")
      end select
    end do
    call get_environment_variable("FROM", word)
    if (word == "") then
      call integrate()
    else
      call cairn_read(state, word)
      call cairn_write(state, "named.nc")
    end if
  end subroutine

  subroutine integrate()
    type(cairn_clock) :: clock
    type(cairn_stats) :: stats
    character(300) :: word
    integer :: hours, hour
    logical :: found, stop
    word = argument(2)
    read (word, *) hours
    clock = cairn_clock(0, 2019, 7, 1)
    call cairn_restore(io, clock, found)
    if (rank == 0) print "(a, 4l2)", "found", found, cairn_was_read(state), &
      cairn_was_read(state, "SPC_O3"), cairn_was_read(state, "PS")
    do hour = 1, hours
      call cairn_step(io, clock, stop)
      if (stop) exit
      doubles = doubles + 1
      singles = singles + 1
      clock%step = clock%step + 1
      clock%hour = clock%hour + 1
    end do
    call cairn_checkpoint(io, clock)
    call cairn_get_stats(io, stats)
    if (rank == 0) print "(a, i0)", "published before the last checkpoint was taken: ", &
      stats%published
  end subroutine

  function positions(layers)
    integer, intent(in) :: layers
    integer :: positions(size(mine)*layers), layer
    positions = [(mine + layer*level_size, layer=0, layers - 1)]
  end function

  function double_array(values)
    integer, intent(in) :: values(:)
    real(real64), pointer, contiguous :: double_array(:)
    double_array => doubles(doubles_used + 1:doubles_used + size(values))
    double_array = values
    doubles_used = doubles_used + size(values)
  end function

  function single_array(values)
    integer, intent(in) :: values(:)
    real(real32), pointer, contiguous :: single_array(:)
    single_array => singles(singles_used + 1:singles_used + size(values))
    single_array = real(values)
    singles_used = singles_used + size(values)
  end function

  subroutine describe_surface()
    real(real32), pointer :: flat(:, :)
    integer :: i, j
    call cairn_add_cube(state, cube)
    level_size = 6*cube%n**2
    mine = [((i + cube%lon_start - 1 + cube%n*(j + cube%lat_start - 1), i=0, cube%lon_count - 1), &
             j=0, cube%lat_count - 1)]
    flat(1:cube%lon_count, 1:cube%lat_count) => single_array(positions(1))
    call cairn_add_field(state, "PS", "lon lat", flat, "Pa", "pressure")
  end subroutine

  subroutine describe_chemistry()
    real(real64), pointer :: column(:), solid(:, :, :), modal(:, :, :, :)
    integer :: k
    call describe_surface()
    call cairn_add_dim(state, "bin", 5)
    call cairn_add_dim(state, "mode", 2)
    call cairn_add_dim(state, "band", 5)
    associate (ni => cube%lon_count, nj => cube%lat_count, lm => cube%levels)
      solid(1:ni, 1:nj, 1:lm) => double_array(positions(lm))
      call cairn_add_field(state, "SPC_O3", "lon lat lev", solid, "mol mol-1", "ozone")
      solid(1:ni, 1:nj, 0:lm) => double_array(positions(lm + 1))
      call cairn_add_field(state, "DYN::PLE", "lon lat edge", solid, "Pa", "edge pressure")
      column => double_array([(k, k=0, lm)])
      call cairn_add_field(state, "AK", "edge", column, "Pa", "hybrid a")
      solid(1:ni, 1:nj, 1:5) => double_array(positions(5))
      call cairn_add_field(state, "DUST", "lon lat bin", solid, "1", "dust")
      modal(1:ni, 1:nj, 1:lm, 1:2) => double_array(positions(2*lm))
      call cairn_add_field(state, "SIZE", "lon lat lev mode", modal, "m", "size")
      modal(1:ni, 1:nj, 1:5, 1:5) => double_array(positions(25))
      call cairn_add_field(state, "TAU", "lon lat bin band", modal, "1", "optical depth")
    end associate
  end subroutine

  ! The last rank has no tile.
  subroutine describe_land()
    real(real32), pointer :: line(:), layered(:, :)
    integer :: mask(tiles), t
    mask = [(mod(t*t + mod(t, 7), ranks - 1), t=1, tiles)]
    mine = pack([(t, t=0, tiles - 1)], mask == rank)
    level_size = tiles
    call cairn_add_tiles(state, mask)
    call cairn_add_dim(state, "layer", 3)
    call cairn_add_dim(state, "subtile", 4)
    line => single_array(positions(1))
    call cairn_add_field(state, "CATDEF", "tile", line, "kg m-2", "deficit")
    layered(1:size(mine), 1:4) => single_array(positions(4))
    call cairn_add_field(state, "TC", "tile subtile", layered, "K", "canopy")
    layered(1:size(mine), 1:3) => single_array(positions(3))
    call cairn_add_field(state, "SNOW", "tile layer", layered, "m", "snow")
  end subroutine

end program
