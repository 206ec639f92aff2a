#include "service/views/answers.h"

json_t *answer_content(const void *data, size_t size, const char *media_type)
{
    g_autofree char *encoded = g_base64_encode(data, size);
    return json_pack("{ss s{ss}}", ANSWER_CONTENT, encoded, ANSWER_HEADERS, "Content-Type",
                     media_type);
}
