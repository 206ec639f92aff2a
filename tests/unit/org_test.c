#include "accounts/account_list.h"
#include "accounts/org_file.h"
#include "expect.h"
#include "support/files.h"
#include "support/yaml_doc.h"

#include <unistd.h>

static TempDir *directory;

static void enter_directory(void)
{
    directory = temp_dir_new(g_get_tmp_dir(), "stackfan-test", NULL);
    cr_assert(directory && chdir(directory) == 0);
}

static void leave_directory(void)
{
    temp_dir_free(directory);
}

TestSuite(org, .init = enter_directory, .fini = leave_directory);

/* The accounts as one line, or the error's message. */
static char *read_as(const char *name, const char *text)
{
    cr_assert(files_write(".", name, text, NULL));
    g_autoptr(GError) error = NULL;
    g_autoptr(Org) org = org_file_read(name, "m", &error);
    if (!org)
        return g_strdup(error->message);
    GString *out = g_string_new(NULL);
    FOR_EACH (const Account, account, org->accounts) {
        g_autofree char *tags = json_encode(account->tags, JSON_COMPACT);
        g_string_append_printf(out, "%s|%s|%s|%d%d|%s ", account->id, account->name,
                               account->unit->path, account->suspended, account->delegated_admin,
                               tags);
    }
    return g_string_free(out, FALSE);
}

Test(org, every_way_of_saving_it_reads_the_same)
{
    static const char *const files[][2] = {
        {"a.yaml", "root: r\ndelegated_admins: [007]\nunits:\n- {id: e, name: eu, parent: p}\n- "
                   "{id: p, name: prod, parent: r}\n"
                   "accounts:\n- {id: m, parent: r}\n- {id: 007, name: 'a, 😀', parent: e, status: "
                   "suspended, tags: {Tier: no}}\n"},
        {"b.YML", "\xEF\xBB\xBF---\r\nRoot: r\r\nDelegated_Admins:\r\n  - '007'\r\nUnits: [{ID: p, "
                  "Name: prod, Parent: r}, {id: e, name: eu, parent: p}]\r\n"
                  "Accounts:\r\n- &first {id: m, parent: r, tags: ~}\r\n-\r\n"
                  "- {<<: *first, id: \"007\", name: \"a, 😀\", parent: e, status: SUSPENDED, tags: "
                  "{Tier: 'no'}}\r\n"},
        {"c.json", "{\n\t\"root\":\"r\",\"delegated_admins\":[\"007\"],\"units\":[{\"id\":\"p\","
                   "\"name\":\"prod\",\"parent\":\"r\"},"
                   "{\"id\":\"e\",\"name\":\"eu\",\"parent\":\"p\"}],\n\t\"accounts\":[{\"id\":"
                   "\"m\",\"name\":null,\"parent\":\"r\"},"
                   "{\"id\":\"007\",\"name\":\"a, "
                   "\\ud83d\\ude00\",\"parent\":\"e\",\"status\":\"suspended\",\"tags\":{\"Tier\":"
                   "\"no\"}}]}"},
        {"d.csv", "id,name,ou,status,delegated_admin,tag:Tier\nm,,/,,,\n007,\"a, "
                  "😀\",/prod/eu,suspended,yes,no"},
        {"e.CSV",
         "\xEF\xBB\xBFsep=;\r\nOur accounts, 2026;;;\r\n\r\nOU ; Account ID;Name;Status;Delegated "
         "Admin;Tag: Tier;\r\n"
         ";m;;Active;no;;\r\n;;;;;;\r\nprod/eu/; 007\u00a0;a, 😀;Suspended;TRUE;no;\r\n\r\n"},
        {"g.csv",
         "id,Account Name,Remarks,OU Path,status,delegated_admin,tag:Tier\nm,,x,/\n007,\"a, "
         "😀\",y,/prod/eu,suspended,on,no"},
        {"f.tsv", "id\tname\tou\tstatus\tdelegated_admin\ttag:Tier\rm\t\t/\r007\ta, "
                  "😀\t/prod/eu\tsuspended\t1\tno\r"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        g_autofree char *read = read_as(files[i][0], files[i][1]);
        expect_text(read, "m|m|/|00|{} 007|a, 😀|/prod/eu|11|{\"Tier\":\"no\"} ");
    }
}

#define TOP "root: r\naccounts:\n- {id: m, parent: r}\n"

Test(org, errors_name_the_thing_and_its_line)
{
    static const char *const rows[][3] = {
        {"o.yaml", TOP "- {id: m, parent: r}",
         "o.yaml:4: duplicate account id 'm', first used on line 3"},
        {"o.yaml", TOP "- {id: a, parent: x}", "o.yaml:4: account a has the parent 'x'"},
        {"o.yaml", TOP "- {id: a}", "o.yaml:4: account a has no parent"},
        {"o.yaml", TOP "- {id: a, parent: r, staus: suspended}", "Did you mean 'status'?"},
        {"o.yaml", TOP "- {id: a, parent: r, status: closed}",
         "o.yaml:4: account a has the status 'closed'"},
        {"o.yaml", TOP "- {id: a b, parent: r}", "o.yaml:4: 'a b' is not an account id"},
        {"o.yaml", TOP "units: [{id: u, parent: u}]",
         "o.yaml:4: the OUs' parents form a cycle: u -> u"},
        {"o.yaml", TOP "units:\n- {id: u, parent: r}\n- {id: u, parent: r}",
         "o.yaml:6: duplicate OU id 'u'"},
        {"o.yaml", TOP "units:\n- {id: u, name: x, parent: r}\n- {id: v, name: x, parent: r}",
         "o.yaml:6: duplicate OU path '/x'"},
        {"o.yaml", TOP "delegated_admins: [x]", "o.yaml:4: the delegated administrator 'x'"},
        {"o.yaml", TOP "delegated_admins: [m]", "cannot also be a delegated administrator"},
        {"o.yaml", TOP "trusted_service: maybe",
         "o.yaml:4: 'trusted_service' must be true or false"},
        {"o.yaml", TOP "accounts: []", "o.yaml:4: the key 'accounts' occurs twice"},
        {"o.yaml", TOP "---\nroot: s", "a second YAML document"},
        {"o.yaml", TOP "units:\n\t- x",
         "o.yaml:5: syntax error at column 1: YAML allows no tab here"},
        {"o.yaml", TOP "units: &a [*a]", "the alias *a has no finished anchor"},
        {"o.yaml", "root: r\n", "the management account 'm' is not among the accounts"},
        {"o.yaml", "", "o.yaml:1: the organization must be a map"},
        {"o.csv", "id,name\nm,\"two\nlines\"\n1.23457E+11,x",
         "o.csv:4: '1.23457E+11' is not an account id: a spreadsheet"},
        {"o.csv", "id,name\nm,\"open\n", "o.csv:2: a quoted cell is never closed"},
        {"o.csv", "id,staus\nm,suspended", "Did you mean 'status'?"},
        {"o.csv", "id,State\nm,suspended", "o.csv:1: unknown column 'State'"},
        {"o.yaml", "root:\u00A0r\naccounts: []", "no-break spaces"},
        {"o.csv", "id,name\nm,Shop, Inc", "o.csv:2: 'Inc' is in column 3"},
        {"o.csv", "id,name\nm,x\n,y", "o.csv:3: this account has no id"},
        {"o.csv", "id,ou\nm,/prod\na,/Prod", "o.csv:3: the OU '/Prod' is spelled '/prod'"},
        {"o.csv", "id,ou\nm,/\nTotal", "o.csv:3: the row for 'Total' ends before its ou column"},
        {"o.csv", "m,/prod\n", "no row has an 'id' column"},
        {"o.csv", "id,name\nm,caf\xE9", "o.csv:2: the file is not UTF-8"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autofree char *read = read_as(rows[i][0], rows[i][1]);
        expect_has(read, rows[i][2]);
    }
    g_autofree char *brackets = g_strnfill(1000000, '[');
    g_autofree char *deep = read_as("o.yaml", brackets);
    expect_has(deep, "limit of 64 levels");
}

Test(org, random_trees_read_the_same_as_yaml_and_csv_and_damage_is_survived)
{
    for (guint32 seed = 1; seed <= 300; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(GString) yaml = g_string_new("root: u0\nunits:\n");
        g_autoptr(GString) csv = g_string_new("id,ou,status\nm,/,\n");
        g_autoptr(GPtrArray) paths = strings_new();
        strings_add(paths, "");
        for (int n = pick(random, 10); n > 0; n--) {
            int parent = pick(random, paths->len);
            g_string_append_printf(yaml, "- {id: u%u, parent: u%d}\n", paths->len, parent);
            g_ptr_array_add(paths,
                            g_strdup_printf("%s/u%u", (char *)paths->pdata[parent], paths->len));
        }
        g_string_append(yaml, "accounts:\n- {id: m, parent: u0}\n");
        for (int n = pick(random, 20); n > 0; n--) {
            int unit = pick(random, paths->len);
            const char *status = pick(random, 4) ? "active" : "suspended";
            g_string_append_printf(yaml, "- {id: %04d, parent: u%d, status: %s}\n", n, unit,
                                   status);
            g_string_append_printf(csv, "%04d,%s,%s\n", n, (char *)paths->pdata[unit], status);
        }
        g_autofree char *from_yaml = read_as("o.yaml", yaml->str);
        g_autofree char *from_csv = read_as("o.csv", csv->str);
        expect_text(from_csv, from_yaml);
        expect_has(from_yaml, "m|m|/|");
        for (int format = 0; format < 2; format++) {
            g_autofree char *damaged =
                mutate(random, format ? csv->str : yaml->str, "{}[],;:\"'&*-\n\t/u1");
            g_autofree char *read = read_as(format ? "o.csv" : "o.yaml", damaged);
            cr_assert(g_str_has_prefix(read, "o.") || strstr(read, "m|"), "seed %u: %s", seed,
                      read);
        }
    }
}

Test(org, account_lists)
{
    static const char *const rows[][2] = {
        {"007,a2\na3\n", "007 a2 a3"},
        {" 007 ; a2\n\n\"a3\";007;\n", "007 a2 a3"},
        {"Exempt accounts\n\nName,Account ID\nx,007\ny,a2\n", "007 a2"},
        {"sep=;\n007;a2\n", "007 a2"},
        {"id,account_id\n1,007\n", "007"},
        {"id\n007,a2\n",
         "f:2: 'a2' lies beyond the header's last column; put one account on each row"},
        {"name,id\nx,\n", "f:2: this row has no account id"},
        {"\n,\n", "f holds no account ids"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(json_t) ids = account_list_parse(rows[i][0], "f", &error);
        g_autoptr(GPtrArray) list = strings_new();
        JSON_EACH_FIELD (id, origin, ids)
            strings_add(list, id);
        g_autofree char *joined = strings_join(list, " ");
        expect_text(ids ? joined : error->message, rows[i][1]);
    }
}

Test(org, a_name_is_measured_as_it_is_kept)
{
    /* NFC doubles this letter's three bytes. A snapshot with a longer name could not be read. */
    g_autoptr(GString) name = g_string_new(NULL);
    for (int i = 0; i < 170; i++)
        g_string_append(name, "\u0958");
    g_autoptr(Org) org = org_new("o", "r");
    const Account *account = org_add_account(org, "a", name->str, "r", NULL, 1, NULL);
    cr_assert(account);
    cr_expect_eq(strlen(account->name), 1020);
    g_string_append(name, "\u0958");
    GError *error = NULL;
    cr_expect_null(org_add_account(org, "b", name->str, "r", NULL, 2, &error));
    expect_error(&error, "o:2: the name is longer than the limit of 1024 bytes");
}

Test(org, the_most_accounts_may_share_twenty_tags)
{
    g_autoptr(GString) text = g_string_new("root: r\naccounts:\n- &m {id: m, parent: r, tags: {");
    for (int i = 0; i < 20; i++)
        g_string_append_printf(text, "cost-centre-%d: platform, ", i);
    g_string_append(text, "}}\n");
    for (int i = 1; i < 50000; i++)
        g_string_append(text, "- *m\n");
    g_autoptr(YamlDoc) doc = yaml_doc_parse(text->str, "o.yaml", NULL);
    cr_assert(doc);
    cr_expect_eq(yaml_get(yaml_doc_root(doc), "accounts")->items->len, 50000);
}

Test(org, a_title_that_looks_like_a_header_changes_nothing)
{
    static const char *const titles[] = {"Accounts, 2026##\n", "Accounts\n",
                                         "Accounts##\n##\n",   "\"Accounts, 2026\"##\n",
                                         "Accounts#2026#\n",   "Account ID\nAs of March##\n",
                                         "Accounts, EU##\n",   "Report; accounts; 2026\nDraft\n"};
    static const char *const tables[] = {"ID#Name#OU\nm#boss#/\na1#accounts#/prod\n",
                                         "Name#OU#ID\nboss#/#m\nid#/prod#a1\n"};
    for (const char *separator = ",;\t|"; *separator; separator++)
        for (size_t i = 0; i < G_N_ELEMENTS(titles) * G_N_ELEMENTS(tables); i++) {
            const char *table = tables[i % G_N_ELEMENTS(tables)];
            g_autofree char *plain = g_strdelimit(g_strdup(table), "#", *separator);
            g_autofree char *titled = g_strdelimit(
                g_strconcat(titles[i / G_N_ELEMENTS(tables)], table, NULL), "#", *separator);
            g_autofree char *expected = read_as("a.csv", plain);
            g_autofree char *actual = read_as("a.csv", titled);
            cr_assert(strstr(expected, "m|boss|/|") && strstr(expected, "|/prod|"), "%s", expected);
            cr_expect_str_eq(actual, expected, "%s gave %s", titled, actual);
        }
}

Test(org, a_row_of_data_is_never_taken_for_the_header)
{
    static const char *const lists[] = {"account,name\na1,id\na2,x\n",
                                        "id,name\na1,\"x;id;y;z\"\na2,x\n",
                                        "Accounts\nID\na1\na2\n", "account\na1\na2\n"};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        g_autoptr(json_t) ids = account_list_parse(lists[i], "ids.csv", NULL);
        cr_expect(json_object_size(ids) == 2 && json_field(ids, "a1") && json_field(ids, "a2"),
                  "%s", lists[i]);
    }
}
