#include "cli/options/arguments.h"

#include "support/list.h"
#include "support/text.h"

#include <string.h>

/* Abbreviations are refused, because adding an option could change their meaning. */
static Flag find_flag(const char *argument)
{
    if (g_str_equal(argument, "-f"))
        return FLAG_FILE;
    if (g_str_equal(argument, "-h"))
        return FLAG_HELP;
    if (g_str_equal(argument, "-y"))
        return FLAG_YES;
    if (!g_str_has_prefix(argument, "--"))
        return FLAG_NONE;
    g_autofree char *name = g_strndup(argument + 2, strcspn(argument + 2, "="));
    return flag_named(name);
}

static bool check_option(const Arguments *arguments, Option option, GError **error)
{
    const FlagInfo *info = flag_info(option.flag);
    if (!info->value)
        return !option.value || fail(error, ERR_INVALID, "--%s takes no value", info->name);
    if (!option.value)
        return fail(error, ERR_INVALID, "--%s needs a value: --%s %s", info->name, info->name,
                    info->value);
    if (!g_utf8_validate(option.value, -1, NULL))
        return fail(error, ERR_INVALID, "the value of --%s is not UTF-8 text", info->name);
    /* An unset shell variable must never widen a command's reach. */
    if (!*option.value && option.flag != FLAG_DESCRIPTION)
        return fail(error, ERR_INVALID, "--%s has an empty value; give %s, or leave the option out",
                    info->name, info->value);
    const char *earlier = arguments_value(arguments, option.flag);
    return !earlier || info->repeatable || g_str_equal(earlier, option.value) ||
           fail(error, ERR_INVALID, "--%s is given twice, as '%s' and '%s'; keep one", info->name,
                earlier, option.value);
}

/* Returns the last argument that it used. */
static const char *const *parse_option(Arguments *arguments, const char *const *at)
{
    Option option = {find_flag(*at), strchr(*at, '=') ? strchr(*at, '=') + 1 : NULL};
    if (option.flag == FLAG_NONE) {
        arguments->unknown = arguments->unknown ? arguments->unknown : *at;
        return at;
    }
    if (flag_info(option.flag)->value && !option.value && at[1] && !g_str_has_prefix(at[1], "--"))
        option.value = *++at;
    if (check_option(arguments, option, arguments->problem ? NULL : &arguments->problem))
        g_array_append_val(arguments->options, option);
    return at;
}

Arguments arguments_parse(const char *const *argv)
{
    Arguments arguments = {g_ptr_array_new(), g_array_new(FALSE, FALSE, sizeof(Option)),
                           .unknown = NULL};
    bool only_words = false;
    for (const char *const *at = argv + 1; *at; at++) {
        if (!only_words && g_str_equal(*at, "--"))
            only_words = true;
        else if (only_words || (*at)[0] != '-' || !(*at)[1])
            g_ptr_array_add(arguments.words, (char *)*at);
        else
            at = parse_option(&arguments, at);
    }
    return arguments;
}

void arguments_clear(Arguments *arguments)
{
    g_ptr_array_unref(arguments->words);
    g_array_unref(arguments->options);
    g_clear_error(&arguments->problem);
}

const char *arguments_word(const Arguments *arguments, guint index)
{
    return index < arguments->words->len ? arguments->words->pdata[index] : NULL;
}

bool arguments_has(const Arguments *arguments, Flag flag)
{
    return arguments_has_any(arguments, FLAGS(flag));
}

bool arguments_has_any(const Arguments *arguments, FlagSet flags)
{
    for (guint i = 0; i < arguments->options->len; i++)
        if (flags_have(flags, g_array_index(arguments->options, Option, i).flag))
            return true;
    return false;
}

Flag arguments_first_outside(const Arguments *arguments, FlagSet allowed)
{
    FOR_EACH_FLAG (flag, flags_all())
        if (arguments_has(arguments, flag) && !flags_have(allowed, flag) &&
            !flags_have(FLAGS(GLOBAL_FLAGS), flag))
            return flag;
    return FLAG_NONE;
}

const char *arguments_value(const Arguments *arguments, Flag flag)
{
    for (guint i = arguments->options->len; i-- > 0;)
        if (g_array_index(arguments->options, Option, i).flag == flag)
            return g_array_index(arguments->options, Option, i).value;
    return NULL;
}

json_t *arguments_texts(const Arguments *arguments, Flag flag)
{
    json_t *texts = arguments_has(arguments, flag) ? json_array() : NULL;
    for (guint i = 0; i < arguments->options->len; i++) {
        Option option = g_array_index(arguments->options, Option, i);
        if (option.flag == flag)
            json_array_append_new(texts, json_string(option.value));
    }
    return texts;
}

GPtrArray *arguments_list(const Arguments *arguments, Flag flag, GError **error)
{
    g_autoptr(GPtrArray) values = strings_new();
    for (guint i = 0; i < arguments->options->len; i++) {
        Option option = g_array_index(arguments->options, Option, i);
        g_auto(GStrv) parts = g_strsplit(option.flag == flag ? option.value : "", ",", -1);
        for (char **part = parts; *part; part++) {
            if (!*g_strstrip(*part))
                return fail_null(error, ERR_INVALID,
                                 "--%s '%s' holds an empty value; remove the extra comma or space",
                                 flag_info(flag)->name, option.value);
            strings_add(values, *part);
        }
    }
    return g_steal_pointer(&values);
}

bool arguments_exclude(const Arguments *arguments, Flag one, Flag other, GError **error)
{
    return !arguments_has(arguments, one) || !arguments_has(arguments, other) ||
           fail(error, ERR_INVALID, "--%s contradicts --%s; give one", flag_info(one)->name,
                flag_info(other)->name);
}

bool arguments_choice(const Arguments *arguments, Flag flag, const char *const *names,
                      const char **choice, GError **error)
{
    const char *value = arguments_value(arguments, flag);
    if (!value)
        return true;
    g_autofree char *spelled = g_strdelimit(g_strdup(value), "-", '_');
    g_autoptr(GPtrArray) known = strings_new();
    for (; *names; names++) {
        if (g_ascii_strcasecmp(*names, spelled) == 0) {
            *choice = *names;
            return true;
        }
        strings_add(known, *names);
    }
    g_autofree char *all = strings_join(known, ", ");
    g_autofree char *hint = text_suggest(spelled, known);
    return fail(error, ERR_INVALID, "--%s cannot be '%s'; the choices are %s.%s",
                flag_info(flag)->name, value, all, hint);
}
