/* The description of what was traced: cores, trace units, clocks and code.
 * Threads: any may read a Target while none changes it. */
#pragma once

#include "decode/code/image.h"

typedef struct UnitSpec {
    char *buffer; /* NULL for any */
    unsigned id;
    char *protocol;
    char *core; /* NULL for the target's */
    char *cpu;  /* which of a snapshot's processors it traces, or NULL */
    GHashTable *registers;
} UnitSpec;

typedef enum ImageFormat {
    IMAGE_ELF,
    IMAGE_RAW,
    IMAGE_HEX,
} ImageFormat;

typedef struct ImageSpec {
    ImageFormat format;
    char *name;       /* the file that it came from */
    char *hash;       /* of the content, once a store holds it */
    uint64_t address; /* of a raw image; for the others, what is added to their addresses */
    char *cpu;        /* a snapshot's dump belongs to one processor */
    char *space;      /* and may name the address space that it was read in */
    Context binding;
    Image *image; /* NULL until loaded */
} ImageSpec;

typedef struct Target {
    char *core;
    GPtrArray *units;
    GPtrArray *images;
    bool only_listed_units; /* else an ID with no unit gets the protocol that its bytes fit */
    bool from_snapshot;     /* it describes all of a system, and so corrects no other */
    uint64_t cpu_hz;
    uint64_t timestamp_hz;
    char *samples; /* how a logic analyzer's samples are laid out, as opaque text; or NULL */
} Target;

Target *target_new(void);
Target *target_copy(const Target *target);
void target_free(Target *target);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Target, target_free)

bool target_is_empty(const Target *target);

/* The target owns what these return. */
UnitSpec *target_add_unit(Target *target, unsigned id, const char *protocol);
ImageSpec *target_add_image(Target *target, ImageFormat format, const char *name, uint64_t address);

void unit_spec_set_register(UnitSpec *unit, const char *name, uint32_t value);
const UnitSpec *target_find_unit(const Target *target, const char *buffer, unsigned id);

bool image_spec_load(ImageSpec *spec, GBytes *content, GError **error);

/*
 * Applies corrections. Their images replace the target's, except for a snapshot's dumps. Their
 * units replace the target's too, but keep the registers that they do not name.
 */
void target_override(Target *target, const Target *corrections);

/* The text that a store keeps. It names images by hash, and reading it loads none. */
char *target_to_text(const Target *target);
Target *target_from_text(const char *text, GError **error);

/* The first text, corrected by each of the others in turn. */
Target *target_from_texts(char *const *texts, GError **error);
