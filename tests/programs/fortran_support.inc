! Internal procedures of the Fortran test programs.

  subroutine require(condition, what)
    logical, intent(in) :: condition
    character(*), intent(in) :: what
    if (condition) return
    print "(2a)", "failed: ", what
    error stop 3
  end subroutine

  ! Padded with blanks, as a model's own strings are.
  function argument(number)
    integer, intent(in) :: number
    character(300) :: argument
    call get_command_argument(number, argument)
  end function
