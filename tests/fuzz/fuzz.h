/* Fuzz targets. Each takes any bytes, and aborts if a parser breaks one of its promises. */
#pragma once

#include "support/json.h"
#include "support/list.h"

#include <string.h>

typedef struct {
    const char *name; /* also that of its directory in seeds/ */
    void (*take_text)(const char *text);
    bool raw;                          /* its input is not first checked to be UTF-8 */
    void (*take_bytes)(GBytes *bytes); /* in place of take_text, for input that may hold NUL */
} FuzzTarget;

/* Ends with a NULL name. */
extern const FuzzTarget FUZZ_TARGETS[];

void fuzz_run(const FuzzTarget *target, const void *data, size_t size);

/* Checks that there is an error with a message exactly if the call failed. Returns `succeeded`. */
bool fuzz_outcome(bool succeeded, GError **error);

void fuzz_hcl(const char *text);
void fuzz_literal(const char *text);
void fuzz_template(const char *text);
void fuzz_variables(const char *text);
void fuzz_address(const char *text);
void fuzz_resource_address(const char *text);
void fuzz_ignore(const char *text);
void fuzz_tosca(const char *text);

void fuzz_filter(const char *text);
void fuzz_condition(const char *text);
void fuzz_timetable(const char *text);
void fuzz_authorization(const char *text);
void fuzz_provenance(const char *text);

void fuzz_id_token(const char *text);
void fuzz_organization(const char *text);
void fuzz_accounts(const char *text);
void fuzz_layout(const char *text);
void fuzz_state_list(const char *text);
void fuzz_json(const char *text);
void fuzz_xml(GBytes *bytes);
void fuzz_state(const char *text);
void fuzz_output(const char *text);

void fuzz_schema(GBytes *reply);
void fuzz_type_names(GBytes *text);
void fuzz_handshake(const char *text);
void fuzz_relay(GBytes *input);

void fuzz_network_rule(const char *text);
