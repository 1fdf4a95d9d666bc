/* What the handlers of the remote protocol's packets share.
 * Threads: that of the Stub that it serves. */
#pragma once

#include "analysis/gdb/stub.h"

#define DONE "OK"
#define REFUSED "E01"

struct Stub {
    Vigil vigil;
    Progress patience; /* of the analysis */
    Travel *travel;
    Analysis *analysis;

    /* Of the present debugger. */
    Wire wire;
    GString *reply;
    Debugger debugger;
    bool has_unwinder;
    bool runs_one_core; /* as the last Hc packet asked */
    bool is_running;
    int64_t filler_due_us;
    bool has_left;
    bool is_killed;
};

typedef struct Handler {
    const char *prefix;
    void (*handle)(Stub *stub, const char *text);
    const char *reply; /* unless the handler gives another */
    bool takes_prefix; /* the handler gets the whole packet */
} Handler;

/* Each ends in zeros. */
extern const Handler motion_handlers[];
extern const Handler state_handlers[];

void stub_answer(Stub *stub, const char *reply);

/* On the debugger's console. */
void stub_say(Stub *stub, const char *text);
