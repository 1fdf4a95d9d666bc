/* Finds the ELF file behind a mapping of a perf.data, and works out where it was loaded.
 * Threads: one at a time for each Binaries. */
#pragma once

#include "decode/target/target.h"

enum {
    BUILD_ID_SIZE = 20,
    PERF_IMAGE_LIMIT = 8192, /* pairs of a thread and a mapping */
};

/* Padded with zeros, and all zeros when unknown. */
typedef struct BuildId {
    uint8_t bytes[BUILD_ID_SIZE];
} BuildId;

typedef struct Mapping {
    const char *path;
    uint64_t address;
    uint64_t size;
    uint64_t file_offset;
    BuildId build_id;
} Mapping;

/* A file at one address. */
typedef struct Placement {
    const char *name;
    Image *image;
    uint64_t begin;
    uint64_t end;
} Placement;

typedef struct Binaries Binaries;

/* "given" holds the user's ImageSpecs. It and symfs, which may be NULL, must outlive the result. */
Binaries *binaries_new(const GPtrArray *given, const char *symfs);
void binaries_free(Binaries *binaries);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Binaries, binaries_free)

/* For mappings of that path that bring no build ID of their own. */
void binaries_expect(Binaries *binaries, const char *path, const BuildId *build_id);

/* NULL if there is no fitting file. Equal placements are one object, which the binaries own. */
const Placement *binaries_place(Binaries *binaries, const Mapping *mapping);

/* Whether it has made more placements than a target can use. Each holds its own symbols. */
bool binaries_are_full(const Binaries *binaries);

bool binaries_have_placed(const Binaries *binaries, const ImageSpec *given);

/* One notice, if any files were missing. */
void binaries_report(const Binaries *binaries, const char *name);
