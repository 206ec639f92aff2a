#include "workers/schema_cache/front/capture.h"
#include "workers/schema_cache/front/front.h"
#include "workers/schema_cache/layout.h"

int main(int argc, char **argv)
{
    if (argc == 4 && g_str_equal(argv[1], CAPTURE_COMMAND)) {
        g_autoptr(GError) error = NULL;
        if (capture_schemas(argv[2], argv[3], &error))
            return 0;
        g_printerr("%s\n", error->message);
        return 1;
    }
    g_autofree char *directory = g_path_get_dirname(argc > 0 ? argv[0] : "");
    return front_main(directory);
}
