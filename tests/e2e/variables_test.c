#include "harness.h"

E2E_SUITE(variables);

#define CREATE_ALL "instances create s --ou /prod --region r1"

Test(variables, values_reach_tofu_as_tofu_would_read_them)
{
    write_file(
        "org.yaml",
        "management_account: m\nroot: r\nunits: [{id: u, name: \"${prod}\", parent: "
        "r}]\naccounts:\n"
        "  - {id: m, parent: r}\n"
        "  - {id: '007', name: \"物流 \\\"%{x}\\\"\", parent: u, tags: {tier: '$${gold}'}}\n");
    init_home("");
    write_file("a.tfvars",
               "\xEF\xBB\xBFnumber = 1 # replaced\r\ndoc = <<-EOT\r\n  two\r\n  lines\r\n  EOT\r\n"
               "huge = 123456789012345678901234567890\r\n");
    write_file("b.tfvars.json", "{\"number\": 0.1, \"map\": {\"${k}\": [null, true]}}");
    make_set_from(
        "variable \"text\" {}\nvariable \"number\" { type = number }\nvariable \"list\" { type = "
        "list(string) }\n"
        "variable \"map\" { type = any }\nvariable \"doc\" {}\nvariable \"huge\" { type = string "
        "}\n"
        "variable \"stackfan_account_id\" {}\nvariable \"stackfan_account_name\" {}\n"
        "variable \"stackfan_account_tags\" { type = map(string) }\nvariable \"stackfan_ou_path\" "
        "{}\n"
        "variable \"stackfan_region\" {}\nvariable \"stackfan_set_name\" {}\n"
        "output \"given\" { value = [var.text, var.number, var.list, var.map, var.doc, var.huge] "
        "}\n"
        "output \"told\" { value = [var.stackfan_account_id, var.stackfan_account_name, "
        "var.stackfan_account_tags,"
        " var.stackfan_ou_path, var.stackfan_region, var.stackfan_set_name] }\n",
        "--var number=2 --var-file a.tfvars --var-file b.tfvars.json --var 'list=[\"a,b\", \"c\"]'"
        " --var 'text=a=${b} $${c} $$${d} %%{e} $%{f} \\n [1]'");
    ok("instances create s --ou / --region r1");
    json_t *outputs = at(instance("007", "r1"), "outputs");
    expect_json(
        at(outputs, "given"),
        "['a=${b} $${c} $$${d} %%{e} $%{f} \\\\n [1]', 0.1, ['a,b', 'c'], {'${k}': [null, true]},"
        " 'two\\nlines\\n', '123456789012345678901234567890']");
    expect_json(at(outputs, "told"),
                "['007', '物流 \\'%{x}\\'', {'tier': '$${gold}'}, '/${prod}', 'r1', 's']");
}

Test(variables, bad_values_are_refused_once_before_any_job)
{
    make_home(3);
    make_set_from(
        "variable \"name\" {\n  validation {\n    condition = var.name != local.reserved\n    "
        "error_message = \"Taken.\"\n  }\n}\n"
        "variable \"days\" {\n  type = number\n  default = 30\n  validation {\n"
        "    condition = var.days >= 7\n    error_message = \"A week at least.\"\n  }\n}\n"
        "variable \"zones\" {\n  type = list(string)\n  default = []\n}\nlocals { reserved = "
        "\"root\" }\n",
        "");
    write_file("typo.tfvars", "name = \"x\"\ndyas = 9\n");
    write_file("short.tfvars", "name = \"x\"\n\ndays = 3\n");
    write_file("bare.tfvars", "name = unquoted\n");
    static const char *const rows[][2] = {
        {"", "no value for the required variable 'name' (main.tf:1)"},
        {"--var-file typo.tfvars", "typo.tfvars:2: unknown variable 'dyas'. Did you mean 'days'?"},
        {"--var-file short.tfvars", "A week at least."},
        {"--var-file short.tfvars", "The value of days is from short.tfvars:3"},
        {"--var-file bare.tfvars", "The value of name is from bare.tfvars:1"},
        {"--var name=x --var days=many", "a number is required"},
        {"--var name=x --var zones=a,b", "the value of 'zones' must be HCL"},
        {"--var name=x --var 'zones=[]\ndays = 9'", "more text follows the value"},
        {"--var stackfan_region=x", "'stackfan_region' cannot be set"},
        {"--var name", "--var takes NAME=VALUE"},
        {"--var name=x --unset-var name", "both set and unset"},
        {"--var name=x --unset-var nmae", "unknown variable 'nmae'"},
        {"--var-env name=NOT_SET", "NOT_SET is unset"},
        {"--var-file missing.tfvars", "cannot read missing.tfvars"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        cr_expect_eq(count_in(refused(rows[i][1], CREATE_ALL " %s", rows[i][0])->err, rows[i][1]),
                     1);
    refused("A week at least.", "set create t --template main.tf --var days=1");
    refused("A week at least.", "deploy s --var days=1");
    ok(CREATE_ALL " --var name=x");
}

static const char *values(void)
{
    return shell("'" STACKFAN_PROGRAM "' outputs s | awk 'NR > 1 { printf \"%%s \", $5 }'")->out;
}

Test(variables, overrides_are_patched_and_stay_through_deploys)
{
    make_home(3);
    make_set_from("variable \"a\" {}\nvariable \"b\" { default = \"d\" }\noutput \"ab\" { value = "
                  "\"${var.a}${var.b}\" }\n",
                  "--var a=1");
    ok(CREATE_ALL);
    ok("instances update s --account a1,a2 --region r1 --var a=x");
    ok("instances update s --account a2,a3 --region r1 --var b=y");
    expect_text(values(), "xd xy 1y ");
    expect_counts(ok("deploy s --var a=2 --skip-unchanged --json")->json, "complete=1 unchanged=2");
    ok(CREATE_ALL);
    expect_text(values(), "xd xy 2y ");
    ok("instances update s --account a2 --region r1 --use-set-var a");
    expect_text(values(), "xd 2y 2y ");

    refused("account a1, region r1 overrides 'a'", "deploy s --unset-var a");
    write_file("main.tf", "variable \"a\" {}\n");
    refused("--account a2 --region r1 --use-set-var b", "deploy s --template main.tf");
}

Test(variables, secrets_appear_nowhere)
{
    make_home(1);
    g_setenv("TOKEN", "from-env-\"s3cret", TRUE);
    make_set_from(
        "variable \"token\" {}\nvariable \"password\" { sensitive = true }\n"
        "variable \"builtin\" {\n  sensitive = true\n  default = \"default-s3cret\"\n}\n"
        "resource \"terraform_data\" \"x\" {\n  input = var.token\n  provisioner \"local-exec\" {\n"
        "    command = \"echo '${var.token}' ${nonsensitive(var.password)} "
        "${nonsensitive(var.builtin)}; false\"\n  }\n}\n"
        "output \"careless\" { value = \"is ${var.token}\" }\n",
        "--var-env token=TOKEN --var password=set-s3cret --no-auto-rollback");
    Run *run = exits(1, CREATE_ALL " --var password=override-s3cret --json");
    expect_has(run->err, "<sensitive> <sensitive> <sensitive>");
    expect_lacks(printed(run), "s3cret");
    static const char *const reads[] = {"set show s",
                                        "op logs s",
                                        "op show s --tasks",
                                        "op list s",
                                        "outputs s",
                                        "instances list s",
                                        "instances show s --account a1 --region r1"};
    for (size_t i = 0; i < G_N_ELEMENTS(reads); i++)
        expect_lacks(text_of("%s%s", ok("%s", reads[i])->out, ok("%s --json", reads[i])->out),
                     "s3cret");
    expect_json(at(ok("set show s --json")->json, "variables"),
                "{'token': '<sensitive>', 'password': '<sensitive>'}");

    write_file("main.tf", "variable \"token\" { type = number }\nvariable \"password\" {}\n");
    expect_lacks(refused("a number is required", "deploy s --template main.tf")->err, "s3cret");
    write_file("bad.tfvars.json", "{\"password\": file-s3cret}");
    expect_lacks(refused("bad.tfvars.json:1", "deploy s --var-file bad.tfvars.json")->err,
                 "s3cret");
    expect_lacks(refused("unexpected argument", "deploy s password=stray-s3cret")->err, "s3cret");
}

Test(variables, skip_unchanged_starts_no_tofu)
{
    make_home(2);
    write_file("tofu", text_of("#!/bin/sh\necho \"$1\" >>%s/calls\nexec '%s' \"$@\"\n", test_dir,
                               g_getenv("STACKFAN_TOFU")));
    shell("chmod +x tofu");
    g_setenv("STACKFAN_TOFU", text_of("%s/tofu", test_dir), TRUE);
    make_probe_set("");
    ok(CREATE_ALL);
    expect_text(read_file("calls"), "init\nvalidate\nplan\nplan\napply\napply\n");
    remove_file("calls");
    Run *run = ok("deploy s --template '" PROBE "' --var dir=%s --skip-unchanged --json", test_dir);
    expect_counts(run->json, "unchanged=2");
    expect_has(run->err, "not checked");
    expect_json(at(run->json, "revision"), "1");
    expect_text(read_file("calls"), "");
}

Test(variables, a_rotated_or_encoded_secret_stays_masked)
{
    make_home(1);
    g_setenv("TOKEN", "old <s3cret>", TRUE);
    make_set_from("variable \"token\" {}\nresource \"terraform_data\" \"x\" {\n  triggers_replace "
                  "= var.token\n"
                  "  provisioner \"local-exec\" {\n    when = destroy\n    command = \"echo "
                  "'revoke ${self.triggers_replace}'\"\n  }\n}\n"
                  "output \"a\" { value = jsonencode([var.token]) }\noutput \"b\" { value = "
                  "urlencode(var.token) }\n"
                  "output \"c\" { value = base64encode(var.token) }\n",
                  "--var-env token=TOKEN");
    ok(CREATE_ALL);
    expect_text(values(), "<sensitive> <sensitive> <sensitive> ");
    g_setenv("TOKEN", "brand-new", TRUE);
    ok("deploy s --var-env token=TOKEN");
    const char *log = ok("op logs s")->out;
    expect_has(log, "revoke <sensitive>");
    expect_lacks(log, "s3cret");
}
