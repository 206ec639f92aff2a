#include "model/timetable.h"

#include "support/bounds.h"
#include "support/files.h"
#include "support/list.h"

#include <string.h>

enum {
    DAY_SECONDS = 24 * 3600,
    EPOCH_JULIAN_DAY = 719163,
    LEAP_YEAR = 2000,
};

typedef enum {
    SECOND,
    MINUTE,
    HOUR,
    DAY,
    MONTH,
    WEEKDAY,
    FIELD_COUNT,
} FieldId;

typedef struct {
    const char *name;
    int least;
    int most;
    const char *words; /* three letters for each value, from the least */
    const char *hint;
} Field;

static const Field FIELDS[FIELD_COUNT] = {
    {"second", 0, 59, "", "0 to 59"},
    {"minute", 0, 59, "", "0 to 59"},
    {"hour", 0, 23, "", "0 to 23"},
    {"day", 1, 31, "", "1 to 31"},
    {"month", 1, 12, "janfebmaraprmayjunjulaugsepoctnovdec", "1 to 12, or JAN to DEC"},
    {"weekday", 0, 7, "sunmontuewedthufrisat", "0 to 7 (both are Sunday), or SUN to SAT"},
};

struct Timetable {
    gint64 period;               /* milliseconds; 0 if it goes by the calendar */
    guint64 values[FIELD_COUNT]; /* a bit for each */
    bool either_day;             /* both day fields are restricted, so one match is enough */
    bool fixed_hours;            /* it names times of day, and so follows a clock that is reset */
    GTimeZone *zone;
};

void timetable_free(Timetable *timetable)
{
    g_clear_pointer(&timetable->zone, g_time_zone_unref);
    g_free(timetable);
}

static bool allows(const Timetable *timetable, FieldId id, gint64 value)
{
    return timetable->values[id] >> value & 1;
}

static bool parse_number(const char *text, int least, int most, int *value)
{
    guint64 number = 0;
    bool valid = g_ascii_string_to_unsigned(text, 10, least, most, &number, NULL);
    *value = (int)number;
    return valid;
}

static bool parse_value(const Field *field, const char *text, int *value, GError **error)
{
    for (const char *word = field->words; *word && strlen(text) == 3; word += 3) {
        *value = field->least + (int)(word - field->words) / 3;
        if (g_ascii_strncasecmp(word, text, 3) == 0)
            return true;
    }
    return parse_number(text, field->least, field->most, value) ||
           fail(error, ERR_INVALID, "'%s' is not a value; use %s", text, field->hint);
}

/* Ends `text` at the separator, and returns what follows it; or NULL if there is none. */
static char *cut_at(char *text, char separator)
{
    char *at = strchr(text, separator);
    if (at)
        *at++ = '\0';
    return at;
}

/* One item of a list: a star, a value or a range, with an optional step. */
static bool parse_item(FieldId id, char *item, guint64 *values, GError **error)
{
    const Field *field = &FIELDS[id];
    const char *step_text = cut_at(item, '/');
    int first = field->least;
    int last = id == WEEKDAY ? 6 : field->most;
    int count = last - first + 1;
    if (!g_str_equal(item, "*") && !(g_str_equal(item, "?") && (id == DAY || id == WEEKDAY))) {
        const char *end = cut_at(item, '-');
        if (!parse_value(field, item, &first, error) ||
            (end && !parse_value(field, end, &last, error)))
            return false;
        if (!end)
            last = step_text ? MAX(first, last) : first;
        if (id == WEEKDAY && first > 0 && last == 0) /* FRI-SUN */
            last = 7;
        if (first > last)
            return fail(error, ERR_INVALID, "the range %s-%s runs backwards; write %d-%d,%d-%d",
                        item, end, first, field->most, field->least, last);
    }
    int step = 1;
    if (step_text && !parse_number(step_text, 1, count, &step))
        return fail(error, ERR_INVALID,
                    "'%s' is not a step; use 1 to %d, or a rule such as '@every 90m'", step_text,
                    count);
    for (int value = first; value <= last; value += step)
        *values |= (guint64)1 << (id == WEEKDAY ? value % 7 : value);
    return true;
}

static bool parse_field(Timetable *timetable, FieldId id, const char *text, GError **error)
{
    g_auto(GStrv) items = g_strsplit(text, ",", -1);
    for (char **item = items; *item; item++) {
        if (!parse_item(id, *item, &timetable->values[id], error)) {
            g_prefix_error(error, "in the cron rule's %s field, ", FIELDS[id].name);
            return false;
        }
    }
    return true;
}

static bool is_restricted(const char *field)
{
    static const char *const open[] = {"*", "?", "*/1", "?/1", NULL};
    return !g_strv_contains(open, field);
}

static bool has_a_date(const Timetable *timetable)
{
    for (int month = 1; month <= 12; month++)
        for (int day = 1; day <= g_date_get_days_in_month(month, LEAP_YEAR); day++)
            if (allows(timetable, MONTH, month) && allows(timetable, DAY, day))
                return true;
    return false;
}

static bool parse_fields(Timetable *timetable, const GPtrArray *words, GError **error)
{
    if (words->len != FIELD_COUNT && words->len != FIELD_COUNT - 1)
        return fail(error, ERR_INVALID,
                    "a cron rule has five fields (minute hour day month weekday), or six with "
                    "seconds first, not %u; '0 3 * * *' is daily at 03:00",
                    words->len);
    const char *texts[FIELD_COUNT] = {"0"};
    FOR_EACH (const char, word, words)
        texts[FIELD_COUNT - words->len + word_index] = word;
    for (FieldId id = 0; id < FIELD_COUNT; id++)
        if (!parse_field(timetable, id, texts[id], error))
            return false;
    timetable->either_day = is_restricted(texts[DAY]) && is_restricted(texts[WEEKDAY]);
    timetable->fixed_hours =
        !strpbrk(texts[HOUR], "*/") && timetable->values[HOUR] != (1U << 24) - 1;
    return timetable->either_day || has_a_date(timetable) ||
           fail(error, ERR_INVALID,
                "the cron rule is never due, as month %s has no day %s; change the day field or "
                "the month field",
                texts[MONTH], texts[DAY]);
}

/* A duration as Go writes it, in milliseconds. 0 if it is not one. */
static double go_duration(const char *text)
{
    static const struct {
        const char *name;
        double milliseconds;
    } units[] = {{"ns", 1e-6}, {"us", 1e-3}, {"\u00b5s", 1e-3}, {"\u03bcs", 1e-3},
                 {"ms", 1},    {"s", 1e3},   {"m", 60e3},       {"h", 3600e3}};
    double total = 0;
    while (*text) {
        g_autofree char *number = g_strndup(text, strspn(text, "0123456789."));
        char *end = NULL;
        double count = g_ascii_strtod(number, &end);
        text += strlen(number);
        size_t i = 0;
        while (i < G_N_ELEMENTS(units) && !g_str_has_prefix(text, units[i].name))
            i++;
        if (!*number || *end || i == G_N_ELEMENTS(units))
            return 0;
        total += count * units[i].milliseconds;
        text += strlen(units[i].name);
    }
    return total;
}

static bool parse_every(Timetable *timetable, const GPtrArray *words, GError **error)
{
    double period = words->len == 2 ? go_duration(words->pdata[1]) : 0;
    if (period < 1000 || period > MAX_EVERY_HOURS * 3600e3)
        return fail(error, ERR_INVALID,
                    "@every takes one duration from 1s to %dh, such as 90s or 1h45m; its largest "
                    "unit is h",
                    MAX_EVERY_HOURS);
    timetable->period = ((gint64)(period * 2) + 1) / 2;
    return true;
}

static GPtrArray *split_words(const char *text)
{
    GPtrArray *words = strings_new();
    g_auto(GStrv) parts = g_strsplit_set(text, " \t\r\n", -1);
    for (char **part = parts; *part; part++)
        if (**part)
            strings_add(words, *part);
    return words;
}

static bool parse_shorthand(Timetable *timetable, const GPtrArray *words, GError **error)
{
    static const char *const rules[][2] = {
        {"@hourly", "0 * * * *"},   {"@daily", "0 0 * * *"},   {"@midnight", "0 0 * * *"},
        {"@weekly", "0 0 * * 0"},   {"@monthly", "0 0 1 * *"}, {"@yearly", "0 0 1 1 *"},
        {"@annually", "0 0 1 1 *"},
    };
    if (g_ascii_strcasecmp(words->pdata[0], "@every") == 0)
        return parse_every(timetable, words, error);
    for (size_t i = 0; words->len == 1 && i < G_N_ELEMENTS(rules); i++) {
        if (g_ascii_strcasecmp(words->pdata[0], rules[i][0]) == 0) {
            g_autoptr(GPtrArray) fields = split_words(rules[i][1]);
            return parse_fields(timetable, fields, error);
        }
    }
    g_autofree char *rule = strings_join(words, " ");
    return fail(error, ERR_INVALID,
                "'%s' is not a cron rule; use @hourly, @daily, @weekly, @monthly, @yearly or "
                "'@every 1h45m'",
                rule);
}

/* The database's other files, such as localtime and right/, start in lower case. */
static bool is_zone_name(const char *name)
{
    return g_ascii_isupper(*name) && !g_str_equal(name, "Factory") &&
           !name[strspn(name, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "/_+-")] &&
           !strstr(name, "//");
}

GTimeZone *time_zone_load(const char *name, GError **error)
{
    if (!name || g_str_equal(name, "UTC"))
        return g_time_zone_new_utc();
    /* By path, since GLib would also take an offset or a POSIX rule for a name. */
    const char *database = g_getenv("TZDIR");
    g_autofree char *path =
        path_join(database && *database == '/' ? database : "/usr/share/zoneinfo", name);
    g_autoptr(GBytes) data = is_zone_name(name) ? files_read(path, MAX_CONFIG_BYTES, NULL) : NULL;
    bool is_zone =
        data && g_bytes_get_size(data) > 4 && memcmp(g_bytes_get_data(data, NULL), "TZif", 4) == 0;
    GTimeZone *zone = is_zone ? g_time_zone_new_identifier(path) : NULL;
    return zone ? zone
                : fail_null(error, ERR_INVALID,
                            "'%s' is not a known time zone; use UTC or an IANA name such as "
                            "Asia/Shanghai, "
                            "which needs the tzdata package",
                            name);
}

static bool load_zone(Timetable *timetable, const char *name, GError **error)
{
    timetable->zone = time_zone_load(name, error);
    return timetable->zone != NULL;
}

static bool parse_cron(Timetable *timetable, const char *cron, const char *zone, GError **error)
{
    g_autoptr(GPtrArray) words = split_words(cron);
    const char *first = words->len ? words->pdata[0] : "";
    g_autofree char *own_zone = NULL;
    if (g_str_has_prefix(first, "CRON_TZ=") || g_str_has_prefix(first, "TZ=")) {
        own_zone = g_strdup(strchr(first, '=') + 1);
        g_ptr_array_remove_index(words, 0);
    }
    if (own_zone && zone && !g_str_equal(own_zone, zone))
        return fail(error, ERR_INVALID,
                    "the cron rule names the time zone '%s', but the schedule's is '%s'; give "
                    "only one",
                    own_zone, zone);
    if (!load_zone(timetable, own_zone ? own_zone : zone, error))
        return false;
    return words->len && *(const char *)words->pdata[0] == '@'
               ? parse_shorthand(timetable, words, error)
               : parse_fields(timetable, words, error);
}

static bool parse_rate(Timetable *timetable, const char *rate, GError **error)
{
    static const struct {
        const char *name;
        int most;
        gint64 seconds;
    } units[] = {{"m", 60, 60}, {"h", 24, 3600}, {"d", 30, DAY_SECONDS}};
    g_autofree char *number = g_strndup(rate, strspn(rate, G_CSET_DIGITS));
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++) {
        int count = 0;
        if (g_str_equal(rate + strlen(number), units[i].name) &&
            parse_number(number, 1, units[i].most, &count))
            timetable->period = count * units[i].seconds * 1000;
    }
    return timetable->period ||
           fail(error, ERR_INVALID,
                "'%s' is not a rate; use 1m to 60m, 1h to 24h or 1d to 30d, or a cron rule such "
                "as '@every 90m'",
                rate);
}

/* Errors quote the text, so it must be fit for that. */
static bool check_text(const char *text, const char *what, GError **error)
{
    return !text || (strlen(text) <= MAX_TIMETABLE_BYTES && g_utf8_validate(text, -1, NULL)) ||
           fail(error, ERR_INVALID, "the %s must be UTF-8 text of at most %zu bytes", what,
                MAX_TIMETABLE_BYTES);
}

Timetable *timetable_parse(const char *cron, const char *rate, const char *zone, GError **error)
{
    if (!cron == !rate)
        return fail_null(error, ERR_INVALID, "a schedule needs a cron rule or a rate%s",
                         cron ? ", not both" : "");
    if (!check_text(cron, "cron rule", error) || !check_text(rate, "rate", error) ||
        !check_text(zone, "time zone", error))
        return NULL;
    g_autoptr(Timetable) timetable = g_new0(Timetable, 1);
    bool valid = cron ? parse_cron(timetable, cron, zone, error)
                      : parse_rate(timetable, rate, error) && load_zone(timetable, zone, error);
    return valid ? g_steal_pointer(&timetable) : NULL;
}

/* From here on, times are in seconds. A "reading" is what the zone's clocks show, counted as if it
   were UTC; an "interval" is GLib's number for a stretch between two resets of those clocks. */

static gint64 floor_divide(gint64 value, gint64 unit)
{
    return value / unit - (value % unit < 0);
}

static bool allows_day(const Timetable *timetable, gint64 day)
{
    GDate date;
    g_date_clear(&date, 1);
    g_date_set_julian(&date, (guint32)(EPOCH_JULIAN_DAY + day));
    bool by_date = allows(timetable, DAY, g_date_get_day(&date));
    bool by_weekday = allows(timetable, WEEKDAY, g_date_get_weekday(&date) % 7);
    return allows(timetable, MONTH, g_date_get_month(&date)) &&
           (timetable->either_day ? by_date || by_weekday : by_date && by_weekday);
}

/* The first reading from this one on that the rule names. One comes within eight years. */
static gint64 next_reading(const Timetable *timetable, gint64 reading)
{
    for (;;) {
        gint64 day = floor_divide(reading, DAY_SECONDS);
        gint64 second = reading - day * DAY_SECONDS;
        if (!allows_day(timetable, day))
            reading += DAY_SECONDS - second;
        else if (!allows(timetable, HOUR, second / 3600))
            reading += 3600 - second % 3600;
        else if (!allows(timetable, MINUTE, second / 60 % 60))
            reading += 60 - second % 60;
        else if (!allows(timetable, SECOND, second % 60))
            reading++;
        else
            return reading;
    }
}

static int interval_at(GTimeZone *zone, gint64 time)
{
    return g_time_zone_find_interval(zone, G_TIME_TYPE_UNIVERSAL, time);
}

static gint64 reading_at(GTimeZone *zone, gint64 time)
{
    return time + g_time_zone_get_offset(zone, interval_at(zone, time));
}

/* The first time past the interval that holds `from`. `beyond` is known to be past it. */
static gint64 next_reset(GTimeZone *zone, gint64 from, gint64 beyond)
{
    int interval = interval_at(zone, from);
    while (beyond - from > 1) {
        gint64 middle = from + (beyond - from) / 2;
        if (interval_at(zone, middle) == interval)
            from = middle;
        else
            beyond = middle;
    }
    return beyond;
}

/* The latest reading up to `time`, which is not the present one just after clocks go back. */
static gint64 highest_reading(GTimeZone *zone, gint64 time)
{
    gint64 highest = reading_at(zone, time);
    for (gint64 at = time - DAY_SECONDS; interval_at(zone, at) != interval_at(zone, time);) {
        at = next_reset(zone, at, time);
        highest = MAX(highest, reading_at(zone, at - 1));
    }
    return highest;
}

/* A fixed time is due when the clock first reaches or passes it. Any other rule is due whenever
   the clock shows a time that it names. */
static gint64 next_by_calendar(const Timetable *timetable, gint64 after)
{
    GTimeZone *zone = timetable->zone;
    gint64 fixed = next_reading(timetable, highest_reading(zone, after) + 1);
    for (gint64 from = after + 1;;) {
        gint64 reading = reading_at(zone, from);
        gint64 wanted = timetable->fixed_hours ? fixed : next_reading(timetable, reading);
        gint64 due = from + MAX(wanted - reading, 0);
        if (interval_at(zone, due) == interval_at(zone, from))
            return due;
        from = next_reset(zone, from, due);
    }
}

gint64 timetable_next(const Timetable *timetable, gint64 origin, gint64 after)
{
    gint64 period = timetable->period;
    if (period)
        return origin + (MAX(after - origin, 0) / period + 1) * period;
    return next_by_calendar(timetable, floor_divide(after, 1000)) * 1000;
}
