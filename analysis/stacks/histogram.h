/* Durations, in buckets that are each a 32nd of their value wide.
 * Threads: one at a time for each Histogram. */
#pragma once

#include "analysis/packing.h"

typedef struct Histogram {
    uint64_t *counts;
    unsigned first; /* the bucket of counts[0] */
    unsigned size;
} Histogram;

void histogram_clear(Histogram *histogram);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Histogram, histogram_clear)

void histogram_add(Histogram *histogram, int64_t value);
void histogram_merge(Histogram *into, const Histogram *other);

/* The least value of a bucket. */
int64_t histogram_floor(unsigned bucket);

/* The middle of the bucket that holds that fraction's last value. */
int64_t histogram_percentile(const Histogram *histogram, double fraction);

void histogram_pack(const Histogram *histogram, GString *bytes);

/* Adds to what it holds. */
void histogram_unpack(Histogram *into, Unpacker *from);
