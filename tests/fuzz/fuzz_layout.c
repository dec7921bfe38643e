/* A libFuzzer target for bin2nc layouts; tests/fuzz/run builds and runs it. What loads is then laid
 * out as a file. */
#include "store/formats/binary.h"
#include "tools/reading/layout.h"

#include <assert.h>
#include <string.h>

#define NAME "fuzz.yaml"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  binary_layout loaded;
  failure why;
  int code = layout_parse(&loaded, NAME, (const char *)bytes, size, &why);
  assert(!code || (code == CAIRN_ERR_SETTING && !strncmp(why.message, NAME, strlen(NAME))));
  if (!code) {
    header_template file = {0};
    binary_make_template(&loaded.schema, &(binary_style){.has_header = true}, &file);
    assert(loaded.schema.field_count && file.data_end > schema_bytes(&loaded.schema));
    header_template_free(&file);
  }
  binary_layout_free(&loaded);
  return 0;
}
