/* Locks by name: threads that claim the same key take turns. */
#pragma once

typedef struct Claims Claims;

Claims *claims_new(void);
void claims_free(Claims *claims);
void claims_take(Claims *claims, const char *key);
void claims_release(Claims *claims, const char *key);
