! Reads or writes a sequential unformatted file as a model does, with nothing of Cairn's.
!
!   records read|write FILE VALUES LIST
!
! VALUES has the records' contents end to end, and LIST has a line for each record: the bytes in
! a value, and the number of values. Integers stand for every type, since only the bits matter.
program records
  use, intrinsic :: iso_fortran_env, only: int8, int16, int32, int64, iostat_end
  implicit none
  character(len=4096) :: action, paths(3)
  integer :: file, values, list, from, to, width, count, status, i
  integer(int8) :: spare

  call get_command_argument(1, action)
  do i = 1, 3
    call get_command_argument(i + 1, paths(i))
  end do
  open (newunit=file, file=paths(1), form='unformatted', access='sequential', action=action)
  open (newunit=values, file=paths(2), form='unformatted', access='stream')
  open (newunit=list, file=paths(3), action='read')
  from = merge(file, values, action == 'read')
  to = merge(values, file, action == 'read')

  do
    read (list, *, iostat=status) width, count
    if (status == iostat_end) exit
    call copy_record()
  end do
  read (from, iostat=status) spare
  if (status /= iostat_end) error stop 'the file goes on after the last record'

contains

  subroutine copy_record()
    integer(int8), allocatable :: ones(:)
    integer(int16), allocatable :: twos(:)
    integer(int32), allocatable :: fours(:)
    integer(int64), allocatable :: eights(:)

    allocate (ones(merge(count, 0, width == 1)), twos(merge(count, 0, width == 2)))
    allocate (fours(merge(count, 0, width == 4)), eights(merge(count, 0, width == 8)))
    read (from) ones, twos, fours, eights
    write (to) ones, twos, fours, eights
  end subroutine copy_record
end program records
