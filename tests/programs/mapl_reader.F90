! mapl_reader FILE N READERS VARIABLE...: reads a cubed-sphere restart as MAPL does, and writes the
! values to FILE.raw as float64. Like MAPL's reader it wants the HDF5 signature, "lon" and "lat",
! and a float32 stretch factor; it reads each level of each band of rows by position.
program mapl_reader
  use, intrinsic :: iso_fortran_env
  use netcdf
  implicit none

  integer :: file, raw, n, bands, v
  character(300) :: word
  logical :: flip

  word = argument(2)
  read (word, *) n
  word = argument(3)
  read (word, *) bands
  call check_signature()
  call check(nf90_open(trim(argument(1)), NF90_NOWRITE, file))
  call require(length_of("lon") == n, "lon is N")
  call require(length_of("lat") == 6*n, "lat is 6 N")
  call require(nf90_inquire_attribute(file, NF90_GLOBAL, "grid_type") /= NF90_NOERR, "no grid_type")
  call print_stretch()
  flip = positive() == "up"
  open (newunit=raw, file=trim(argument(1))//".raw", access="stream", status="replace")
  do v = 4, command_argument_count()
    call copy(trim(argument(v)))
  end do
  close (raw)
  call check(nf90_close(file))

contains

#include "fortran_support.inc"

  subroutine check(status)
    integer, intent(in) :: status
    call require(status == NF90_NOERR, nf90_strerror(status))
  end subroutine

  subroutine check_signature()
    integer(int8) :: bytes(8)
    integer :: unit
    open (newunit=unit, file=trim(argument(1)), access="stream", status="old", action="read")
    read (unit) bytes
    close (unit)
    call require(all(bytes == [-119, 72, 68, 70, 13, 10, 26, 10]), "the HDF5 signature")
  end subroutine

  integer function length_of(name) result(length)
    character(*), intent(in) :: name
    integer :: id
    call check(nf90_inq_dimid(file, name, id))
    call check(nf90_inquire_dimension(file, id, len=length))
  end function

  subroutine print_stretch()
    real(real32) :: values(3)
    integer :: type
    if (nf90_inquire_attribute(file, NF90_GLOBAL, "STRETCH_FACTOR", type) /= NF90_NOERR) return
    call require(type == NF90_FLOAT, "STRETCH_FACTOR is float32")
    call check(nf90_get_att(file, NF90_GLOBAL, "STRETCH_FACTOR", values(1)))
    call check(nf90_get_att(file, NF90_GLOBAL, "TARGET_LAT", values(2)))
    call check(nf90_get_att(file, NF90_GLOBAL, "TARGET_LON", values(3)))
    print "(a, 3(1x, f0.2))", "stretch", values
  end subroutine

  function positive() result(text)
    character(8) :: text
    integer :: id
    call check(nf90_inq_varid(file, "lev", id))
    call check(nf90_get_att(file, id, "positive", text))
  end function

  subroutine copy(name)
    character(*), intent(in) :: name
    real(real64), allocatable :: values(:, :, :)
    integer :: id, rank, dims(NF90_MAX_VAR_DIMS), levels, level, rows, row
    call check(nf90_inq_varid(file, name, id))
    call check(nf90_inquire_variable(file, id, ndims=rank, dimids=dims))
    levels = 1
    if (rank > 2) call check(nf90_inquire_dimension(file, dims(3), len=levels))
    allocate (values(n, 6*n, levels))
    rows = 6*n/bands
    do level = 1, levels
      do row = 1, 6*n, rows
        call check(nf90_get_var(file, id, values(:, row:row + rows - 1, level), &
                                start=[1, row, level, 1], count=[n, rows, 1, 1]))
      end do
    end do
    if (flip) values = values(:, :, levels:1:-1)
    write (raw) values
  end subroutine

end program
