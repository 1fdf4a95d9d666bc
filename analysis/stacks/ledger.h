/* What calls cost, kept by caller and callee alone, so that a call and its return touch one
 * account. Each function's totals follow from those when the books are closed.
 * Threads: that of the Tracker that it belongs to. */
#pragma once

#include "analysis/stacks/summary.h"

/* The caller of a task or an interrupt. */
#define NO_CALLER UINT32_MAX

typedef struct Account {
    uint64_t address; /* that was called, if it has no symbol */
    FunctionId caller;
    FunctionId symbol;
    FunctionId callee;
    uint32_t next; /* of the same hash */
    uint64_t calls;
    Cost costs[2]; /* of the calls that are no recursion, and of those that are */
    uint64_t timed;
    int64_t total;
    int64_t shortest;
    int64_t longest;
} Account;

typedef struct Extremes {
    Extreme shortest;
    Extreme longest;
} Extremes;

typedef struct Ledger {
    Account *accounts; /* the first is never used */
    Extremes *extremes;
    uint32_t count;
    uint32_t capacity;
    uint32_t *chains; /* four for each account that there is room for */
    unsigned shift;
    uint16_t *open; /* by function: how many frames of the running stack it has */
    unsigned open_size;
    Functions *functions;
    const StreamInfo *stream;
} Ledger;

void ledger_init(Ledger *ledger, Functions *functions, const StreamInfo *stream);
void ledger_clear(Ledger *ledger);

/* Finds or adds the account. The callee is the symbol, or else the address. */
uint32_t ledger_find(Ledger *ledger, FunctionId caller, FunctionId symbol, uint64_t address);

static inline bool account_is_for(const Account *account, FunctionId caller, FunctionId symbol,
                                  uint64_t address)
{
    return !((account->address ^ (symbol ? 0 : address)) | (account->caller ^ caller) |
             (account->symbol ^ symbol));
}

void ledger_note_extreme(Ledger *ledger, const Frame *frame, int64_t duration, uint64_t end);

static inline void ledger_time(Ledger *ledger, const Frame *frame, int64_t duration, uint64_t end)
{
    Account *account = &ledger->accounts[frame->edge];
    account->timed++;
    account->total += duration;
    if (G_UNLIKELY(duration < account->shortest || duration > account->longest))
        ledger_note_extreme(ledger, frame, duration, end);
}

/* Moves all that it holds to the summary. */
void ledger_close(Ledger *ledger, Summary *summary);
