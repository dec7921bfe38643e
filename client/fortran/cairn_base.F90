! The types and constants of cairn.h and fortran.h, and what every call needs. Programs use the
! module cairn, which passes on the public ones.
module cairn_base
  use, intrinsic :: iso_c_binding
  implicit none

  enum, bind(c)
    enumerator :: CAIRN_I8, CAIRN_U8, CAIRN_I16, CAIRN_U16, CAIRN_I32, CAIRN_U32, CAIRN_I64, &
                  CAIRN_U64, CAIRN_F32, CAIRN_F64, CAIRN_TEXT
  end enum
  enum, bind(c)
    enumerator :: CAIRN_OK, CAIRN_ERR_USAGE, CAIRN_ERR_SETTING, CAIRN_ERR_LAYOUT, CAIRN_ERR_IO, &
                  CAIRN_ERR_MISMATCH, CAIRN_ERR_DAMAGED, CAIRN_ERR_CHECKSUM, CAIRN_ERR_CONFLICT, &
                  CAIRN_ERR_MEMORY
  end enum
  integer, parameter :: CAIRN_UNLIMITED = 1, CAIRN_SHARED_EDGES = 2
  integer, parameter :: CAIRN_OPTIONAL = 1, CAIRN_WRITE_ONLY = 2
  integer, parameter :: CAIRN_DUE_SCHEDULE = 1, CAIRN_DUE_SIGNAL = 2, CAIRN_DUE_STOP_FILE = 4, &
                        CAIRN_DUE_WALLTIME = 8

  type :: cairn_io
    type(c_ptr) :: handle = c_null_ptr
  end type

  type :: cairn_state
    type(c_ptr) :: handle = c_null_ptr
    type(cairn_io) :: io
  end type

  type, bind(c) :: cairn_clock
    integer(c_int64_t) :: step = 0
    integer(c_int) :: year = 0, month = 0, day = 0, hour = 0, minute = 0, second = 0
  end type

  type, bind(c) :: cairn_cost
    integer(c_int64_t) :: bytes
    real(c_double) :: stall, durable
  end type

  type, bind(c) :: cairn_stats
    integer(c_int64_t) :: published, failed
    type(cairn_cost) :: last, total
  end type

  type, bind(c) :: cairn_cube
    integer(c_int) :: n = 0, levels = 0, nx = 0, ny = 0
    real(c_float) :: stretch_factor = 0, target_lat = 0, target_lon = 0
    integer(c_int) :: lon_start = 0, lon_count = 0, lat_start = 0, lat_count = 0
  end type

  type, bind(c) :: fortran_array
    integer(c_int) :: type, rank
    integer(c_int64_t) :: truth, parts = 1
    logical(c_bool) :: given = .false., doubtful = .false.
    integer(c_int64_t) :: shape(7) = 0
    type(c_ptr) :: first = c_null_ptr, second(7) = c_null_ptr
  end type

  ! The passing of a handle is the one thing that every call has in common, so it is also what
  ! tells C whether this call returns its error.
  interface armed
    module procedure armed_io, armed_state
  end interface

contains

  type(c_ptr) function armed_io(io, returns)
    type(cairn_io), intent(in) :: io
    logical, intent(in) :: returns
    interface
      subroutine c_expect(io, returns) bind(c, name="cairn_f_expect")
        import
        type(c_ptr), value :: io
        logical(c_bool), value :: returns
      end subroutine
    end interface
    call c_expect(io%handle, c_flag(returns))
    armed_io = io%handle
  end function

  type(c_ptr) function armed_state(state, returns)
    type(cairn_state), intent(in) :: state
    logical, intent(in) :: returns
    armed_state = armed_io(state%io, returns)
    armed_state = state%handle
  end function

  subroutine report(io, code, rc)
    type(cairn_io), intent(in) :: io
    integer(c_int), intent(in) :: code
    integer, intent(out), optional :: rc
    interface
      subroutine c_abort(io) bind(c, name="cairn_f_abort")
        import
        type(c_ptr), value :: io
      end subroutine
    end interface
    if (present(rc)) then
      rc = code
    else if (code /= CAIRN_OK) then
      call c_abort(io%handle)
    end if
  end subroutine

  pure logical(c_bool) function c_flag(flag)
    logical, intent(in) :: flag
    ! Intel's and NVIDIA's .true. is -1, which C's bool may not hold.
    c_flag = transfer(merge(1_c_int8_t, 0_c_int8_t, flag), c_flag)
  end function

  pure function c_text(text)
    character(*), intent(in), optional :: text
    character(:, c_char), allocatable :: c_text
    c_text = c_null_char
    if (present(text)) c_text = trim(text)//c_null_char
  end function

end module
