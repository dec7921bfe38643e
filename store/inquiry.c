#include "store/inquiry.h"

#include "common/values.h"
#include "store/formats/split.h"

#include <stdlib.h>

static void forget(header_item *answer) {
  free(answer->values);
  answer->values = NULL;
  answer->count = -1;
}

static int convert(const question *asked, header_item *found, failure *why) {
  if (asked->of_length || found->count < 0) return CAIRN_OK;
  if (found->plain_type && (found->type == CAIRN_TEXT) == (asked->type == CAIRN_TEXT) &&
      values_convert(found->values, found->count, found->type, asked->type)) {
    found->type = asked->type;
    return CAIRN_OK;
  }
  forget(found);
  if (asked->lenient) return CAIRN_OK;
  return FAIL(why, CAIRN_ERR_MISMATCH,
              "attribute \"%s:%s\" cannot be given as %s; ask for the type that ncdump -h shows",
              asked->field, asked->name, type_name(asked->type));
}

static int answer_all(inquiry *asked, const disk_file *disk, const schema *layout, failure *why) {
  const format_reader *kind;
  void *reader;
  TRY(format_recognize(disk, &kind, why));
  int code = kind->open(disk, layout, &reader, why);
  for (int n = 0; !code && n < asked->count; n++) {
    code = kind->ask(reader, &asked->questions[n], &asked->answers[n], why);
    if (!code) code = convert(&asked->questions[n], &asked->answers[n], why);
  }
  kind->close(reader);
  for (int n = 0; code && n < asked->count; n++) forget(&asked->answers[n]);
  return code;
}

int inquiry_answer(inquiry *asked, const char *path, const schema *layout,
                   const file_version *checked, failure *why) {
  char *piece = split_find_piece(path, 0);
  disk_file disk;
  int code = disk_open(&disk, piece ? piece : path, DISK_READ, why);
  if (!code && checked && !file_unchanged(checked, &disk.version)) code = refuse_changed_file(why);
  if (!code) code = answer_all(asked, &disk, layout, why);
  asked->version = disk.version;
  disk_close(&disk);
  free(piece);
  return in_file(path, code, why);
}
