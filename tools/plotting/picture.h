/* A grid of numbers, and the module that paints it as a PNG. libgd brings some fifty libraries with
 * it, whose loading would double the start-up time of every other subcommand, so only the module
 * links it, and only plot loads the module. */
#ifndef TOOLS_PAINTER_PICTURE_H
#define TOOLS_PAINTER_PICTURE_H

#include <stdbool.h>
#include <stdio.h>

typedef enum { CELL_OUTSIDE, CELL_VALUE, CELL_MISSING, CELL_NOT_FINITE } cell_kind;

typedef struct {
  double value;
  cell_kind kind;
} cell;

typedef struct {
  int columns, rows;
  cell *cells;    /* from the top left */
  int face_cells; /* along the side of a cube's face; 0 if it is not a cube */
  struct {
    int column, row; /* in faces */
  } faces[6];

  double low, high; /* the ends of the colour bar; low < high */
  bool logarithmic; /* then low > 0 */
  bool diverging;
  const char *title, *subtitle;
} picture;

/* Returns false if there is no memory. An error in writing is left in the stream. */
typedef bool painter(const picture *scene, FILE *png);

#define PAINTER_SYMBOL "cairn_painter"
extern painter *const cairn_painter;

#endif
