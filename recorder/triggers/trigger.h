/* What a recorder watches its trace for, and what it does then.
 * Threads: one fills a Watchlist; then any may read it and hold a reference. */
#pragma once

#include "analysis/rules/rule.h"
#include "recorder/annotate.h"

enum {
    CAUSE_LIMIT = 64, /* of one source */
};

typedef enum CauseKind {
    CAUSE_TRIGGER, /* of the port or a trace unit */
    CAUSE_FAULT,
    CAUSE_EXCEPTION,
    CAUSE_ADDRESS,
    CAUSE_FUNCTION,
    CAUSE_TEXT,
    CAUSE_RESET,
    CAUSE_SILENCE, /* a CauseFinder sees neither this nor the rest */
    CAUSE_REQUEST,
    CAUSE_RULE, /* users do not name it as a cause */
    CAUSE_KIND_COUNT,
} CauseKind;

typedef struct Trigger {
    char *name;
    Window window;
    int64_t holdoff_us; /* causes that follow each other more closely are one event */
    char *command;      /* or NULL */
} Trigger;

typedef struct Cause {
    const Trigger *trigger; /* NULL for the reset that followed files wait for */
    CauseKind kind;
    char *argument;
    GRegex *pattern;
    int64_t silence_us;
    const Rule *rule;
} Cause;

/* Once filled it does not change, and is shared between threads by reference. */
typedef struct Watchlist {
    GPtrArray *triggers;
    GPtrArray *causes;
    GPtrArray *rules;    /* in the order of their causes */
    char **watched;      /* the subjects of its watches, or NULL */
    char **followed_elf; /* as the options have them; both NULL if files are not followed */
    char **followed_images;
} Watchlist;

/* As typed. Only the causes must be given. */
typedef struct TriggerText {
    char **causes;
    char *before;
    char *after;
    char *holdoff;
    char *command;
} TriggerText;

Watchlist *watchlist_new(void);
Watchlist *watchlist_ref(Watchlist *list);
void watchlist_unref(Watchlist *list);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Watchlist, watchlist_unref)

/* Names of functions are checked against the target, if it has symbols. */
bool watchlist_add(Watchlist *list, const char *name, const TriggerText *text, const Target *target,
                   GError **error);

/* Takes the rule, whose violations are a trigger of its name. The text has no causes. */
bool watchlist_add_rule(Watchlist *list, Rule *rule, const TriggerText *text, GError **error);
void watchlist_follow(Watchlist *list, char **elf, char **images);

const char *cause_kind_name(CauseKind kind);
