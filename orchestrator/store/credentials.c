#include "store/credentials.h"

#include "store/sqlite/sql.h"

#define SELECT_CREDENTIALS                                                                         \
    "SELECT id, kind, name, account_id, secret, allow, deny, description, create_time, "           \
    "revoke_time FROM credentials"

static void *read_credential(Row *row)
{
    Credential *credential = g_new(Credential, 1);
    credential->id = row_int(row);
    credential->kind = row_enum(row, CREDENTIAL_KIND_NAMES);
    credential->name = row_text(row);
    credential->account_id = row_text(row);
    credential->secret = row_sealed_text(row);
    credential->allow = row_json(row);
    credential->deny = row_json(row);
    credential->description = row_text(row);
    credential->create_time = row_int(row);
    credential->revoke_time = row_int(row);
    return credential;
}

void credentials_insert(Store *store, const Credential *credential)
{
    sql_run(store,
            "INSERT INTO credentials (kind, name, account_id, secret, allow, deny, description, "
            "create_time) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            ARGS(TEXT(CREDENTIAL_KIND_NAMES[credential->kind]), TEXT(credential->name),
                 TEXT(credential->account_id), SEALED_TEXT(credential->secret),
                 JSON(credential->allow), JSON(credential->deny), TEXT(credential->description),
                 INT(credential->create_time)));
}

void credentials_revoke(Store *store, Id credential_id)
{
    sql_run(store, "UPDATE credentials SET revoke_time = ?, secret = ? WHERE id = ?",
            ARGS(INT(now_ms()), SEALED_TEXT(""), ID(credential_id)));
}

Credential *credentials_find(Store *store, CredentialKind kind, const char *name,
                             const char *account_id)
{
    return sql_one(store,
                   SELECT_CREDENTIALS " WHERE kind = ? AND name = ? AND revoke_time IS NULL AND "
                                      "account_id = ifnull(?, account_id)",
                   ARGS(TEXT(CREDENTIAL_KIND_NAMES[kind]), TEXT(name), TEXT(account_id)),
                   read_credential);
}

GPtrArray *credentials_list(Store *store, CredentialKind kind, Page page)
{
    return sql_marked(store, PAGED(page, SELECT_CREDENTIALS " WHERE kind = ?", "id"),
                      ARGS(TEXT(CREDENTIAL_KIND_NAMES[kind]), PAGE_ARGS(page)), read_credential,
                      (GDestroyNotify)credential_free, offsetof(Credential, description));
}

bool credentials_exist(Store *store)
{
    return sql_int(store, "SELECT 1 FROM credentials", ARGS(NO_ARGS));
}

void tokens_insert(Store *store, const char *token, Id credential_id, gint64 expire_time)
{
    g_autofree char *hash = vault_hash(store->vault, token);
    sql_run(store, "DELETE FROM tokens WHERE expire_time <= ?", ARGS(INT(now_ms())));
    sql_run(store, "INSERT INTO tokens (hash, credential_id, expire_time) VALUES (?, ?, ?)",
            ARGS(TEXT(hash), ID(credential_id), INT(expire_time)));
}

void tokens_remove(Store *store, const char *token)
{
    g_autofree char *hash = vault_hash(store->vault, token);
    sql_run(store, "DELETE FROM tokens WHERE hash = ?", ARGS(TEXT(hash)));
}

Credential *tokens_find(Store *store, const char *token)
{
    g_autofree char *hash = vault_hash(store->vault, token);
    return sql_one(store,
                   SELECT_CREDENTIALS " WHERE revoke_time IS NULL AND id = (SELECT credential_id "
                                      "FROM tokens WHERE hash = ? AND expire_time > ?)",
                   ARGS(TEXT(hash), INT(now_ms())), read_credential);
}
