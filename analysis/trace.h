/* Streams of trace bytes with their marks and description, wherever they are kept.
 * Threads: reads, copies and marks from any; the rest one at a time for each Trace. */
#pragma once

#include "analysis/image_cache.h"
#include "decode/protocol.h"
#include "storage/store.h"

typedef struct Trace Trace;

/* A run of a stream's bytes. Where they cannot be read, bytes is NULL and size says how many. */
typedef struct Piece {
    uint64_t offset;
    uint64_t size;
    GBytes *bytes;
    GapReason why_not;
} Piece;

void piece_clear(Piece *piece);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Piece, piece_clear)

typedef struct TraceOps {
    /* The piece that holds the offset, which must lie in the stream. */
    bool (*read)(Trace *trace, const StreamInfo *stream, uint64_t offset, Piece *piece,
                 GError **error);
    bool (*marks)(Trace *trace, const StreamInfo *stream, uint64_t from, uint64_t to, GArray *marks,
                  GError **error);

    /* The description at the offset, with its images loaded, and how far it holds. */
    Target *(*target)(Trace *trace, const StreamInfo *stream, uint64_t offset, uint64_t *begin,
                      uint64_t *end, GError **error);
    void (*free)(Trace *trace);

    /* NULL where there are no arrival marks. */
    bool (*arrival)(Trace *trace, const StreamInfo *stream, uint64_t offset, Moment *moment,
                    GError **error);

    /* As store_arrival_marks(). It is used only if the trace has a pace. */
    uint64_t (*arrival_marks)(Trace *trace, const StreamInfo *stream, uint64_t offset,
                              GArray *marks);
} TraceOps;

enum {
    PIECES_KEPT = 4,
};

typedef struct KeptPiece {
    const StreamInfo *stream;
    Piece piece;
} KeptPiece;

/* Whoever waits for an answer. Once it has gone every read fails, which ends any decoding. */
typedef struct TraceReader {
    bool (*has_gone)(const void *context); /* may be NULL */
    const void *context;
} TraceReader;

/* What an implementation begins with. */
struct Trace {
    const TraceOps *ops;
    const char *name;
    GPtrArray *streams; /* of StreamInfo */
    bool growing;       /* it is being recorded */
    bool has_pace;      /* its bytes arrived as the target sent them, and not from a file */
    TraceReader reader;
    GPtrArray *setups;
    GMutex lock;
    KeptPiece kept[PIECES_KEPT];
    unsigned oldest_kept;
};

/* How one span of one stream is decoded. */
typedef struct Setup {
    const StreamInfo *stream;
    uint64_t begin;
    uint64_t end;
    Target *target;
    UnitSettings unit; /* its protocol is NULL if the span is not decoded */
    char *why_not;     /* then the reason, unless the description just leaves the ID out */
    bool guessed;
    bool core_guessed; /* from the ELF file */
    CodeMap *code;
} Setup;

/* The corrections, which may be NULL, and the other arguments must outlive the trace. */
Trace *trace_from_store(Store *store, const CaptureInfo *capture, const Target *corrections,
                        ImageCache *images, GError **error);

void trace_free(Trace *trace);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Trace, trace_free)

bool trace_read(Trace *trace, const StreamInfo *stream, uint64_t offset, Piece *piece,
                GError **error);

/* Of Mark, in order, from one offset up to but not at another. */
GArray *trace_marks(Trace *trace, const StreamInfo *stream, uint64_t from, uint64_t to,
                    GError **error);

/* Copies bytes from the offset on, and gives fewer where they end or cannot be read. */
GBytes *trace_copy(Trace *trace, const StreamInfo *stream, uint64_t offset, size_t size,
                   GError **error);

/* Where a step of that size ends. One that ends in unreadable bytes goes on past them all. */
uint64_t trace_stride(Trace *trace, const StreamInfo *stream, uint64_t from, uint64_t size);

/* The setup lasts as long as the trace. */
const Setup *trace_setup(Trace *trace, const StreamInfo *stream, uint64_t offset, GError **error);

/* The core whose default registers apply, or NULL. */
const Core *setup_core(const Setup *setup);

/* Such as "ID 0x12" or "ID 0x12 of ETB_0". */
char *stream_name(const StreamInfo *stream);
