! The generic calls, one module for each type and kind, all made from cairn_typed.inc:
!   ELEMENT  the Fortran type
!   STORED   the cairn_type that it has in a file
!   PARTS    how many stored values make an element, where that is not 1
!   TRUTH    for a logical, the bits of .true.
!   NUMBER   defined if attributes and holes may have this type
!   INDICES  defined if lengths and indices may

module cairn_int8
#define ELEMENT integer(c_int8_t)
#define STORED CAIRN_I8
#define NUMBER
#include "cairn_typed.inc"
end module

module cairn_int16
#define ELEMENT integer(c_int16_t)
#define STORED CAIRN_I16
#define NUMBER
#include "cairn_typed.inc"
end module

module cairn_int32
#define ELEMENT integer(c_int32_t)
#define STORED CAIRN_I32
#define NUMBER
#define INDICES
#include "cairn_typed.inc"
end module

module cairn_int64
#define ELEMENT integer(c_int64_t)
#define STORED CAIRN_I64
#define NUMBER
#define INDICES
#include "cairn_typed.inc"
end module

module cairn_real32
#define ELEMENT real(c_float)
#define STORED CAIRN_F32
#define NUMBER
#include "cairn_typed.inc"
end module

module cairn_real64
#define ELEMENT real(c_double)
#define STORED CAIRN_F64
#define NUMBER
#include "cairn_typed.inc"
end module

module cairn_complex32
#define ELEMENT complex(c_float)
#define STORED CAIRN_F32
#define PARTS 2
#include "cairn_typed.inc"
end module

module cairn_complex64
#define ELEMENT complex(c_double)
#define STORED CAIRN_F64
#define PARTS 2
#include "cairn_typed.inc"
end module

module cairn_logical
#define ELEMENT logical
#define STORED CAIRN_I32
#define TRUTH transfer(.true., 0_c_int32_t)
#include "cairn_typed.inc"
end module

module cairn_bool
#define ELEMENT logical(c_bool)
#define STORED CAIRN_I8
#define TRUTH transfer(.true._c_bool, 0_c_int8_t)
#include "cairn_typed.inc"
end module

module cairn_character
#define ELEMENT character(*)
#define STORED CAIRN_TEXT
#define PARTS len(data)
#include "cairn_typed.inc"
end module
