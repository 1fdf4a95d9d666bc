/* What is particular to a chip: where its trace components are, and how its pins are turned on.
 * Threads: one at a time for each Recipe. */
#pragma once

#include "decode/target/cores.h"
#include "recorder/setup/plan.h"
#include "recorder/setup/request.h"

#define BIT(n) (UINT32_C(1) << (n))
#define BITS(high, low) ((UINT32_MAX >> (31 - (high))) & (UINT32_MAX << (low)))

enum {
    CORE_LIMIT = 48,
    WIDTH_LIMIT = 32,
};

typedef struct ChipCore {
    const Core *type;
    int target;
    uint32_t etm;
    uint32_t cti; /* 0 for none */
    int cti_in;   /* the CTI's trigger input from the ETM, or -1 for the core's usual one */
    int cti_out;  /* likewise its output to the ETM */
} ChipCore;

/* Which ports an action is for; else one width. */
enum {
    FOR_SWO = 0,
    FOR_PARALLEL = -1,
    FOR_ANY_PORT = -2,
};

typedef enum ActionKind {
    ACTION_WRITE,
    ACTION_SET,
    ACTION_KEEP,
    ACTION_WAIT,
    ACTION_UNLOCK,
    ACTION_FUNNEL,
    ACTION_FIFO,
} ActionKind;

typedef struct Action {
    ActionKind kind;
    int port;
    uint32_t address;
    uint32_t mask;
    uint32_t value;
} Action;

typedef struct Recipe {
    int target;
    uint32_t tpiu;   /* 0 for none */
    uint32_t swo;    /* a serial output apart from the TPIU, or 0 */
    uint32_t widths; /* bit N-1 for N pins */
    uint64_t trace_hz;
    bool runs_on_cpu_clock;
    ChipCore cores[CORE_LIMIT];
    unsigned core_count;
    GArray *actions;
} Recipe;

/* From --chip, or else from the core (which may be NULL) and the options that give addresses. */
Recipe *recipe_new(const SetupRequest *request, const char *core, GError **error);
void recipe_free(Recipe *recipe);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Recipe, recipe_free)

/* Fills an empty recipe from a shipped chip's name or a file. */
bool recipe_read(Recipe *recipe, const char *chip, GError **error);

/* What both ways of making a recipe share. "what" names the value in a message. */
ChipCore *recipe_add_core(Recipe *recipe, const char *what, GError **error);
bool recipe_parse_word(const char *what, const char *text, uint32_t *word, GError **error);
bool recipe_parse_address(const char *what, const char *text, uint32_t *address, GError **error);
bool recipe_parse_index(const char *what, const char *text, int most, int *index, GError **error);
