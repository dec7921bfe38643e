/* Paints a picture with libgd and its built-in fonts. */
#include "tools/plotting/picture.h"

#include "common/memory.h"

#include <gd.h>
#include <gdfontmb.h>
#include <gdfonts.h>
#include <math.h>
#include <string.h>

/* In pixels. */
enum { MAP_WIDTH = 768, MAP_HEIGHT = 576, LEAST_SIDE = 192, MARGIN = 16, HEADING = 56, GAP = 20 };
enum { BAR_WIDTH = 18, TICK = 4, LABELS = 96 };

/* A PNG's palette has 256 colours. An odd number of shades has a middle one, for zero. */
enum { SHADES = 241, STOPS = 9 };

/* Viridis, and a blue to red scale through white. */
static const int SEQUENTIAL[STOPS] = {0x440154, 0x472d7b, 0x3b528b, 0x2c728e, 0x21918c,
                                      0x28ae80, 0x5ec962, 0xaddc30, 0xfde725};
static const int DIVERGING[STOPS] = {0x123c7a, 0x2a6ab0, 0x64a0d0, 0xb0d0e6, 0xf4f4f4,
                                     0xf4c0a8, 0xe08468, 0xc04438, 0x801020};

typedef struct {
  const picture *scene;
  gdImagePtr image;
  int width, height; /* of the map */
  int paper, ink, missing, not_finite, shades[SHADES];
} canvas;

static void mix_colours(canvas *page) {
  const int *stops = page->scene->diverging ? DIVERGING : SEQUENTIAL;
  page->paper = gdImageColorAllocate(page->image, 255, 255, 255);
  page->ink = gdImageColorAllocate(page->image, 0, 0, 0);
  page->missing = gdImageColorAllocate(page->image, 176, 176, 176);
  page->not_finite = gdImageColorAllocate(page->image, 255, 0, 255);
  for (int n = 0; n < SHADES; n++) {
    double along = (double)n * (STOPS - 1) / (SHADES - 1);
    int stop = MIN((int)along, STOPS - 2), channels[3];
    for (int c = 0; c < 3; c++) {
      int from = stops[stop] >> 8 * c & 0xff, to = stops[stop + 1] >> 8 * c & 0xff;
      channels[c] = (int)lround(from + (to - from) * (along - stop));
    }
    page->shades[n] = gdImageColorAllocate(page->image, channels[2], channels[1], channels[0]);
  }
}

/* From 0 at the foot of the bar to 1 at its head. Long doubles span the whole range of doubles. */
static double height_on_bar(const picture *scene, double value) {
  long double x = MIN(MAX(value, scene->low), scene->high), low = scene->low, high = scene->high;
  return (double)(scene->logarithmic ? logl(x / low) / logl(high / low) : (x - low) / (high - low));
}

static int colour_of(const canvas *page, const cell *at) {
  if (at->kind == CELL_OUTSIDE) return page->paper;
  if (at->kind != CELL_VALUE) return at->kind == CELL_MISSING ? page->missing : page->not_finite;
  return page->shades[lround(height_on_bar(page->scene, at->value) * (SHADES - 1))];
}

/* The built-in fonts have no UTF-8, so each other character is written as '?'. */
static void write_text(const canvas *page, gdFontPtr font, int x, int y, const char *text) {
  for (; *text; text++) {
    if ((*text & 0xc0) == 0x80) continue;
    gdImageChar(page->image, font, x, y, *text & 0x80 ? '?' : *text, page->ink);
    x += font->w;
  }
}

static void paint_map(const canvas *page) {
  const picture *scene = page->scene;
  for (int y = 0; y < page->height; y++) {
    const cell *row = scene->cells + y * scene->rows / page->height * scene->columns;
    for (int x = 0; x < page->width; x++)
      gdImageSetPixel(page->image, MARGIN + x, HEADING + y,
                      colour_of(page, &row[x * scene->columns / page->width]));
  }
  if (!scene->face_cells)
    gdImageRectangle(page->image, MARGIN - 1, HEADING - 1, MARGIN + page->width,
                     HEADING + page->height, page->ink);
}

/* A face's number goes on the paper beside it, where it hides no value. */
static void number_faces(const canvas *page) {
  const picture *scene = page->scene;
  int side = page->width * scene->face_cells / scene->columns;
  for (int face = 0; face < LENGTH(scene->faces); face++) {
    int x = MARGIN + scene->faces[face].column * side, y = HEADING + scene->faces[face].row * side;
    bool polar = scene->faces[face].row != 1,
         covered = scene->faces[face].column == scene->faces[2].column;
    char label[] = {(char)('1' + face), 0};
    if (polar)
      write_text(page, gdFontGetSmall(), x - 12, y + side / 2 - 6, label);
    else if (!covered)
      write_text(page, gdFontGetSmall(), x + side / 2 - 3, y - 16, label);
  }
}

static void add_tick(const canvas *page, double value, int digits) {
  int x = MARGIN + page->width + GAP + BAR_WIDTH;
  int y = HEADING + (int)lround((1 - height_on_bar(page->scene, value)) * (page->height - 1));
  char label[32];
  snprintf(label, sizeof label, "%.*g", digits, value + 0.0);
  gdImageLine(page->image, x, y, x + TICK, y, page->ink);
  write_text(page, gdFontGetSmall(), x + 2 * TICK, y - gdFontGetSmall()->h / 2, label);
}

/* At round numbers: whole powers of ten, or else multiples of 1, 2 or 5 times one. */
static void add_ticks(const canvas *page) {
  const picture *scene = page->scene;
  bool powers = scene->logarithmic && scene->high >= 100 * scene->low;
  long double low = powers ? log10l(scene->low) : scene->low;
  long double high = powers ? log10l(scene->high) : scene->high;
  long double rough = (high - low) / 8, step = powl(10, floorl(log10l(rough)));
  step *= rough > 5 * step ? 10 : rough > 2 * step ? 5 : rough > step ? 2 : 1;
  if (powers) step = MAX(step, 1);
  int digits = (int)MAX(6, 2 + log10l(MAX(fabsl(low), fabsl(high)) / step));
  long double first = ceill(low / step - 1e-9L);
  for (int n = 0; n < 10 && first + n <= high / step + 1e-9L; n++)
    add_tick(page, (double)(powers ? powl(10, (first + n) * step) : (first + n) * step), digits);
}

static void paint_bar(const canvas *page) {
  int x = MARGIN + page->width + GAP;
  for (int y = 0; y < page->height; y++)
    gdImageLine(page->image, x, HEADING + y, x + BAR_WIDTH, HEADING + y,
                page->shades[(page->height - 1 - y) * (SHADES - 1) / MAX(page->height - 1, 1)]);
  gdImageRectangle(page->image, x, HEADING - 1, x + BAR_WIDTH, HEADING + page->height, page->ink);
  add_ticks(page);
}

/* Whole pixels for each cell, so that none is lost or made wider than its neighbours. */
static void size_map(canvas *page) {
  const picture *scene = page->scene;
  int zoom = MAX(1, MIN(MAP_WIDTH / scene->columns, MAP_HEIGHT / scene->rows));
  page->width = scene->columns * MAX(zoom, (int)divide_up(LEAST_SIDE, scene->columns));
  page->height = scene->rows * MAX(zoom, (int)divide_up(LEAST_SIDE, scene->rows));
}

static bool paint(const picture *scene, FILE *png) {
  canvas page = {.scene = scene};
  size_map(&page);
  gdFontPtr bold = gdFontGetMediumBold(), small = gdFontGetSmall();
  int text = MAX((int)strlen(scene->title) * bold->w, (int)strlen(scene->subtitle) * small->w);
  int width = MAX(MARGIN + page.width + GAP + BAR_WIDTH + LABELS, text + 2 * MARGIN);
  page.image = gdImageCreate(width, HEADING + page.height + MARGIN);
  if (!page.image) return false;
  mix_colours(&page);
  write_text(&page, bold, MARGIN, 10, scene->title);
  write_text(&page, small, MARGIN, 28, scene->subtitle);
  paint_map(&page);
  if (scene->face_cells) number_faces(&page);
  paint_bar(&page);
  gdImagePng(page.image, png);
  gdImageDestroy(page.image);
  return true;
}

painter *const cairn_painter = paint;
