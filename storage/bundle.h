/* A part of a capture in one file, with its descriptions, images and notes. It holds no path, so
 * importing it cannot write outside the store. docs/formats.md gives the format.
 * Threads: one at a time for each Store. */
#pragma once

#include "storage/notes.h"

enum {
    BUNDLE_FORMAT = 1,
};

typedef struct BundleRange {
    const json_t *from; /* places */
    const json_t *to;
    int64_t from_us; /* these two choose the notes */
    int64_t to_us;
} BundleRange;

typedef bool (*BundleSink)(void *context, const void *bytes, size_t size, GError **error);

bool bundle_export(Store *store, const CaptureInfo *capture, const BundleRange *range,
                   BundleSink sink, void *context, GError **error);

/* By how a regular file begins. */
bool bundle_recognize(const char *path);

/* Makes a new capture, whole or not at all. A NULL name stands for the one that it had. */
bool bundle_import(Store *store, const char *path, const char *name, GError **error);
