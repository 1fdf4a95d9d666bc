/* The one vocabulary that every protocol decodes to.
 * Threads: any; it keeps no state. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/gap.h"

typedef enum EventType {
    EVENT_RANGE,
    EVENT_EXCEPTION,
    EVENT_EXCEPTION_RETURN,
    EVENT_CONTEXT,
    EVENT_TRACE_ON,
    EVENT_TIMESTAMP,
    EVENT_LOCAL_TIMESTAMP,
    EVENT_CYCLES,
    EVENT_STIMULUS,
    EVENT_CHANNEL_FLAG,
    EVENT_FREQUENCY,
    EVENT_PC_SAMPLE,
    EVENT_EXCEPTION_TRACE,
    EVENT_COUNTER,
    EVENT_DATA,
    EVENT_TRIGGER,
    EVENT_INSTRUMENTATION,
    EVENT_TRANSACTION,
    EVENT_WARNING,
    EVENT_GAP,
    EVENT_TYPE_COUNT,
} EventType;

typedef enum EventFlag {
    EVENT_TAKEN = 1 << 0,       /* a range's last instruction passed its condition */
    EVENT_TIMED = 1 << 1,       /* Event.cycles holds a count */
    EVENT_UNCOMMITTED = 1 << 2, /* still speculative when the trace ended */
    EVENT_UNSYNCED = 1 << 3,    /* decoded before the stream's first sync */
    EVENT_NO_ADDRESS = 1 << 4,  /* an exception, sample or gap that has none */
} EventFlag;

typedef enum Isa {
    ISA_A64,
    ISA_A32,
    ISA_T32,
} Isa;

typedef enum BranchKind {
    BRANCH_NONE,
    BRANCH_JUMP,
    BRANCH_CALL,
    BRANCH_RETURN,
    BRANCH_EXCEPTION_RETURN,
    /* These go nowhere, but a protocol may spend an atom on them. */
    BRANCH_SYNCHRONIZE,
    BRANCH_WAIT,
    BRANCH_MEMORY_BARRIER,
} BranchKind;

/* Instructions that ran one after the other. Only the last can be a branch. */
typedef struct Range {
    uint64_t start;
    uint32_t block; /* in the decoder's graph; a key for what a consumer caches per block */
    uint16_t size;
    uint8_t count;
    uint8_t isa : 2;
    uint8_t branch : 3;
    uint8_t indirect : 1;
} Range;

typedef enum Security {
    SECURITY_SECURE,
    SECURITY_NON_SECURE,
    SECURITY_ROOT,
    SECURITY_REALM,
} Security;

typedef enum ContextField {
    CONTEXT_EL = 1 << 0,
    CONTEXT_SECURITY = 1 << 1,
    CONTEXT_ID = 1 << 2,
    CONTEXT_VMID = 1 << 3,
} ContextField;

typedef struct Context {
    uint32_t context_id;
    uint32_t vmid;
    uint8_t el;
    uint8_t security;
    uint8_t known; /* ContextField bits */
} Context;

/* Which table an exception's number belongs to. */
typedef enum ExceptionScheme {
    EXCEPTIONS_ETMV4_AR,
    EXCEPTIONS_ETMV4_M,
    EXCEPTIONS_ETMV3_AR, /* and PTM */
    EXCEPTIONS_ETMV3_M,
    EXCEPTIONS_ETMV3_OLD, /* the deprecated form, for exceptions taken in Arm state */
} ExceptionScheme;

typedef enum StimulusTrait {
    STIMULUS_MASTER = 1 << 0, /* an STM's, whose port is a channel of that master */
    STIMULUS_MARKED = 1 << 1,
    STIMULUS_NIBBLE = 1 << 2, /* only four bits of its one byte were sent */
} StimulusTrait;

/* The value of a PC sample that has no address. */
typedef enum MissingSample {
    SAMPLE_ASLEEP = 0x00,
    SAMPLE_PROHIBITED = 0xFF,
} MissingSample;

typedef enum ExceptionAction {
    EXCEPTION_ENTER = 1,
    EXCEPTION_EXIT,
    EXCEPTION_RESUME,
} ExceptionAction;

typedef enum DataField {
    DATA_ADDRESS = 1 << 0,
    DATA_VALUE = 1 << 1,
    DATA_PC = 1 << 2,
    DATA_COMPARATOR = 1 << 3,
    DATA_READ = 1 << 4,
    DATA_WRITE = 1 << 5,
    DATA_FAILED = 1 << 6,     /* an exclusive store that stored nothing */
    DATA_SUPPRESSED = 1 << 7, /* no transfer: the trace unit left some out from here on */
} DataField;

typedef struct DataTransfer {
    uint32_t address;
    uint32_t value;
    uint32_t pc;
    uint8_t known; /* DataField bits */
    uint8_t size;
    uint8_t comparator;
    uint8_t address_bits; /* a DWT may send only the low ones */
} DataTransfer;

typedef enum TransactionStep {
    TRANSACTION_START,
    TRANSACTION_COMMIT,
    TRANSACTION_FAIL,
} TransactionStep;

/* The ways in which trace and image can contradict each other. */
typedef enum Contradiction {
    CONTRADICTION_NOT_TAKEN,
    CONTRADICTION_NO_TARGET,
    CONTRADICTION_OTHER_ADDRESS,
    CONTRADICTION_BRANCH_SKIPPED,
} Contradiction;

typedef struct Event {
    uint64_t offset; /* of its packet, in the stream */
    uint8_t type;
    uint8_t flags;
    uint32_t cycles;
    union {
        Range range;
        Context context;
        DataTransfer data;
        uint64_t timestamp;
        uint64_t frequency; /* of the timestamps, in Hz */
        uint64_t pc_sample;
        uint8_t
            trigger_events; /* ETMv4 event mask, or an STM's byte; 0 for a trigger of the port */
        uint8_t transaction;
        struct {
            uint64_t return_address;
            uint16_t number;
            uint8_t scheme;
            bool tail_chained;
        } exception;
        struct {
            uint32_t delta;
            uint8_t delays; /* bit 0: the timestamp was delayed; bit 1: the packet before it */
        } local_timestamp;
        struct {
            uint64_t value;
            uint16_t port;
            uint8_t size;
            uint8_t traits; /* StimulusTrait bits */
            uint16_t master;
        } stimulus; /* also of a channel's flag, which has no value */
        struct {
            uint16_t number;
            uint8_t action;
        } exception_trace;
        struct {
            uint8_t wrapped; /* a bit per counter */
            bool pmu;
        } counter;
        struct {
            uint64_t value;
            uint8_t el;
        } instrumentation;
        struct {
            uint64_t address;
            uint8_t contradiction;
        } warning;
        struct {
            /* By reason: where code is missing, how many instructions ran, or bytes lost. */
            uint64_t detail;
            uint8_t reason;
        } gap;
    };
} Event;

_Static_assert(sizeof(Event) == 32, "the hot loop writes an event in three stores");

/* Receives events in order. They last until it returns; false stops the decoder. */
typedef bool (*EventSink)(void *context, const Event *events, size_t count);

const char *event_type_name(EventType type);
const char *isa_name(Isa isa);
const char *branch_kind_name(BranchKind kind);
const char *security_name(Security security);
const char *exception_action_name(ExceptionAction action);
const char *transaction_step_name(TransactionStep step);
const char *contradiction_text(Contradiction contradiction);

/* Copies into the context those fields that the update knows. */
void context_update(Context *context, const Context *update);

/* Appends the known fields, each after a space. */
void context_describe(const Context *context, GString *text);
