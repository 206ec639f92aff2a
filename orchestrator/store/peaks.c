#include "store/peaks.h"

#include "store/sqlite/sql.h"

#define SET_TEMPLATES " FROM revisions JOIN templates ON digest = template_digest WHERE set_id = ?1"

void peaks_note(Store *store, Id inputs_id, int mib, bool succeeded)
{
    sql_run(store,
            "UPDATE templates SET peak_mib = ?2 WHERE peak_mib < ?2 AND (peak_mib > 0 OR ?3)"
            " AND digest = (SELECT template_digest FROM inputs n"
            " JOIN revisions r ON r.id = n.revision_id WHERE n.id = ?1)",
            ARGS(ID(inputs_id), INT(mib), INT(succeeded || mib > PEAK_UNMEASURED_MIB)));
}

int peaks_of_revision(Store *store, Id set_id, int revision)
{
    return (int)sql_int(store, "SELECT max(peak_mib)" SET_TEMPLATES " AND number = ?2",
                        ARGS(ID(set_id), INT(revision)));
}

int peaks_of_set(Store *store, Id set_id)
{
    return (int)sql_int(store, "SELECT max(peak_mib)" SET_TEMPLATES, ARGS(ID(set_id)));
}
