/* Changes on their way through their waves, their members, and people's verdicts. */
#pragma once

#include "model/changes.h"
#include "store/store.h"

/* Fills in the id of a new change. */
void changes_save(Store *store, Change *change);
void changes_delete(Store *store, Id change_id);
/* Oldest first. */
GPtrArray *changes_of(Store *store, Id set_id);
/* Whether the operation has a task at the place of one of the change's members. */
bool changes_touch(Store *store, Id change_id, Id operation_id);

void members_save(Store *store, Id change_id, const Member *member);
void members_set_wave(Store *store, Id member_id, int wave);
void members_delete(Store *store, Id change_id, Place place);
Member *members_find(Store *store, Id change_id, Place place);
/* Oldest first. */
GPtrArray *members_list(Store *store, Id change_id, Page page);
int members_count(Store *store, Id change_id, int wave, MemberState state);
/* Returns "ACCOUNT REGION" for each matching member. */
GPtrArray *members_places(Store *store, Id change_id, int wave, MemberState state);

void verdicts_add(Store *store, Id operation_id, const Verdict *verdict);
/* Oldest first. */
GPtrArray *verdicts_of(Store *store, Id operation_id);
