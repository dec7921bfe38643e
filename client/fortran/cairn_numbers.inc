! The procedures for one kind of integer or real that take values, not arrays to keep.

  subroutine allow_holes(state, field, value, rc)
    type(cairn_state), intent(in) :: state
    character(*), intent(in) :: field
    ELEMENT, intent(in), target :: value
    integer, intent(out), optional :: rc
    integer(c_int) :: code
    code = c_allow_holes(armed(state, present(rc)), c_text(field), STORED, c_loc(value))
    call report(state%io, code, rc)
  end subroutine

  subroutine set_one(state, field, name, values, rc)
    type(cairn_state), intent(in) :: state
    character(*), intent(in), optional :: field
    character(*), intent(in) :: name
    ELEMENT, intent(in) :: values
    integer, intent(out), optional :: rc
    call set_list(state, field, name, [values], rc)
  end subroutine

  subroutine set_list(state, field, name, values, rc)
    type(cairn_state), intent(in) :: state
    character(*), intent(in), optional :: field
    character(*), intent(in) :: name
    ELEMENT, intent(in) :: values(:)
    integer, intent(out), optional :: rc
    ELEMENT, target :: dense(size(values) + 1) ! c_loc refuses an empty array
    dense(:size(values)) = values
    call set_values(state, field, name, STORED, size(values), c_loc(dense), rc)
  end subroutine

  subroutine ask_one(state, path, field, name, values, found, rc)
    type(cairn_state), intent(in) :: state
    character(*), intent(in), optional :: path, field
    character(*), intent(in) :: name
    ELEMENT, intent(inout), target :: values
    logical, intent(out), optional :: found
    integer, intent(out), optional :: rc
    integer :: count
    count = ask_values(state, path, field, name, STORED, 1, c_loc(values), rc)
    if (present(found)) found = count > 0
  end subroutine

  subroutine ask_list(state, path, field, name, values, found, rc)
    type(cairn_state), intent(in) :: state
    character(*), intent(in), optional :: path, field
    character(*), intent(in) :: name
    ELEMENT, allocatable, intent(inout) :: values(:)
    logical, intent(out), optional :: found
    integer, intent(out), optional :: rc
    ELEMENT, allocatable, target :: dense(:)
    integer :: count
    count = ask_values(state, path, field, name, STORED, 0, c_null_ptr, rc)
    if (count >= 0) then
      allocate (dense(count + 1))
      count = ask_values(state, path, field, name, STORED, count, c_loc(dense), rc)
      if (count >= 0) values = dense(:size(dense) - 1)
    end if
    if (present(found)) found = count >= 0
  end subroutine

#ifdef INDICES
  subroutine add_whole_dim(state, name, length, rc)
    type(cairn_state), intent(in) :: state
    character(*), intent(in) :: name
    ELEMENT, intent(in) :: length
    integer, intent(out), optional :: rc
    call add_dim(state, name, length, int(1, kind(length)), length, rc)
  end subroutine

  subroutine add_dim(state, name, length, start, count, rc)
    type(cairn_state), intent(in) :: state
    character(*), intent(in) :: name
    ELEMENT, intent(in) :: length, start, count
    integer, intent(out), optional :: rc
    integer(c_int) :: code
    code = c_add_dim(armed(state, present(rc)), c_text(name), int(length, c_int64_t), &
                     start - 1_c_int64_t, int(count, c_int64_t))
    call report(state%io, code, rc)
  end subroutine

  subroutine add_indexed_dim(state, name, length, indices, rc)
    type(cairn_state), intent(in) :: state
    character(*), intent(in) :: name
    ELEMENT, intent(in) :: length, indices(:)
    integer, intent(out), optional :: rc
    integer(c_int) :: code
    integer(c_int64_t), allocatable :: from_zero(:) ! a temporary might overflow the stack
    allocate (from_zero(size(indices)))
    from_zero(:) = indices - 1_c_int64_t
    code = c_add_indexed_dim(armed(state, present(rc)), c_text(name), int(length, c_int64_t), &
                             from_zero, size(indices, kind=c_int64_t))
    call report(state%io, code, rc)
  end subroutine

  subroutine ask_length(state, path, dim, length, rc)
    type(cairn_state), intent(in) :: state
    character(*), intent(in), optional :: path
    character(*), intent(in) :: dim
    ELEMENT, intent(out) :: length
    integer, intent(out), optional :: rc
    integer(c_int) :: code
    integer(c_int64_t) :: answer
    answer = -1
    code = c_ask_length(armed(state, present(rc)), c_text(path), c_text(dim), &
                        int(huge(length), c_int64_t), answer)
    call report(state%io, code, rc)
    length = int(answer, kind(length))
  end subroutine
#endif
