#include "cli/commands/commands.h"

#include "cli/manifest/reviewing.h"
#include "cli/output/review_view.h"

static bool list_reviews(Cli *cli, GError **error)
{
    g_autoptr(json_t) reviews = cli_list(cli, REVIEWS_PATH, NULL, "reviews", error);
    if (reviews && !cli_print_json(cli, "reviews", reviews))
        review_print_list(reviews);
    return reviews != NULL;
}

static bool show_review(Cli *cli, GError **error)
{
    g_autofree char *path = reviewing_path(cli->set_name);
    g_autoptr(json_t) review =
        cli_choose_changes_format(cli, error) ? cli_call(cli, "GET", path, NULL, error) : NULL;
    if (review)
        review_print(cli, review);
    return review != NULL;
}

const CliCommand MANIFEST_REVIEW_COMMANDS[] = {
    {"review list", "", 0, list_reviews, "List the reviews that 'apply --preview' has made", NULL,
     "review list"},
    {"review show", "REVIEW", FLAGS(FLAG_DIFF, FLAG_FORMAT), show_review,
     "Show what a review's manifest would do",
     "REVIEW is an id, or the start of one. The text has every group of changes. The Markdown is "
     "cut to\nfit a comment on a pull request, and says what it leaves out.",
     "review show 3f2a91c4 --diff\nreview show 3f2a91c4 --format markdown"},
    {0},
};
