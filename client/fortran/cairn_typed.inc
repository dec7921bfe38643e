! The body of a module of cairn_typed.F90. Each rank has its own procedures, so that the module
! needs neither assumed rank nor C descriptors, whose support varies between compilers.
  use cairn_base
  use cairn_c
  use cairn_describe, only: add_array, set_values, ask_values
  implicit none
  private

  public :: cairn_add_field, cairn_bind
  interface cairn_add_field
    module procedure add_0, add_1, add_2, add_3, add_4, add_5, add_6, add_7
  end interface
  interface cairn_bind
    module procedure bind_0, bind_1, bind_2, bind_3, bind_4, bind_5, bind_6, bind_7
  end interface

#ifdef NUMBER
  public :: cairn_allow_holes, cairn_set_attribute, cairn_ask_attribute
  interface cairn_allow_holes
    module procedure allow_holes
  end interface
  interface cairn_set_attribute
    module procedure set_one, set_list
  end interface
  interface cairn_ask_attribute
    module procedure ask_one, ask_list
  end interface
#endif

#ifdef INDICES
  public :: cairn_add_dim, cairn_add_indexed_dim, cairn_ask_length
  interface cairn_add_dim
    module procedure add_whole_dim, add_dim
  end interface
  interface cairn_add_indexed_dim
    module procedure add_indexed_dim
  end interface
  interface cairn_ask_length
    module procedure ask_length
  end interface
#endif

#ifndef TRUTH
#define TRUTH 0
#endif

contains

#define RANK 0
#define ADD add_0
#define REBIND bind_0
#define LOCATE locate_0
#define ARRAY data
#include "cairn_array.inc"

#define RANK 1
#define ADD add_1
#define REBIND bind_1
#define LOCATE locate_1
#define ARRAY data(:)
#define AT_I data(i(1))
#include "cairn_array.inc"

#define RANK 2
#define ADD add_2
#define REBIND bind_2
#define LOCATE locate_2
#define ARRAY data(:,:)
#define AT_I data(i(1),i(2))
#include "cairn_array.inc"

#define RANK 3
#define ADD add_3
#define REBIND bind_3
#define LOCATE locate_3
#define ARRAY data(:,:,:)
#define AT_I data(i(1),i(2),i(3))
#include "cairn_array.inc"

#define RANK 4
#define ADD add_4
#define REBIND bind_4
#define LOCATE locate_4
#define ARRAY data(:,:,:,:)
#define AT_I data(i(1),i(2),i(3),i(4))
#include "cairn_array.inc"

#define RANK 5
#define ADD add_5
#define REBIND bind_5
#define LOCATE locate_5
#define ARRAY data(:,:,:,:,:)
#define AT_I data(i(1),i(2),i(3),i(4),i(5))
#include "cairn_array.inc"

#define RANK 6
#define ADD add_6
#define REBIND bind_6
#define LOCATE locate_6
#define ARRAY data(:,:,:,:,:,:)
#define AT_I data(i(1),i(2),i(3),i(4),i(5),i(6))
#include "cairn_array.inc"

#define RANK 7
#define ADD add_7
#define REBIND bind_7
#define LOCATE locate_7
#define ARRAY data(:,:,:,:,:,:,:)
#define AT_I data(i(1),i(2),i(3),i(4),i(5),i(6),i(7))
#include "cairn_array.inc"

#ifdef NUMBER
#include "cairn_numbers.inc"
#endif

#undef ELEMENT
#undef STORED
#undef PARTS
#undef TRUTH
#undef NUMBER
#undef INDICES
