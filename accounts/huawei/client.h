/* Signed calls to Huawei Cloud, paced per service and region, and retried where that is safe. Use
   the client only on its event loop's thread. */
#pragma once

#include "accounts/huawei/protocol.h"
#include "accounts/keyring.h"

typedef struct Huawei Huawei;

/* The client copies the fields that it needs to keep. */
typedef struct {
    HuaweiRequest request;
    /* If set, the call is retried only when it certainly had no effect. */
    bool changes_something;
    /* The call is signed with `credentials` while they last, and otherwise with keys from
       `keyring`. One of the two may be NULL. Keys that the cloud refuses are renewed once. */
    Credentials *credentials;
    Keyring *keyring;
    const KeyRequest *signer; /* NULL for Stackfan's own keys */
    /* Optional. Gets the callback's data before each send; true abandons the call. */
    bool (*gave_up)(void *data);
} HuaweiCall;

/* The callback borrows the reply and its fields. */
typedef struct {
    json_t *body;
    const GError *error;      /* NULL on success; else from huawei_read_reply or the keyring */
    bool answered;            /* the error is the service's own answer to this call */
    bool unsure;              /* the call failed, but may have taken effect */
    Credentials *credentials; /* the keys that signed the call, or NULL */
} HuaweiReply;

typedef void (*HuaweiDone)(const HuaweiReply *reply, void *data);

/* Borrows `loop` and `settings`. */
Huawei *huawei_new(EventLoop *loop, const HuaweiSettings *settings);
/* Call this only after the loop has stopped. */
void huawei_free(Huawei *huawei);

/* `done` never runs before this returns. */
void huawei_call(Huawei *huawei, const HuaweiCall *call, HuaweiDone done, void *data);

/* Gets every page, or fails. The reply's body is the items under `key`. If `is_past_end` is given,
   the list stops short of the first item for which it is true. */
void huawei_list(Huawei *huawei, const HuaweiCall *call, const char *key,
                 bool (*is_past_end)(const json_t *item, size_t index, void *data), HuaweiDone done,
                 void *data);

/* huawei_list uses these to copy a call and to free the copy's fields. */
HuaweiCall huawei_call_copy(const HuaweiCall *call);
void huawei_call_clear(HuaweiCall *call);
