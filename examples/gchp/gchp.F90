! gchp HOURS: a model shaped like GCHP. Hundreds of species on a cubed sphere decay into one another
! and mix upwards, over a land surface in tile space. GCHP.rc sets the grid, the files and the
! schedule, and cap_restart holds the start time.
program gchp
  use, intrinsic :: iso_c_binding, only: c_char, c_int, c_null_char
  use, intrinsic :: iso_fortran_env, only: real32, real64
  use cairn
  use mpi_f08
  implicit none

  integer, parameter :: species = 200, subtiles = 4
  character(*), parameter :: date_format = "(i4.4, 2i2.2, 1x, 3i2.2)"

  ! Cairn keeps the addresses of these, so they are targets.
  real(real64), allocatable, target :: q(:, :, :, :), delp(:, :, :)
  real(real32), allocatable, target :: deficit(:), temperature(:, :)

  type(cairn_io) :: io
  type(cairn_cube) :: cube
  type(cairn_clock) :: clock
  type(MPI_Comm) :: comm
  integer :: rank, is, ie, js, je

  call MPI_Init()
  call cairn_init(MPI_COMM_WORLD, "GCHP.rc", io, comm)
  if (comm /= MPI_COMM_NULL) call run()
  call cairn_finalize(io)
  call MPI_Finalize()

contains

  subroutine run()
    integer :: hour
    logical :: stop
    call MPI_Comm_rank(comm, rank)
    call cairn_find_cube(io, "GCHP", cube)
    call set_up_chemistry()
    call set_up_land()
    call read_cap_restart()
    call cairn_restore(io, clock)

    do hour = 1, hours_to_run()
      call cairn_step(io, clock, stop) ! MAPL records at the start of a step
      if (stop) exit
      call react()
      call warm_and_dry()
      call tick()
    end do

    call cairn_checkpoint(io, clock)
    call cairn_wait(io) ! the job script trusts cap_restart, so the files must be there first
    if (rank == 0) call write_cap_restart()
  end subroutine

  subroutine set_up_chemistry()
    type(cairn_state) :: state
    character(16) :: name
    integer :: i, j, s
    is = cube%lon_start
    ie = is + cube%lon_count - 1
    js = cube%lat_start
    je = js + cube%lat_count - 1
    allocate (q(is - 1:ie + 1, js - 1:je + 1, cube%levels, species), source=1d-12) ! with a halo
    allocate (delp(is:ie, js:je, cube%levels))
    do concurrent(i=is:ie, j=js:je)
      delp(i, j, :) = (950d0 + modulo(7*i + 3*j, 64))/cube%levels
    end do

    call cairn_add_state(io, "GCHPchem_INTERNAL", state)
    call cairn_add_cube(state, cube)
    call cairn_add_field(state, "DELP_DRY", "lon lat lev", delp, units="hPa", &
                         long_name="Delta dry pressure across box")
    do s = 1, species
      write (name, "(a, i3.3)") "SPC_X", s
      call cairn_add_field(state, name, "lon lat lev", q(is:ie, js:je, :, s), units="mol mol-1", &
                           long_name="Dry mixing ratio of species "//name(5:))
    end do
  end subroutine

  ! Tiles are listed by catchment, not by grid cell, so a rank's are scattered through the list.
  subroutine set_up_land()
    type(cairn_state) :: state
    integer, allocatable :: mask(:), mine(:)
    integer :: tile
    allocate (mask(4*cube%n**2))
    do tile = 1, size(mask)
      mask(tile) = modulo(7*(tile/3) + tile/11, cube%nx*cube%ny)
    end do
    mine = pack([(tile, tile=1, size(mask))], mask == rank)
    deficit = real(modulo(mine, 500), real32)
    allocate (temperature(size(mine), subtiles), source=280.0_real32)

    call cairn_add_state(io, "CATCH_INTERNAL", state)
    call cairn_add_tiles(state, mask)
    call cairn_add_dim(state, "subtile", subtiles)
    call cairn_add_field(state, "CATDEF", "tile", deficit, units="kg m-2", &
                         long_name="catchment_deficit")
    call cairn_add_field(state, "TC", "tile subtile", temperature, units="K", &
                         long_name="canopy_temperature")
  end subroutine

  subroutine react()
    integer :: s, top
    top = cube%levels - 1
    associate (own => q(is:ie, js:je, :, :))
      own(:, :, cube%levels, 1) = own(:, :, cube%levels, 1) + 1d-9*clock%hour/delp(:, :, 1)
      do s = species, 1, -1
        own(:, :, :top, s) = 0.75d0*own(:, :, :top, s) + 0.25d0*own(:, :, 2:, s)
        if (s > 1) own(:, :, :, s) = 0.5d0*(own(:, :, :, s) + own(:, :, :, s - 1))
      end do
    end associate
  end subroutine

  subroutine warm_and_dry()
    integer :: part
    do part = 1, subtiles
      temperature(:, part) = 0.75*temperature(:, part) + 0.25*(270 + clock%hour + part + deficit/64)
    end do
    deficit = deficit + (temperature(:, 1) - 280)/32
  end subroutine

  subroutine tick()
    integer :: days(12)
    days = [31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31]
    if (mod(clock%year, merge(400, 4, mod(clock%year, 100) == 0)) == 0) days(2) = 29
    clock%step = clock%step + 1
    clock%hour = mod(clock%hour + 1, 24)
    if (clock%hour > 0) return
    clock%day = mod(clock%day, days(clock%month)) + 1
    if (clock%day > 1) return
    clock%month = mod(clock%month, 12) + 1
    if (clock%month == 1) clock%year = clock%year + 1
  end subroutine

  integer function hours_to_run()
    character(16) :: word
    integer :: status
    call get_command_argument(1, word)
    read (word, *, iostat=status) hours_to_run
    if (status /= 0) error stop "usage: gchp HOURS"
  end function

  subroutine read_cap_restart()
    integer :: unit
    open (newunit=unit, file="cap_restart", status="old", action="read")
    read (unit, date_format) clock%year, clock%month, clock%day, clock%hour, clock%minute, &
      clock%second
    close (unit)
  end subroutine

  ! Through another name, so that a kill leaves the old date or the new one.
  subroutine write_cap_restart()
    interface
      integer(c_int) function c_rename(old, new) bind(c, name="rename")
        import
        character(kind=c_char), intent(in) :: old(*), new(*)
      end function
    end interface
    integer :: unit
    open (newunit=unit, file=".cap_restart", status="replace", action="write")
    write (unit, date_format) clock%year, clock%month, clock%day, clock%hour, clock%minute, &
      clock%second
    close (unit)
    if (c_rename(".cap_restart"//c_null_char, "cap_restart"//c_null_char) /= 0) &
      error stop "gchp: cannot replace cap_restart"
  end subroutine

end program
