/* A libFuzzer target for binary restarts; tests/fuzz/run builds and runs it. An input's first bytes
 * choose a layout and a sound file for it. The rest are XORed into that file, so that the fuzzer
 * starts inside the reader instead of at its first check. */
#include "store/files/reader.h"
#include "store/formats/binary.h"
#include "tools/reading/layout.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

typedef struct {
  uint8_t lengths[4], shapes[3], doubles, header, big_endian;
  int8_t growth;
} choices;

static char *layout_text(const choices *chosen) {
  static const char *const shapes[] = {
      "",     "lev",           "lat, lon",  "lev, lat, lon",  "lev, lev, lat, lon",
      "tile", "subtile, tile", "lev, tile", "lat, lev, tile", "time, lat, lon"};
  const uint8_t *n = chosen->lengths, *s = chosen->shapes;
  return text_format("dimensions: {lon: %d, lat: %d, lev: %d, tile: %d, subtile: 2, time: 1}\n"
                     "variables: [{short_name: a, dimension: [%s]}, {short_name: lev, dimension: "
                     "[%s]}, {short_name: c, dimension: [%s], units: K}]",
                     1 + n[0] % 3, 1 + n[1] % 6, 1 + n[2] % 6, 1 + n[3] % 6,
                     shapes[s[0] % LENGTH(shapes)], shapes[s[1] % LENGTH(shapes)],
                     shapes[s[2] % LENGTH(shapes)]);
}

static blob sound_file(const choices *chosen, const char *text) {
  binary_layout loaded;
  header_template file = {0};
  binary_style style = {.big_endian = chosen->big_endian & 1, .has_header = chosen->header & 1};
  if (layout_parse(&loaded, "layout", text, strlen(text), &(failure){0})) abort();
  schema *state = &loaded.schema;
  for (int f = 0; f < state->field_count; f++)
    if (chosen->doubles >> f & 1) state->fields[f].type = CAIRN_F64;
  binary_make_template(state, &style, &file);
  blob out = blob_move(&file.header);
  for (int f = 0; f < state->field_count; f++) {
    uint32_t length = file.placements[f].records.bytes;
    uint32_t marker = style.big_endian ? __builtin_bswap32(length) : length;
    for (int64_t left = field_bytes(&state->fields[f]); left; left -= length) {
      PUT(&out, marker);
      memset(blob_extend(&out, length), 0, length);
      PUT(&out, marker);
    }
  }
  header_template_free(&file);
  binary_layout_free(&loaded);
  return out;
}

/* The caller frees the path. */
static char *in_memory(const char *bytes, size_t size, disk_file *out) {
  *out = (disk_file){true, memfd_create("fuzz", 0), -1, .size = (int64_t)size};
  if (disk_write(out, bytes, out->size, 0, &(failure){0})) abort();
  return text_format("/proc/self/fd/%d", out->buffered);
}

static void read_all(const char *path, const char *layout_path) {
  static workspace space;
  datafile file;
  failure why;
  int code = datafile_open(
      &file, path, (datafile_options){.layout = layout_path, .load_layout = layout_load}, &why);
  for (int v = 0; !code && v < file.variable_count; v++) {
    const char *values;
    box part = datafile_box(&file.variables[v], 0);
    code = datafile_read(&file, v, &part, &space, &values, &(uint32_t){0}, &why);
  }
  assert(!code || (!strncmp(why.message, path, strlen(path)) && !strchr(why.message, '\n')));
  datafile_close(&file);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  choices chosen;
  if (size < sizeof chosen) return 0;
  memcpy(&chosen, bytes, sizeof chosen);
  char *text = layout_text(&chosen);
  blob content = sound_file(&chosen, text);
  if (chosen.growth > 0) memset(blob_extend(&content, chosen.growth), 0, chosen.growth);
  if (chosen.growth < 0) content.size -= MIN(content.size, (size_t)-chosen.growth);
  for (size_t n = 0; n < MIN(content.size, size - sizeof chosen); n++)
    content.bytes[n] ^= (char)bytes[sizeof chosen + n];

  disk_file restart, yaml;
  char *path = in_memory(content.bytes, content.size, &restart);
  char *layout_path = in_memory(text, strlen(text), &yaml);
  /* Other formats are their libraries' to read. */
  const format_reader *kind = &binary_reader;
  format_identify(&restart, &kind, &(failure){0});
  if (kind == &binary_reader) read_all(path, layout_path);
  disk_close(&restart);
  disk_close(&yaml);
  free(path);
  free(layout_path);
  free(text);
  blob_free(&content);
  return 0;
}
