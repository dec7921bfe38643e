/* Handles, errors, names and indices, from Fortran's ways to C's. */
#include "client/fortran/fortran.h"

#include "client/describe.h"
#include "client/instance.h"
#include "comm/process.h"
#include "common/system.h"
#include "common/values.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const char *or_null(const char *text) { return *text ? text : NULL; }

int cairn_f_init(MPI_Fint world, const char *path, bool returns, cairn_io **io, MPI_Fint *model) {
  /* MPI_Comm_f2c needs MPI running. */
  caller who = {.origin = 1, .return_errors = returns, .started_mpi = process_start_mpi()};
  MPI_Comm comm;
  int code = client_init(MPI_Comm_f2c(world), or_null(path), who, io, &comm);
  *model = MPI_Comm_c2f(comm);
  return code;
}

void cairn_f_expect(cairn_io *io, bool returns) {
  if (!io) return;
  io->settings->return_errors = false;
  io->caller.return_errors = returns;
}

/* Most mistakes are made by every rank at once, so the others let the first one speak. */
void cairn_f_abort(cairn_io *io) {
  const double patience = 3;
  static const failure no_handle = {
      .code = CAIRN_ERR_USAGE,
      .message = "a call was given a handle that cairn_init or cairn_add_state has not set"};
  if (io && io->net.rank) sleep_through(patience);
  abort_all(io && io->errors.last.code ? &io->errors.last : &no_handle);
}

int cairn_f_error_message(const cairn_io *io, char *text, int room) {
  const char *whole = cairn_error_message(io);
  int length = (int)strlen(whole);
  memcpy(text, whole, MIN(length, room));
  return length;
}

int cairn_f_mark_field(cairn_state *state, const char *name, unsigned marks) {
  return cairn_mark_field(state, or_null(name), marks);
}

int cairn_f_allow_holes(cairn_state *state, const char *name, cairn_type type, const void *value) {
  if (!state) return CAIRN_ERR_USAGE;
  char converted[WIDEST_TYPE];
  memcpy(converted, value, type_size(type));
  int f = names_find(&state->of->schema.field_names, name);
  cairn_type wanted = f < 0 ? type : state->of->schema.fields[f].type;
  if (wanted != CAIRN_TEXT && values_convert(converted, 1, type, wanted))
    return cairn_allow_holes(state, name, converted);
  failure why;
  failure_set(&why, CAIRN_ERR_USAGE, "field \"%s\": give its holes a value that %s can hold", name,
              type_name(wanted));
  return state_result(state->of, why.code, &why);
}

int cairn_f_set_attribute(cairn_state *state, const char *of, const char *name, cairn_type type,
                          int64_t count, const void *values) {
  return cairn_set_attribute(state, or_null(of), name, type, count, values);
}

int cairn_f_find_cube(cairn_io *io, const char *grid, cairn_cube *cube) {
  TRY(cairn_find_cube(io, or_null(grid), cube));
  cube->lon_start++;
  cube->lat_start++;
  return CAIRN_OK;
}

int cairn_f_add_cube(cairn_state *state, const cairn_cube *cube) {
  cairn_cube from_zero = *cube;
  from_zero.lon_start--;
  from_zero.lat_start--;
  return cairn_add_cube(state, &from_zero);
}

int cairn_f_server_comm(const cairn_io *io) { return MPI_Comm_c2f(cairn_server_comm(io)); }

int cairn_f_was_read(const cairn_state *state, const char *name) {
  return cairn_was_read(state, or_null(name));
}

int cairn_f_ask_length(cairn_state *state, const char *path, const char *name, int64_t most,
                       int64_t *length) {
  TRY(cairn_ask_length(state, or_null(path), name, length));
  if (*length <= most) return CAIRN_OK;
  failure_set(&state->of->io->errors.last, CAIRN_ERR_USAGE,
              "dimension \"%s\" has length %" PRId64 "; ask with an integer of 8 bytes", name,
              *length);
  *length = -1;
  return CAIRN_ERR_USAGE;
}

int cairn_f_ask_attribute(cairn_state *state, const char *path, const char *of, const char *name,
                          cairn_type type, int64_t capacity, void *values, int64_t *count) {
  return cairn_ask_attribute(state, or_null(path), or_null(of), name, type, capacity, values,
                             count);
}
