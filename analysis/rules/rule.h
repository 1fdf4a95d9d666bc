/* What a program must always do, or never. docs/reference/rules.md has the meanings.
 * Threads: any; a Rule does not change once it is made. */
#pragma once

#include "analysis/stacks/clock.h"

enum {
    RULE_LIMIT = 64,
};

/* As typed. Each field is a key of a [rule NAME] section. */
typedef struct RuleText {
    char *function;
    char *interrupt;
    char *lasts_at_most;
    char *recurs_within;
    char *first_within;
    char *followed_by;
    char *within;
    char *never_during;
    char *alternates_with;
    char *never_reaches;
    char *per;
} RuleText;

/* Applies the macro to each key and its field. */
#define RULE_KEYS(EACH)                                                                 \
    EACH("function", function), EACH("interrupt", interrupt),                           \
        EACH("lasts-at-most", lasts_at_most), EACH("recurs-within", recurs_within),     \
        EACH("first-within", first_within), EACH("followed-by", followed_by),           \
        EACH("within", within), EACH("never-during", never_during),                     \
        EACH("alternates-with", alternates_with), EACH("never-reaches", never_reaches), \
        EACH("per", per)

typedef enum RuleKind {
    RULE_LASTS,
    RULE_RECURS,
    RULE_FOLLOWED,
    RULE_NEVER_DURING,
    RULE_ALTERNATES,
    RULE_NEVER_REACHES,
    RULE_KIND_COUNT,
} RuleKind;

/* What keeps to the rule, each by itself. */
typedef enum RuleScope {
    PER_SYSTEM,
    PER_CORE,
    PER_TASK,
} RuleScope;

typedef struct TimeLimit {
    int64_t amount;
    TimeUnit unit; /* nanoseconds or cycles */
} TimeLimit;

typedef struct Rule {
    char *name;
    RuleKind kind;
    RuleScope scope;
    char *subject; /* NULL in a rule about an address */
    char *other;   /* the second subject or the address; may be NULL */
    TimeLimit limit;
    TimeLimit first_limit; /* for the first occurrence of what recurs */
} Rule;

/* Names are checked against the target, which may be NULL, if it has symbols. */
Rule *rule_new(const char *name, const RuleText *text, const Target *target, GError **error);
void rule_free(Rule *rule);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rule, rule_free)

/* The key that makes a rule of that kind. */
const char *rule_kind_name(RuleKind kind);

/* Such as "SysTick recurs within 1.1 ms". */
char *rule_sentence(const Rule *rule);
