! The calls that describe a state, and what the specific procedures of each type have in common.
module cairn_describe
  use cairn_base
  use cairn_c
  implicit none

  interface cairn_set_attribute
    module procedure set_text
  end interface

  interface cairn_ask_attribute
    module procedure ask_text
  end interface

contains

  subroutine cairn_add_state(io, name, state, rc)
    type(cairn_io), intent(in) :: io
    character(*), intent(in) :: name
    type(cairn_state), intent(out) :: state
    integer, intent(out), optional :: rc
    state%io = io
    call report(io, c_add_state(armed(io, present(rc)), c_text(name), state%handle), rc)
  end subroutine

  subroutine cairn_add_block(state, block, rc)
    type(cairn_state), intent(in) :: state
    type(cairn_state), intent(out) :: block
    integer, intent(out), optional :: rc
    block%io = state%io
    call report(state%io, c_add_block(armed(state, present(rc)), block%handle), rc)
  end subroutine

  subroutine cairn_mark_dim(state, name, marks, rc)
    type(cairn_state), intent(in) :: state
    character(*), intent(in) :: name
    integer, intent(in) :: marks
    integer, intent(out), optional :: rc
    call report(state%io, c_mark_dim(armed(state, present(rc)), c_text(name), marks), rc)
  end subroutine

  subroutine cairn_mark_field(state, field, marks, rc)
    type(cairn_state), intent(in) :: state
    character(*), intent(in), optional :: field
    integer, intent(in) :: marks
    integer, intent(out), optional :: rc
    call report(state%io, c_mark_field(armed(state, present(rc)), c_text(field), marks), rc)
  end subroutine

  subroutine cairn_find_cube(io, grid, cube, rc)
    type(cairn_io), intent(in) :: io
    character(*), intent(in), optional :: grid
    type(cairn_cube), intent(inout) :: cube
    integer, intent(out), optional :: rc
    call report(io, c_find_cube(armed(io, present(rc)), c_text(grid), cube), rc)
  end subroutine

  subroutine cairn_add_cube(state, cube, rc)
    type(cairn_state), intent(in) :: state
    type(cairn_cube), intent(in) :: cube
    integer, intent(out), optional :: rc
    call report(state%io, c_add_cube(armed(state, present(rc)), cube), rc)
  end subroutine

  subroutine cairn_add_tiles(state, mask, rc)
    type(cairn_state), intent(in) :: state
    integer, intent(in) :: mask(:)
    integer, intent(out), optional :: rc
    integer(c_int) :: code
    code = c_add_tiles(armed(state, present(rc)), size(mask, kind=c_int64_t), mask)
    call report(state%io, code, rc)
  end subroutine

  subroutine add_array(state, name, dims, data, units, long_name, marks, rc)
    type(cairn_state), intent(in) :: state
    character(*), intent(in) :: name, dims
    type(fortran_array), intent(in) :: data
    character(*), intent(in), optional :: units, long_name
    integer, intent(in), optional :: marks
    integer, intent(out), optional :: rc
    integer(c_int) :: code
    code = c_add_field(armed(state, present(rc)), c_text(name), c_text(dims), data)
    call report(state%io, code, rc)
    if (present(long_name) .and. sound(rc)) call set_text(state, name, "long_name", long_name, rc)
    if (present(units) .and. sound(rc)) call set_text(state, name, "units", units, rc)
    if (present(marks) .and. sound(rc)) call cairn_mark_field(state, name, marks, rc)
  end subroutine

  pure logical function sound(rc)
    integer, intent(in), optional :: rc
    sound = .true.
    if (present(rc)) sound = rc == CAIRN_OK
  end function

  subroutine set_values(state, field, name, type, count, values, rc)
    type(cairn_state), intent(in) :: state
    character(*), intent(in), optional :: field
    character(*), intent(in) :: name
    integer(c_int), intent(in) :: type
    integer, intent(in) :: count
    type(c_ptr), intent(in) :: values
    integer, intent(out), optional :: rc
    integer(c_int) :: code
    code = c_set_attribute(armed(state, present(rc)), c_text(field), c_text(name), type, &
                           int(count, c_int64_t), values)
    call report(state%io, code, rc)
  end subroutine

  ! Gives the number of values that the file has, or -1.
  integer function ask_values(state, path, field, name, type, capacity, values, rc)
    type(cairn_state), intent(in) :: state
    character(*), intent(in), optional :: path, field
    character(*), intent(in) :: name
    integer(c_int), intent(in) :: type
    integer, intent(in) :: capacity
    type(c_ptr), value :: values
    integer, intent(out), optional :: rc
    integer(c_int) :: code
    integer(c_int64_t) :: count
    count = -1
    code = c_ask_attribute(armed(state, present(rc)), c_text(path), c_text(field), c_text(name), &
                           type, int(capacity, c_int64_t), values, count)
    call report(state%io, code, rc)
    ask_values = merge(int(count), -1, sound(rc))
  end function

  subroutine set_text(state, field, name, values, rc)
    type(cairn_state), intent(in) :: state
    character(*), intent(in), optional :: field
    character(*), intent(in) :: name, values
    integer, intent(out), optional :: rc
    character(len(values) + 1, c_char), target :: text
    text = values
    call set_values(state, field, name, CAIRN_TEXT, len_trim(values), c_loc(text(1:1)), rc)
  end subroutine

  subroutine ask_text(state, path, field, name, values, found, rc)
    type(cairn_state), intent(in) :: state
    character(*), intent(in), optional :: path, field
    character(*), intent(in) :: name
    character(:), allocatable, intent(inout) :: values
    logical, intent(out), optional :: found
    integer, intent(out), optional :: rc
    character(:, c_char), allocatable, target :: text
    integer :: count
    count = ask_values(state, path, field, name, CAIRN_TEXT, 0, c_null_ptr, rc)
    if (count >= 0) then
      text = repeat(" ", count + 1)
      count = ask_values(state, path, field, name, CAIRN_TEXT, count, c_loc(text(1:1)), rc)
      if (count >= 0) values = text(:len(text) - 1)
    end if
    if (present(found)) found = count >= 0
  end subroutine

end module
