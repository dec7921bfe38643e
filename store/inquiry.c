#include "store/inquiry.h"

#include "common/values.h"
#include "store/formats/split.h"

#include <stdlib.h>

void question_put(blob *message, const question *asked) {
  PUT(message, asked->of_length);
  PUT(message, asked->type);
  PUT(message, asked->lenient);
  blob_put_text(message, asked->field ? asked->field : "");
  blob_put_text(message, asked->name ? asked->name : "");
}

static question question_get(blob *message) {
  question asked;
  GET(message, asked.of_length);
  GET(message, asked.type);
  GET(message, asked.lenient);
  asked.field = blob_get_text(message);
  asked.name = blob_get_text(message);
  return asked;
}

static int put_item(const question *asked, header_item *found, blob *answers, failure *why) {
  bool has_values = !asked->of_length && found->count >= 0;
  bool fits = !has_values ||
              (found->plain_type && (found->type == CAIRN_TEXT) == (asked->type == CAIRN_TEXT) &&
               values_convert(found->values, found->count, found->type, asked->type));
  if (!fits && !asked->lenient)
    return FAIL(why, CAIRN_ERR_MISMATCH,
                "attribute \"%s:%s\" cannot be given as %s; ask for the type that ncdump -h shows",
                asked->field, asked->name, type_name(asked->type));
  blob_put_int(answers, fits ? found->count : -1);
  if (fits && has_values) blob_put(answers, found->values, found->count * type_size(asked->type));
  return CAIRN_OK;
}

static int answer_all(const disk_file *disk, const schema *layout, blob *questions, blob *answers,
                      failure *why) {
  const format_reader *kind;
  void *reader;
  TRY(format_recognize(disk, &kind, why));
  int code = kind->open(disk, layout, &reader, why);
  while (!code && !blob_ended(questions)) {
    question asked = question_get(questions);
    header_item found = {.count = -1};
    code = kind->ask(reader, &asked, &found, why);
    if (!code) code = put_item(&asked, &found, answers, why);
    free(found.values);
  }
  kind->close(reader);
  return code;
}

int inquiry_answer(const char *path, const schema *layout, const file_version *checked,
                   blob *questions, blob *answers, file_version *version, failure *why) {
  char *piece = split_find_piece(path, 0);
  disk_file disk;
  int code = disk_open(&disk, piece ? piece : path, DISK_READ, why);
  if (!code && checked && !file_unchanged(checked, &disk.version)) code = refuse_changed_file(why);
  if (!code) code = answer_all(&disk, layout, questions, answers, why);
  *version = disk.version;
  disk_close(&disk);
  free(piece);
  return in_file(path, code, why);
}

void inquiry_answer_absent(blob *questions, blob *answers) {
  for (; !blob_ended(questions); question_get(questions)) blob_put_int(answers, -1);
}
