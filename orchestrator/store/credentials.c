#include "store/credentials.h"

#include "store/sqlite/sql.h"

#define SELECT_CREDENTIALS                                                                         \
    "SELECT id, kind, name, account_id, secret, description, revoke_time"                          \
    " FROM principals JOIN credentials ON principal_id = id WHERE issuer IS NULL"

/* A spent proof is kept past its expiry, in case the clock is set back. */
enum {
    SPENT_MARGIN_MILLISECONDS = 24 * 3600 * 1000
};

static void *read_credential(Row *row)
{
    Credential *credential = g_new(Credential, 1);
    credential->id = row_int(row);
    credential->kind = row_enum(row, CREDENTIAL_KIND_NAMES);
    credential->name = row_text(row);
    credential->account_id = row_text(row);
    credential->secret = row_sealed_text(row);
    credential->description = row_text(row);
    credential->revoke_time = row_int(row);
    return credential;
}

char *credentials_secret(Store *store, Id principal_id)
{
    return sql_sealed_text(store, "SELECT secret FROM credentials WHERE principal_id = ?",
                           ARGS(ID(principal_id)));
}

void credentials_put(Store *store, Id principal_id, const char *secret)
{
    sql_run(store, "INSERT OR REPLACE INTO credentials (principal_id, secret) VALUES (?, ?)",
            ARGS(ID(principal_id), SEALED_TEXT(secret)));
}

void credentials_revoke(Store *store, Id principal_id)
{
    sql_run(store, "UPDATE principals SET revoke_time = ? WHERE id = ?",
            ARGS(INT(now_ms()), ID(principal_id)));
    sql_run(store, "UPDATE credentials SET secret = ? WHERE principal_id = ?",
            ARGS(SEALED_TEXT(""), ID(principal_id)));
    sql_run(store, "DELETE FROM tokens WHERE principal_id = ?", ARGS(ID(principal_id)));
}

Credential *credentials_find(Store *store, CredentialKind kind, const char *name,
                             const char *account_id)
{
    return sql_one(store,
                   SELECT_CREDENTIALS " AND kind = ? AND name = ? AND revoke_time IS NULL AND "
                                      "account_id = ifnull(?, account_id)",
                   ARGS(TEXT(CREDENTIAL_KIND_NAMES[kind]), TEXT(name), TEXT(account_id)),
                   read_credential);
}

bool credentials_exist(Store *store)
{
    return sql_int(store, "SELECT 1 FROM principals", ARGS(NO_ARGS));
}

void tokens_insert(Store *store, const char *token, Id principal_id, gint64 expire_time)
{
    g_autofree char *hash = vault_hash(store->vault, token);
    sql_run(store, "DELETE FROM tokens WHERE expire_time <= ?", ARGS(INT(now_ms())));
    sql_run(store, "INSERT INTO tokens (hash, principal_id, expire_time) VALUES (?, ?, ?)",
            ARGS(TEXT(hash), ID(principal_id), INT(expire_time)));
}

void tokens_remove(Store *store, const char *token)
{
    g_autofree char *hash = vault_hash(store->vault, token);
    sql_run(store, "DELETE FROM tokens WHERE hash = ?", ARGS(TEXT(hash)));
}

void tokens_remove_all(Store *store)
{
    sql_run(store, "DELETE FROM tokens", ARGS(NO_ARGS));
}

Id tokens_find(Store *store, const char *token)
{
    g_autofree char *hash = vault_hash(store->vault, token);
    return sql_int(store, "SELECT principal_id FROM tokens WHERE hash = ? AND expire_time > ?",
                   ARGS(TEXT(hash), INT(now_ms())));
}

bool proofs_spend(Store *store, const char *digest, gint64 expire_time)
{
    sql_run(store, "DELETE FROM spent_proofs WHERE expire_time <= ?",
            ARGS(INT(now_ms() - SPENT_MARGIN_MILLISECONDS)));
    if (sql_int(store, "SELECT 1 FROM spent_proofs WHERE digest = ?", ARGS(TEXT(digest))))
        return false;
    sql_run(store, "INSERT INTO spent_proofs (digest, expire_time) VALUES (?, ?)",
            ARGS(TEXT(digest), INT(expire_time)));
    return true;
}
