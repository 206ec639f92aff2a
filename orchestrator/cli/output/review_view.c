#include "cli/output/review_view.h"

#include "cli/manifest/apply_view.h"

void review_print(const Cli *cli, json_t *review)
{
    if (cli_print_json(cli, NULL, review))
        return;
    print(stdout, "Review %.8s is %s.\n", json_text(review, "review_id"),
          json_text(review, "status"));
    apply_print_plan(stdout, json_field(review, "steps"));
}
