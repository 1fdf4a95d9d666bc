/* A file of code: the bytes that it puts at each address.
 * Threads: one loads an Image, and then any share it by reference. */
#pragma once

#include "base/error.h"
#include "decode/event.h"

#define IMAGE_SIZE_LIMIT (UINT64_C(2) << 30)

/* Where segments overlap, of one image or of several, the earlier kind holds. */
typedef enum SegmentKind {
    SEGMENT_CODE,
    SEGMENT_DATA,
    SEGMENT_LOAD_COPY, /* where code lies before it is copied to RAM */
    SEGMENT_KIND_COUNT,
} SegmentKind;

typedef struct ImageSegment {
    uint64_t address;
    uint64_t size;
    const uint8_t *bytes;
    uint64_t shift; /* its address, less the one that the symbols have for it */
    SegmentKind kind;
    bool big_endian; /* as only BE-32 has instructions */
} ImageSegment;

typedef struct MemoryRange {
    uint64_t address;
    uint64_t size;
} MemoryRange;

typedef struct Symbols Symbols;

typedef struct ImageDigest {
    uint8_t bytes[16];
} ImageDigest;

typedef struct Image {
    GBytes *content;
    uint8_t *unpacked;     /* the segments' bytes, if the content is text */
    GArray *segments;      /* of ImageSegment; where two overlap, the earlier one holds */
    GArray *writable;      /* of MemoryRange, before the bias: what the program may change */
    uint64_t bias;         /* added to the addresses in the file */
    uint64_t entry;        /* where an ELF file's program starts, or 0 */
    Symbols *symbols;      /* NULL unless it is an ELF file */
    const char *core_hint; /* a core that fits what the code was compiled for, or NULL */
    gsize digested;
    ImageDigest digest;
} Image;

/* An image with no segments yet. It keeps a reference to the content. */
Image *image_new(GBytes *content, uint64_t bias);

/* The segment is as the file has it, before the bias. */
void image_add_segment(Image *image, ImageSegment segment);

Image *image_new_raw(GBytes *content, uint64_t address);

/* The name is only for messages. */
Image *image_new_elf(GBytes *content, const char *name, uint64_t bias, GError **error);
Image *image_new_hex(GBytes *content, const char *name, uint64_t bias, GError **error);

/* By how the content begins. */
bool image_is_elf(GBytes *content);
bool image_is_hex(GBytes *content);

/* The same in any process for images that load the same bytes, wherever they are moved to. */
ImageDigest image_digest(Image *image);

Image *image_ref(Image *image);
void image_unref(Image *image);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Image, image_unref)
