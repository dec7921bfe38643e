! The C functions behind the module: cairn.h's, and fortran.h's where the languages differ.
module cairn_c
  use cairn_base
  implicit none

  abstract interface
    integer(c_int) function of_handle(handle) bind(c)
      import
      type(c_ptr), value :: handle
    end function
    integer(c_int) function of_text(handle, text) bind(c)
      import
      type(c_ptr), value :: handle
      character(kind=c_char), intent(in) :: text(*)
    end function
    integer(c_int) function of_marks(state, name, marks) bind(c)
      import
      type(c_ptr), value :: state
      character(kind=c_char), intent(in) :: name(*)
      integer(c_int), value :: marks
    end function
    integer(c_int) function of_clock(io, clock, answer) bind(c)
      import
      type(c_ptr), value :: io
      type(cairn_clock) :: clock
      logical(c_bool), intent(inout) :: answer
    end function
  end interface

  procedure(of_handle), bind(c, name="cairn_finalize") :: c_finalize
  procedure(of_handle), bind(c, name="cairn_prepare") :: c_prepare
  procedure(of_handle), bind(c, name="cairn_begin_group") :: c_begin_group
  procedure(of_handle), bind(c, name="cairn_end_group") :: c_end_group
  procedure(of_handle), bind(c, name="cairn_wait") :: c_wait
  procedure(of_handle), bind(c, name="cairn_poll") :: c_poll
  procedure(of_handle), bind(c, name="cairn_f_server_comm") :: c_server_comm
  procedure(of_text), bind(c, name="cairn_write") :: c_write
  procedure(of_text), bind(c, name="cairn_f_read") :: c_read
  procedure(of_text), bind(c, name="cairn_check_path") :: c_check_path
  procedure(of_marks), bind(c, name="cairn_mark_dim") :: c_mark_dim
  procedure(of_marks), bind(c, name="cairn_f_mark_field") :: c_mark_field
  procedure(of_clock), bind(c, name="cairn_f_restore") :: c_restore
  procedure(of_clock), bind(c, name="cairn_step") :: c_step

  interface
    integer(c_int) function c_init(world, path, returns, io, model) bind(c, name="cairn_f_init")
      import
      integer(c_int), value :: world
      character(kind=c_char), intent(in) :: path(*)
      logical(c_bool), value :: returns
      type(c_ptr), intent(out) :: io
      integer(c_int), intent(out) :: model
    end function

    integer(c_int) function c_message(io, text, room) bind(c, name="cairn_f_error_message")
      import
      type(c_ptr), value :: io
      character(kind=c_char), intent(inout) :: text(*)
      integer(c_int), value :: room
    end function

    integer(c_int) function c_add_state(io, name, state) bind(c, name="cairn_add_state")
      import
      type(c_ptr), value :: io
      character(kind=c_char), intent(in) :: name(*)
      type(c_ptr), intent(inout) :: state
    end function

    integer(c_int) function c_add_block(state, block) bind(c, name="cairn_add_block")
      import
      type(c_ptr), value :: state
      type(c_ptr), intent(inout) :: block
    end function

    integer(c_int) function c_add_dim(state, name, length, start, count) &
      bind(c, name="cairn_add_dim")
      import
      type(c_ptr), value :: state
      character(kind=c_char), intent(in) :: name(*)
      integer(c_int64_t), value :: length, start, count
    end function

    integer(c_int) function c_add_indexed_dim(state, name, length, indices, count) &
      bind(c, name="cairn_f_add_indexed_dim")
      import
      type(c_ptr), value :: state
      character(kind=c_char), intent(in) :: name(*)
      integer(c_int64_t), value :: length, count
      integer(c_int64_t), intent(in) :: indices(*)
    end function

    integer(c_int) function c_add_field(state, name, dims, data) bind(c, name="cairn_f_add_field")
      import
      type(c_ptr), value :: state
      character(kind=c_char), intent(in) :: name(*), dims(*)
      type(fortran_array), intent(in) :: data
    end function

    integer(c_int) function c_bind(state, field, data) bind(c, name="cairn_f_bind")
      import
      type(c_ptr), value :: state
      character(kind=c_char), intent(in) :: field(*)
      type(fortran_array), intent(in) :: data
    end function

    integer(c_int) function c_allow_holes(state, field, type, value) &
      bind(c, name="cairn_f_allow_holes")
      import
      type(c_ptr), value :: state, value
      character(kind=c_char), intent(in) :: field(*)
      integer(c_int), value :: type
    end function

    integer(c_int) function c_set_attribute(state, field, name, type, count, values) &
      bind(c, name="cairn_f_set_attribute")
      import
      type(c_ptr), value :: state, values
      character(kind=c_char), intent(in) :: field(*), name(*)
      integer(c_int), value :: type
      integer(c_int64_t), value :: count
    end function

    integer(c_int) function c_ask_length(state, path, dim, most, length) &
      bind(c, name="cairn_f_ask_length")
      import
      type(c_ptr), value :: state
      character(kind=c_char), intent(in) :: path(*), dim(*)
      integer(c_int64_t), value :: most
      integer(c_int64_t), intent(inout) :: length
    end function

    integer(c_int) function c_ask_attribute(state, path, field, name, type, capacity, values, &
                                            count) bind(c, name="cairn_f_ask_attribute")
      import
      type(c_ptr), value :: state, values
      character(kind=c_char), intent(in) :: path(*), field(*), name(*)
      integer(c_int), value :: type
      integer(c_int64_t), value :: capacity
      integer(c_int64_t), intent(inout) :: count
    end function

    pure integer(c_int) function c_was_read(state, field) bind(c, name="cairn_f_was_read")
      import
      type(c_ptr), value :: state
      character(kind=c_char), intent(in) :: field(*)
    end function

    integer(c_int) function c_checkpoint(io, now) bind(c, name="cairn_checkpoint")
      import
      type(c_ptr), value :: io
      type(cairn_clock), intent(in) :: now
    end function

    integer(c_int) function c_due(io, now, reasons) bind(c, name="cairn_due")
      import
      type(c_ptr), value :: io
      type(cairn_clock), intent(in) :: now
      integer(c_int), intent(inout) :: reasons
    end function

    integer(c_int) function c_get_stats(io, stats) bind(c, name="cairn_get_stats")
      import
      type(c_ptr), value :: io
      type(cairn_stats), intent(out) :: stats
    end function

    integer(c_int) function c_find_cube(io, grid, cube) bind(c, name="cairn_f_find_cube")
      import
      type(c_ptr), value :: io
      character(kind=c_char), intent(in) :: grid(*)
      type(cairn_cube), intent(inout) :: cube
    end function

    integer(c_int) function c_add_cube(state, cube) bind(c, name="cairn_f_add_cube")
      import
      type(c_ptr), value :: state
      type(cairn_cube), intent(in) :: cube
    end function

    integer(c_int) function c_add_tiles(state, length, mask) bind(c, name="cairn_add_tiles")
      import
      type(c_ptr), value :: state
      integer(c_int64_t), value :: length
      integer(c_int), intent(in) :: mask(*)
    end function
  end interface
end module
