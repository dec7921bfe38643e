#include "tests/scale/model.h"
#include "tests/scale/observer.h"

#include <netcdf.h>
#include <stdio.h>
#include <stdlib.h>

static void check(int status) {
  if (status == NC_NOERR) return;
  fprintf(stderr, "netCDF: %s\n", nc_strerror(status));
  abort();
}

/* Through PMPI, so that only the fields count against the baseline. */
baseline baseline_plan(const model *self) {
  int ranks = self->rank ? 0 : self->size, total = self->rank ? 0 : self->total;
  baseline plan = {.counts = uncounted(ranks, sizeof(int)),
                   .starts = uncounted(ranks, sizeof(int)),
                   .index = uncounted(total, sizeof(int)),
                   .gathered = uncounted(total, sizeof(double)),
                   .layer = uncounted(total, sizeof(double))};
  PMPI_Gather(&self->points, 1, MPI_INT, plan.counts, 1, MPI_INT, 0, self->comm);
  for (int r = 1; r < ranks; r++) plan.starts[r] = plan.starts[r - 1] + plan.counts[r - 1];
  PMPI_Gatherv(self->index, self->points, MPI_INT, plan.index, plan.counts, plan.starts, MPI_INT, 0,
               self->comm);
  return plan;
}

static int create(const model *self, const char *path) {
  int file, dims[2], id;
  check(nc_create(path, NC_NETCDF4, &file));
  check(nc_set_fill(file, NC_NOFILL, NULL));
  check(nc_def_dim(file, "layer", self->layers, &dims[0]));
  check(nc_def_dim(file, "point", self->total, &dims[1]));
  for (int f = 0; f < self->fields; f++) {
    char name[16];
    snprintf(name, sizeof name, "F%d", f);
    check(nc_def_var(file, name, NC_DOUBLE, 2, dims, &id));
  }
  return file;
}

void baseline_write(const model *self, const baseline *plan, const char *path) {
  int file = self->rank ? -1 : create(self, path);
  for (int f = 0; f < self->fields; f++)
    for (int k = 0; k < self->layers; k++) {
      MPI_Gatherv(layer_of(self, f, k), self->points, MPI_DOUBLE, plan->gathered, plan->counts,
                  plan->starts, MPI_DOUBLE, 0, self->comm);
      if (self->rank) continue;
      for (int p = 0; p < self->total; p++) plan->layer[plan->index[p]] = plan->gathered[p];
      check(nc_put_vara_double(file, f, (size_t[]){k, 0}, (size_t[]){1, self->total}, plan->layer));
    }
  if (!self->rank) check(nc_close(file));
}

void baseline_read(const model *self, const baseline *plan, const char *path) {
  int file = -1;
  if (!self->rank) check(nc_open(path, NC_NOWRITE, &file));
  for (int f = 0; f < self->fields; f++)
    for (int k = 0; k < self->layers; k++) {
      if (!self->rank) {
        check(
            nc_get_vara_double(file, f, (size_t[]){k, 0}, (size_t[]){1, self->total}, plan->layer));
        for (int p = 0; p < self->total; p++) plan->gathered[p] = plan->layer[plan->index[p]];
      }
      MPI_Scatterv(plan->gathered, plan->counts, plan->starts, MPI_DOUBLE, layer_of(self, f, k),
                   self->points, MPI_DOUBLE, 0, self->comm);
    }
  if (!self->rank) check(nc_close(file));
}
