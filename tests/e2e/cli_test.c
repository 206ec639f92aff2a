#include "harness.h"

#include "cli/commands/commands.h"

#include <pty.h>
#include <sys/wait.h>
#include <unistd.h>

E2E_SUITE(cli);

/* Runs a command on a terminal where `typed` is typed, and returns all that appears there. */
static const char *on_terminal(int expected_code, const char *typed, const char *command)
{
    const char *script =
        text_of("TERM=xterm exec env -u NO_COLOR '" STACKFAN_PROGRAM "' %s", command);
    g_auto(Fd) terminal = -1;
    pid_t pid = forkpty(&terminal, NULL, NULL, &(struct winsize){.ws_row = 24, .ws_col = 80});
    if (pid == 0) {
        execl("/bin/sh", "sh", "-c", script, NULL);
        _exit(127);
    }
    cr_assert(pid > 0 && files_write_all(terminal, typed, strlen(typed)));
    g_autoptr(GString) screen = g_string_new(NULL);
    char block[4096];
    for (ssize_t count = 0; (count = read(terminal, block, sizeof block)) > 0;)
        g_string_append_len(screen, block, count);
    int status = 0;
    waitpid(pid, &status, 0);
    cr_expect(WIFEXITED(status) && WEXITSTATUS(status) == expected_code, "%s", screen->str);
    return text_of("%s", screen->str);
}

Test(cli, every_command_has_help_whose_examples_parse)
{
    g_autoptr(GPtrArray) all = commands_all();
    const char *overview = ok("--help")->out;
    const char *manual = read_file(SOURCE_DIR "/docs/reference/cli.md");
    FOR_EACH (const CliCommand, command, all) {
        expect_has(overview, command->summary);
        expect_has(manual, text_of("`%s", command->name));
        expect_has(ok("%s --help", command->name)->out,
                   text_of("Examples\n  stackfan %s", command->name));
        g_auto(GStrv) examples = g_strsplit(command->examples, "\n", -1);
        for (char **example = examples; *example; example++) {
            g_auto(GStrv) argv = g_strsplit(text_of("stackfan %s", *example), " ", -1);
            g_auto(Arguments) arguments = arguments_parse((const char *const *)argv);
            cr_expect(!arguments.unknown && !arguments.problem &&
                          arguments_first_outside(&arguments, command->flags) == FLAG_NONE,
                      "%s", *example);
        }
    }
    FOR_EACH_FLAG (flag, flags_all())
        expect_has(manual, text_of("--%s", flag_info(flag)->name));
    expect_has(ok("help op")->out, "op retry");
    expect_has(ok("--version")->out, "stackfan " STACKFAN_VERSION);
}

Test(cli, mistakes_get_a_suggestion)
{
    static const char *const rows[][2] = {
        {"delpoy s", "Did you mean 'deploy'?"},
        {"instance list s", "Did you mean 'instances list'?"},
        {"op retyr s", "Did you mean 'op retry'?"},
        {"set", "'set' needs one of: create, list"},
        {"deploy s --tolerence 1", "Did you mean '--tolerance'?"},
        {"deploy s --skip", "Did you mean '--skip-unchanged'?"},
        {"deploy s -var x=1", "Did you mean '--var'?"},
        {"set update s --template x", "these do: set create, deploy"},
        {"deploy", "NAME is missing"},
        {"deploy s --region", "--region needs a value"},
        {"deploy s --soft=no", "--soft takes no value"},
        {"deploy s --filter DIFERENCE", "Did you mean 'DIFFERENCE'?"},
        {"set show basline", "Did you mean 'baseline'?"},
        {"op show baseline", "has had no operation"},
        {"set create 9lives --template '" PROBE "'", "is not a set name"},
        {"set create t --template '" PROBE "' --executor other",
         "the executors are tofu, rfs, noop, nomad"},
        {"set list --home nowhere", "run 'stackfan init --org FILE'"},
        {"", "name a command"},
    };
    make_home(1);
    ok("set create baseline --template '" PROBE "' --executor noop");
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        Run *run = refused(rows[i][1], "--json %s", rows[i][0]);
        expect_has(text_at(run->json, "error_msg"), rows[i][1]);
        expect_has(text_at(run->json, "error_code"), "RF.");
    }
}

Test(cli, init_checks_the_organization_and_guards_the_config)
{
    write_file(
        "bad.yaml",
        "management_account: m\nroot: r\nunits:\n  - {id: a, parent: b}\n  - {id: b, parent: a}\n");
    refused("bad.yaml:4: the OUs' parents form a cycle: a -> b -> a", "init --org bad.yaml");
    cr_expect_not(files_exist(".", "home"));

    write_org(1, " a1 ");
    ok("init --org org.yaml");
    expect_text(shell("stat -c %%a home")->out, "700\n");
    expect_has(
        ok("org show")->out,
        "/  r-1\n├── boss  [management]\n├── prod/  ou-prod\n│   └── a1  [suspended]\n"
        "├── security/  ou-security\n│   └── admin  [delegated admin]\n└── empty/  ou-empty\n"
        "\n3 accounts (1 suspended) in 3 OUs.\nRead ");
    shell("echo 'workers: 3' >>home/config.yaml; cp org.yaml other.yaml");
    ok("init --org org.yaml");
    refused("pass --yes", "init --org other.yaml");
    ok("init --org other.yaml --yes");
    expect_has(read_file("home/config.yaml.bak"), "workers: 3");
    shell("echo 'wrokers: 3' >>home/config.yaml");
    refused("unknown key 'wrokers'", "org show");
}

Test(cli, a_home_may_have_a_long_and_odd_path)
{
    write_org(1, "");
    g_setenv("STACKFAN_HOME", text_of("%s/my \"home\" ${x} 家/%0150d", test_dir, 0), TRUE);
    ok("init --org org.yaml");
    ok("set create 基线 --template '" BASELINE "' --var out=%s/out", test_dir);
    ok("--region r1 instances --account a1 create 基线");
    cr_expect_eq(count_files("out"), 1);
}

Test(cli, a_terminal_gets_live_progress_and_a_pipe_plain_lines)
{
    make_home(6);
    make_probe_set("");
    const char *screen = on_terminal(0, "", "instances create s --ou /prod --region r1,r2");
    expect_has(screen, "\033[3A");
    expect_has(screen, "█");
    expect_has(screen, " left");
    const char *lines = ok("deploy s --region r2")->out;
    expect_has(lines, "complete   r2  a6: 0 added, 0 changed, 0 destroyed\n");
    expect_lacks(lines, "\033");

    expect_has(on_terminal(2, "y\n", "instances delete s --account a1 --region r1"),
               "not confirmed");
    cr_expect_eq(ledger("begin destroy"), 0);
    on_terminal(0, "yes\n", "instances delete s --account a1 --region r1");
    cr_expect_eq(ledger("end destroy"), 1);
}

Test(cli, users_text_cannot_steer_the_terminal)
{
    write_file("org.yaml", "management_account: m\nroot: r\naccounts:\n  - {id: m, parent: r}\n"
                           "  - {id: a1, name: \"evil\\e[2J'; DROP TABLE tasks;--\", parent: r}\n");
    init_home("");
    make_set_from("variable \"stackfan_account_name\" {}\noutput \"name\" { value = "
                  "var.stackfan_account_name }\n",
                  "");
    static const char *const commands[] = {"instances create s --ou / --region r1", "org show",
                                           "outputs s", "instances list s", "op logs s"};
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        const char *out = ok("%s", commands[i])->out;
        expect_has(out, "evil\\u001b[2J'; DROP TABLE tasks;--");
        expect_lacks(out, "\033");
    }
}

Test(cli, output_that_cannot_be_written_is_a_failure)
{
    make_home(1);
    make_probe_set("");
    ok("instances create s --account a1 --region r1");
    expect_has(exits(1, "state pull s --account a1 --region r1 >/dev/full")->err,
               "cannot write the output");
}

Test(cli, the_demo_fails_retries_and_leaves_a_home)
{
    g_setenv("TMPDIR", test_dir, TRUE);
    const char *out = ok("demo")->out;
    expect_has(out, "OPERATION_FAILED: Region cn-north-4 passed its failure tolerance of 1.");
    expect_text(shell("ls stackfan-demo-*/cloud/*/*.json | wc -l")->out, "24\n");
    cr_expect_eq(count_in(ok("instances list baseline --home stackfan-demo-*/home")->out,
                          "OPERATION_COMPLETE"),
                 24);
    cr_expect_not(files_exist(".", "home"));
}
