#include "api/errors.h"

/* RFS's nearest code for each kind. */
static const struct {
    int status;
    const char *code;
} WIRE[] = {
    [ERR_INVALID] = {400, "RF.10011028"},   [ERR_TEMPLATE] = {400, "RF.10011074"},
    [ERR_VARIABLE] = {400, "RF.10011051"},  [ERR_DENIED] = {403, "RF.10012507"},
    [ERR_BUSY] = {403, "RF.10012519"},      [ERR_CONSENT] = {400, "RF.10011001"},
    [ERR_NOT_FOUND] = {404, "RF.10013001"}, [ERR_CONFLICT] = {409, "RF.10013503"},
    [ERR_INTERNAL] = {500, "RF.10010001"},
};

int api_error_status(const GError *error)
{
    return WIRE[error_kind(error)].status;
}

json_t *api_error_to_json(const GError *error)
{
    json_t *body = json_pack("{ss}", "error_code", WIRE[error_kind(error)].code);
    json_put_text(body, "error_msg", error->message);
    return body;
}

void api_error_from_json(const json_t *body, GError **error)
{
    ErrorKind kind = 0;
    while (kind < ERR_INTERNAL && g_strcmp0(WIRE[kind].code, json_text(body, "error_code")) != 0)
        kind++;
    g_set_error_literal(error, STACKFAN_ERROR, kind,
                        json_text_or(body, "error_msg", "the request failed"));
}
