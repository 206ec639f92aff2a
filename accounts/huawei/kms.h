/* Values under envelope encryption: {"key_id", "data_key" (as KMS wrapped it), "text"}. The text is
   base64 of a 12-byte nonce, the AES-256-GCM ciphertext and its tag. */
#pragma once

#include "accounts/cloud.h"

/* Refuses a text that no key could open, or that is too short to mask. */
bool kms_check_text(const char *text, GError **error);

/* Has KMS unwrap the data key, signing with `credentials`, and returns a promise of the clear text.
   Call it from any thread except the cloud loop's. */
Promise *kms_decrypt(const Cloud *cloud, Credentials *credentials, const char *region,
                     const json_t *envelope);
