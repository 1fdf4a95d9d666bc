/* What the fuzzers run. Each aborts when an input breaks a promise. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct FuzzTarget {
    const char *name; /* of its folder in tests/fuzz/inputs/ */
    void (*run)(const uint8_t *bytes, size_t size);
} FuzzTarget;

/* Each ends in a NULL name. */
extern const FuzzTarget analysis_targets[];
extern const FuzzTarget deframer_targets[];
extern const FuzzTarget image_targets[];
extern const FuzzTarget logic_targets[];
extern const FuzzTarget recorder_targets[];
extern const FuzzTarget storage_targets[];
extern const FuzzTarget web_targets[];

/* The name is that of a target above, or of a protocol. */
void fuzz_target(const char *name, const uint8_t *bytes, size_t size);

void fuzz_decoder(const char *protocol, const uint8_t *bytes, size_t size);

/* The size of the next piece of an input that is cut by that seed. Seed 0 leaves it whole. */
size_t fuzz_next_cut(uint32_t *seed, size_t left);
