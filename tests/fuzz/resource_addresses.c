#include "fuzz.h"
#include "model/resource_address.h"

static void check_block(const char *address)
{
    g_autofree char *block = resource_address_of_block(address);
    g_assert_true(resource_address_check(block, NULL));
    g_assert_null(strpbrk(block, "[]\":"));
    g_autofree char *longer = g_strconcat(address, "x", NULL);
    g_assert_true(resource_address_covers(address, address));
    g_assert_false(resource_address_covers(address, longer));
    g_assert_false(resource_address_covers(longer, address));
}

void fuzz_resource_address(const char *text)
{
    GError *error = NULL;
    bool is_address = fuzz_outcome(resource_address_check(text, &error), &error);
    g_autofree char *attribute = NULL;
    g_autofree char *address = resource_address_split(text, &attribute, &error);
    g_assert_true(!error || g_utf8_validate(error->message, -1, NULL));
    g_assert_cmpint(is_address, ==, address && !attribute);
    if (!fuzz_outcome(address != NULL, &error))
        return;
    g_assert_true(g_str_has_prefix(text, address) && resource_address_check(address, NULL));
    check_block(address);
    g_autofree char *joined = g_strjoin(":", address, attribute, NULL);
    g_autofree char *attribute_again = NULL;
    g_autofree char *again = resource_address_split(joined, &attribute_again, NULL);
    g_assert_cmpstr(again, ==, address);
    g_assert_cmpstr(attribute_again, ==, attribute);
}
