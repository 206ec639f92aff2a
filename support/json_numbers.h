/* Keeps numbers as they are written. Tofu's numbers have any length, and jansson's have 64 bits. So
   a number that jansson would refuse or rewrite is held as a string with a mark, which json_encode
   takes off again. The mark is random in each process, so no input can hold it. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

/* Returns JSON text with such numbers marked, or NULL if it has none. */
char *json_numbers_mark(const char *text, size_t size);
/* Turns the marked strings in encoded JSON back into numbers, in place. */
void json_numbers_unmark(char *text);
/* Whether `value` is a marked number, although json_is_string holds for it too. */
bool json_is_long_number(const json_t *value);
