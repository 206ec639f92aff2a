#include "service/reports/health.h"

#include "engine/engine.h"
#include "store/statistics.h"

json_t *health_show(Call *call, GError **error)
{
    Engine *engine = call->home->engine;
    /* Anyone may ask, so the cause is left to those who can log in. */
    if (!engine || !engine_check(engine, NULL))
        return fail_null(error, ERR_UNAVAILABLE,
                         "the database cannot be written; the server's log says why");
    if (!disk_check(&call->home->config->disk, NULL))
        return fail_null(error, ERR_UNAVAILABLE, "the disk is nearly full, so no job starts");
    if (g_atomic_int_get(&call->home->draining))
        return fail_null(error, ERR_UNAVAILABLE, "the server is shutting down");
    return json_pack("{ss}", "status", "ok");
}

bool health_check_can_work(const Home *home, GError **error)
{
    return engine_check(home->engine, error) && disk_check(&home->config->disk, error);
}

int health_running_jobs(const Home *home)
{
    g_autoptr(Store) store = home_open_store(home, NULL);
    return store ? statistics_running_tasks(store) : -1;
}
