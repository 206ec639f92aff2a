#include "model/changes.h"

const char *const MEMBER_STATE_NAMES[] = {"pending", "tried", "reached", NULL};

void change_free(Change *change)
{
    g_free(change->waves);
    g_free(change);
}

void member_free(Member *member)
{
    g_free(member->account_id);
    g_free(member->region);
    g_free(member->content);
    g_free(member);
}

void verdict_free(Verdict *verdict)
{
    g_free(verdict->person);
    g_free(verdict->reason);
    g_free(verdict);
}
