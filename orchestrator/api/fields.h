/* Fills a request's struct from a route's arguments. A table says which key goes to which member.
   tests/unit/api_test.c checks every table against schema/openapi.json, in both directions. */
#pragma once

#include "service/request.h"

#include <stddef.h>

typedef enum {
    FIELD_END,
    FIELD_TEXT,
    FIELD_FLAG,
    FIELD_INT,
    FIELD_INT64,
    FIELD_OPTIONAL_FLAG,
    FIELD_OPTIONAL_NUMBER,
    FIELD_DOCUMENT, /* an object or a list, which stays JSON */
    FIELD_PART,     /* a struct with a table of its own */
    FIELD_LIST,     /* a list of such structs */
    FIELD_ALL,      /* all the arguments, for code that has its own table of keys */
} FieldType;

typedef struct RequestType RequestType;

typedef struct {
    FieldType type;
    size_t offset;
    const char *key; /* "a.b" is b within the object a */
    const RequestType *(*part)(void);
} Field;

struct RequestType {
    const char *name;
    size_t size;
    const Field *fields;
};

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and members */
/* Defines fields_of_TYPE, which returns the table. The rows are the macros below. */
#define FIELDS_OF(Type, ...) static SHARED_FIELDS_OF(Type, __VA_ARGS__)
/* Like FIELDS_OF, but other files can use the table too. */
#define SHARED_FIELDS_OF(Type, ...)                                                                \
    const RequestType *fields_of_##Type(void)                                                      \
    {                                                                                              \
        typedef Type Self;                                                                         \
        static const Field fields[] = {__VA_ARGS__, {0}};                                          \
        static const RequestType type = {#Type, sizeof(Self), fields};                             \
        return &type;                                                                              \
    }

/* clang-format off */
/* The member's C type decides how the key is read. Several keys may fill one member. */
#define KEY(name, member) \
    {_Generic(((Self *)0)->member, const char *: FIELD_TEXT, bool: FIELD_FLAG, int: FIELD_INT, \
              gint64: FIELD_INT64, OptionalFlag: FIELD_OPTIONAL_FLAG, \
              OptionalNumber: FIELD_OPTIONAL_NUMBER, const json_t *: FIELD_DOCUMENT), \
     offsetof(Self, member), .key = name}
/* A member that has its key's name. */
#define FIELD(member) KEY(#member, member)
/* A struct whose keys are among the same arguments. */
#define PART(member, Type) \
    {_Generic(((Self *)0)->member, Type: FIELD_PART), offsetof(Self, member), \
     .part = fields_of_##Type}
/* A struct whose keys are in the object that has the member's name. */
#define NESTED(member, Type) \
    {_Generic(((Self *)0)->member, Type: FIELD_PART), offsetof(Self, member), #member, \
     fields_of_##Type}
/* A list of structs, which is empty if the key is absent. Not for use within a PART. */
#define LIST_OF(member, Type) \
    {_Generic(((Self *)0)->member, const GPtrArray *: FIELD_LIST), offsetof(Self, member), \
     #member, fields_of_##Type}
#define ALL_FIELDS(member) \
    {_Generic(((Self *)0)->member, const json_t *: FIELD_ALL), .offset = offsetof(Self, member)}
/* clang-format on */
/* NOLINTEND(bugprone-macro-parentheses) */

/* Returns a new struct of that type, which borrows from `args`. fields_free frees it. */
void *fields_parse(const RequestType *type, const json_t *args);
void fields_free(const RequestType *type, void *request);
