! The procedures for one type and one rank. Cairn keeps the array's address, and a pointer dummy
! makes the compiler refuse what is not a target.

  subroutine ADD(state, name, dims, data, units, long_name, marks, rc)
    type(cairn_state), intent(in) :: state
    character(*), intent(in) :: name, dims
    ELEMENT, pointer, intent(in) :: ARRAY
    character(*), intent(in), optional :: units, long_name
    integer, intent(in), optional :: marks
    integer, intent(out), optional :: rc
    call add_array(state, name, dims, LOCATE(data), units, long_name, marks, rc)
  end subroutine

  subroutine REBIND(state, field, data, rc)
    type(cairn_state), intent(in) :: state
    character(*), intent(in) :: field
    ELEMENT, pointer, intent(in) :: ARRAY
    integer, intent(out), optional :: rc
    call report(state%io, c_bind(armed(state, present(rc)), c_text(field), LOCATE(data)), rc)
  end subroutine

  function LOCATE(data) result(place)
    ELEMENT, pointer, intent(in) :: ARRAY
    type(fortran_array) :: place
#if RANK > 0
    integer(c_int64_t) :: i(RANK)
    integer :: axis
    type(c_ptr) :: last, again
#endif
    place = fortran_array(STORED, RANK, TRUTH)
    if (.not. associated(data)) return
    place%given = c_flag(.true.)
#ifdef PARTS
    place%parts = PARTS
#endif
#if RANK > 0
    place%shape(:RANK) = shape(data, c_int64_t)
    if (any(place%shape(:RANK) == 0)) return
    i = lbound(data, kind=c_int64_t)
    place%first = c_loc(AT_I)
    do axis = 1, RANK
      i = lbound(data, kind=c_int64_t)
      if (place%shape(axis) > 1) i(axis) = i(axis) + 1
      place%second(axis) = c_loc(AT_I)
    end do
    i = ubound(data, kind=c_int64_t)
    last = c_loc(AT_I)
    call look_again(data)
    place%doubtful = c_flag(.not. c_associated(last, again))

  contains

    ! Given cells%t, gfortran makes the pointer miss the component. Just then, it also finds the
    ! last element elsewhere through an ordinary dummy.
    subroutine look_again(data)
      ELEMENT, target, intent(in) :: ARRAY
      i = shape(data, c_int64_t)
      again = c_loc(AT_I)
    end subroutine
#else
    place%first = c_loc(data)
#endif
  end function

#undef RANK
#undef ADD
#undef REBIND
#undef LOCATE
#undef ARRAY
#undef AT_I
