! fortran_fields write|read PATH: every type and rank, in every way that an array can lie in memory.
! The element at position k of a field in the file, from 0, holds a simple function of k.
program fortran_fields
  use, intrinsic :: iso_c_binding, only: c_bool
  use, intrinsic :: iso_fortran_env
  use cairn
  use mpi_f08
  implicit none

  integer, parameter :: nx = 11, ny = 4, nz = 3, halo = -7

  integer(int8), allocatable, target :: i8(:)
  integer(int16), allocatable, target :: i16(:, :)
  integer(int32), allocatable, target :: i32(:, :, :), dealt(:), spanned(:, :)
  integer(int64), allocatable, target :: i64(:, :, :, :)
  real(real32), allocatable, target :: r5(:, :, :, :, :), r6(:, :, :, :, :, :)
  real(real64), allocatable, target :: r7(:, :, :, :, :, :, :), haloed(:, :, :), tracers(:, :, :, :)
  real(real64), target :: scalar
  real(real64), pointer :: shifted(:, :)
  complex(real32), allocatable, target :: c32(:)
  complex(real64), allocatable, target :: c64(:, :)
  logical, allocatable, target :: mask(:, :)
  logical(c_bool), allocatable, target :: flags(:)
  character(5), allocatable, target :: words(:)
  character, allocatable, target :: letters(:)
  character(8), target :: title

  type(cairn_io) :: io
  type(cairn_state) :: state
  type(MPI_Comm) :: comm
  integer, allocatable :: points(:), columns(:)
  integer :: rank, ranks, is, ie, n, i

  call MPI_Init()
  call cairn_init(MPI_COMM_WORLD, "  ", io, comm)
  if (comm /= MPI_COMM_NULL) then
    call MPI_Comm_rank(comm, rank)
    call MPI_Comm_size(comm, ranks)
    ! With three ranks or more, the second owns no range.
    is = edge(rank) + 1
    ie = edge(rank + 1)
    n = ie - is + 1
    points = [(i, i=20 - rank, 1, -ranks)]
    columns = [(i, i=1 + rank, 6, ranks)]
    call make_arrays()
    call describe()
    if (argument(1) == "write") then
      call visit(.true.)
      call cairn_write(state, argument(2))
    else
      call cairn_read(state, argument(2))
      call visit(.false.)
      call check_surroundings()
    end if
  end if
  call cairn_finalize(io)
  call MPI_Finalize()

contains

#include "fortran_support.inc"

  integer function edge(of)
    integer, intent(in) :: of
    edge = nx*merge(1, of, of == 2 .and. ranks > 2)/ranks
  end function

  subroutine make_arrays()
    allocate (i8(n), source=0_int8)
    allocate (i16(n, ny), source=0_int16)
    allocate (i32(n, ny, nz), dealt(size(points)), spanned(size(columns), ny), source=0)
    allocate (i64(n, ny, nz, 2), source=0_int64)
    allocate (r5(n, ny, nz, 2, 2), r6(n, ny, nz, 2, 2, 2), source=0.)
    allocate (r7(n, ny, nz, 2, 2, 2, 2), source=0d0)
    allocate (haloed(is - 2:ie + 2, 0:ny + 1, nz), source=real(halo, real64))
    allocate (tracers(3, n, 2*ny, nz), shifted(-5:n - 6, 100:99 + ny), source=real(halo, real64))
    allocate (c32(n), source=(0., 0.))
    allocate (c64(n, ny), source=(0d0, 0d0))
    allocate (mask(0:n + 1, ny), source=.false.)
    allocate (flags(n), source=.false._c_bool)
    allocate (words(n), letters(n))
  end subroutine

  subroutine describe()
    call cairn_add_state(io, "fields   ", state)
    call cairn_add_dim(state, "x", nx, is, n)
    call cairn_add_dim(state, "y", int(ny, int64), 1_int64, int(ny, int64))
    call cairn_add_dim(state, "z  ", nz)
    call cairn_add_dim(state, "a", 2)
    call cairn_add_dim(state, "b", 2)
    call cairn_add_dim(state, "c", 2)
    call cairn_add_dim(state, "d", 2)
    call cairn_add_dim(state, "e", 3)
    call cairn_add_dim(state, "five", 5)
    call cairn_add_dim(state, "eight", 8)
    call cairn_add_indexed_dim(state, "point", 20, points)
    call cairn_add_indexed_dim(state, "e d", 6_int64, int(columns, int64))

    call cairn_add_field(state, "scalar", "", scalar)
    call cairn_add_field(state, "i8", "x", i8)
    call cairn_add_field(state, "i16", "x y", i16)
    call cairn_add_field(state, "i32   ", " x, y,  z ", i32, units="1  ", long_name="a count")
    call cairn_add_field(state, "i64", "x y z a", i64)
    call cairn_add_field(state, "r5", "x y z a b", r5)
    call cairn_add_field(state, "r6", "x y z a b c", r6)
    call cairn_add_field(state, "r7", "x y z a b c d", r7)
    call cairn_add_field(state, "haloed", "x y z", haloed(is:ie, 1:ny, :))
    call cairn_add_field(state, "strided", "x y z", tracers(2, :, 1::2, nz:1:-1))
    call cairn_add_field(state, "shifted", "x y", shifted)
    call cairn_add_field(state, "dealt", "point", dealt)
    call cairn_add_field(state, "spanned", "e d y", spanned)
    call cairn_add_field(state, "c32", "a x", c32)
    call cairn_add_field(state, "c64", "a x y", c64)
    call cairn_add_field(state, "mask", "x y", mask(1:n, :))
    call cairn_add_field(state, "flags", "x", flags)
    call cairn_add_field(state, "words", "five x", words)
    call cairn_add_field(state, "letters", "x", letters)
    call cairn_add_field(state, "title", "eight", title)
  end subroutine

  ! The positions in the file of this rank's elements, for a field with this many rows.
  function k(rows)
    integer, intent(in) :: rows
    integer :: k(n*rows), row
    k = [((i - 1 + nx*row, i=is, ie), row=0, rows - 1)]
  end function

#define VISIT(array, values) if (fills) array = values; call at(__LINE__, all(array == values))

  subroutine visit(fills)
    logical, intent(in) :: fills
    integer :: k1(n), k2(n, ny), k3(n, ny, nz), row
    k1 = k(1)
    k2 = reshape(k(ny), shape(k2))
    k3 = reshape(k(ny*nz), shape(k3))
    if (fills) then
      scalar = 0.5
      title = "a title"
      mask(1:n, :) = mod(k2, 3) == 0
      flags = mod(k1, 3) == 0
    end if
    call require(scalar == 0.5 .and. title == "a title", "scalars")
    call require(all(mask(1:n, :) .eqv. mod(k2, 3) == 0), "mask")
    call require(all(logical(flags) .eqv. mod(k1, 3) == 0), "flags")
    VISIT(i8, int(k1, int8))
    VISIT(i16, int(k2, int16))
    VISIT(i32, k3)
    associate (k4 => reshape(k(2*ny*nz), shape(i64)), k5 => reshape(k(4*ny*nz), shape(r5)), &
               k6 => reshape(k(8*ny*nz), shape(r6)), k7 => reshape(k(16*ny*nz), shape(r7)), &
               flat => reshape([(columns - 1 + 6*row, row=0, ny - 1)], shape(spanned)), &
               real_part => 2*k2, imaginary => 2*k2 + 1)
      VISIT(i64, k4)
      VISIT(r5, real(k5))
      VISIT(r6, real(k6))
      VISIT(r7, k7)
      VISIT(spanned, flat)
      VISIT(c64, cmplx(real_part, imaginary, 8))
    end associate
    associate (inner => haloed(is:ie, 1:ny, :), strided => tracers(2, :, 1::2, nz:1:-1))
      VISIT(inner, k3)
      VISIT(strided, k3)
    end associate
    VISIT(shifted, k2)
    VISIT(dealt, points - 1)
    VISIT(c32, cmplx(2*k1, 2*k1 + 1))
    VISIT(letters, achar(65 + k1))
    VISIT(words, "w"//achar(65 + k1))
  end subroutine

  subroutine at(line, equal)
    integer, intent(in) :: line
    logical, intent(in) :: equal
    if (.not. equal) print "(a, i0)", "line ", line
    call require(equal, "the values are those of the file")
  end subroutine

  subroutine check_surroundings()
    call require(count(haloed == halo) == size(haloed) - n*ny*nz, "the halo is untouched")
    call require(count(tracers == halo) == size(tracers) - n*ny*nz, "the gaps are untouched")
  end subroutine

end program
