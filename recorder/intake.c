#include "recorder/intake.h"

#include "base/log.h"
#include "recorder/judge.h"
#include "recorder/protocol_guesses.h"

enum {
    JUDGED_SIZE = 4096,
};

struct Intake {
    IntakeOptions options;
    Destination destination;
    PacketJudge judge;
    Pins *pins;
    Deframer *deframer;
    GByteArray *unjudged; /* the first bytes from the pins */
    bool pins_proven;     /* they were trace */
    ProtocolGuesses guesses;
    bool wiring_announced;
    bool framing_announced;
    GError *failure;
    Tap tap;
};

static void store_arrive(void *writer, const Delivery *delivery)
{
    writer_arrive(writer, delivery->kind == DELIVERY_DATA ? delivery->size : 0,
                  delivery->monotonic_us, delivery->wall_us);
}

static bool store_append(void *writer, const char *buffer, int id, const uint8_t *bytes,
                         size_t size, GError **error)
{
    return writer_append(writer, buffer, id, bytes, size, error);
}

static bool store_keep_source(void *writer, const char *buffer, const uint8_t *bytes, size_t size,
                              GError **error)
{
    return writer_keep_source(writer, buffer, bytes, size, error);
}

static bool store_mark(void *writer, const char *buffer, const Mark *mark, GError **error)
{
    return mark->kind == MARK_GAP
               ? writer_gap(writer, buffer, mark->reason, mark->lost_bytes, error)
               : writer_trigger(writer, buffer, error);
}

Destination writer_destination(Writer *writer)
{
    return (Destination){writer, store_arrive, store_append, store_keep_source, store_mark};
}

static void on_data(void *context, unsigned id, const uint8_t *bytes, size_t size)
{
    Intake *intake = context;

    /* With no store a decode follows, which says so itself. */
    if (intake->destination.keep_source && !intake->options.target->only_listed_units)
        protocol_guesses_add(&intake->guesses, id, bytes, size);
    if (!intake->failure)
        intake->destination.append(intake->destination.context, intake->options.buffer, (int)id,
                                   bytes, size, &intake->failure);
    if (intake->tap.data)
        intake->tap.data(intake->tap.context, intake->options.name, id, bytes, size);
}

void intake_set_tap(Intake *intake, Tap tap)
{
    intake->tap = tap;
}

static void add_mark(Intake *intake, const Mark *mark)
{
    if (!intake->failure)
        intake->destination.mark(intake->destination.context, intake->options.buffer, mark,
                                 &intake->failure);
}

static void on_gap(void *context, GapReason reason, uint64_t lost_bytes)
{
    add_mark(context, &(Mark){.kind = MARK_GAP, .reason = reason, .lost_bytes = lost_bytes});
}

static void on_trigger(void *context)
{
    add_mark(context, &(Mark){.kind = MARK_TRIGGER});
}

static int64_t score(void *context, int id, const uint8_t *bytes, size_t size)
{
    return judge_packets(&((Intake *)context)->judge, id, bytes, size);
}

/* Wrong pins give bytes too, and unframed ones would never make the deframer doubt. */
static void on_pin_bytes(void *context, const uint8_t *bytes, size_t size)
{
    Intake *intake = context;
    GByteArray *unjudged = intake->unjudged;
    if (!intake->pins_proven && size)
        g_byte_array_append(unjudged, bytes, MIN(size, JUDGED_SIZE - unjudged->len));
    if (unjudged->len == JUDGED_SIZE) {
        Judge judge = judge_of_bytes(&intake->judge);
        intake->pins_proven =
            judge.score(judge.context, unjudged->data, JUDGED_SIZE) > JUDGED_SIZE / 8;
        g_byte_array_set_size(unjudged, 0);
    }
    deframer_feed(intake->deframer, bytes, size);
}

static void on_pin_gap(void *context, GapReason reason, uint64_t lost_bytes)
{
    deframer_gap(((Intake *)context)->deframer, reason, lost_bytes);
}

Intake *intake_new(const IntakeOptions *options, const Destination *destination, GError **error)
{
    Wiring wiring;
    if (!wiring_parse(&options->wiring, options->logic, &wiring, error))
        return NULL;
    g_autoptr(Intake) intake = g_new(Intake, 1);
    *intake = (Intake){*options,
                       *destination,
                       {options->target, options->buffer},
                       .unjudged = g_byte_array_new(),
                       .wiring_announced = options->quiet,
                       .framing_announced = options->quiet || options->framing != FRAMING_AUTO};
    intake->deframer = deframer_new(&(DeframerOptions){options->framing, options->starts_aligned,
                                                       judge_unframed_id(&intake->judge)},
                                    &(DeframerSink){on_data, on_gap, on_trigger, score, intake});
    if (!options->logic && wiring.kind == WIRING_UNKNOWN)
        return g_steal_pointer(&intake);
    Judge judge = judge_of_bytes(&intake->judge);
    intake->pins =
        pins_new(&wiring, options->logic, &(ByteSink){on_pin_bytes, on_pin_gap, on_trigger, intake},
                 &judge, error);
    return intake->pins ? g_steal_pointer(&intake) : NULL;
}

void intake_free(Intake *intake)
{
    g_clear_pointer(&intake->pins, pins_free);
    deframer_free(intake->deframer);
    g_byte_array_unref(intake->unjudged);
    protocol_guesses_clear(&intake->guesses);
    g_clear_error(&intake->failure);
    g_free(intake);
}

static void announce_wiring(const Intake *intake, const GArray *candidates)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (unsigned i = 0; i < candidates->len; i++) {
        g_autofree char *options =
            wiring_text(&g_array_index(candidates, Candidate, i).wiring, intake->options.logic);
        g_string_append_printf(text, "%s%s",
                               !i       ? ""
                               : i == 1 ? "; it may also be "
                                        : ", or ",
                               options);
    }
    log_notice("%s: %s %s", intake->options.name,
               pins_is_unsure(intake->pins) ? "unsure, but taking" : "detected", text->str);
}

static bool conclude(Intake *intake, bool ended, GError **error)
{
    const GArray *candidates = intake->pins ? pins_candidates(intake->pins) : NULL;
    if (!intake->wiring_announced && candidates) {
        announce_wiring(intake, candidates);
        intake->wiring_announced = true;
    }
    Framing framing = deframer_framing(intake->deframer);
    bool confident = deframer_is_confident(intake->deframer);
    if (!intake->framing_announced && framing != FRAMING_AUTO && (confident || ended)) {
        if (confident)
            log_notice("%s: detected --framing %s", intake->options.name, framing_name(framing));
        else
            log_notice("%s: unsure, but taking --framing %s; it may also be --framing %s",
                       intake->options.name, framing_name(framing),
                       framing_name(framing == FRAMING_NONE ? FRAMING_TPIU : FRAMING_NONE));
        intake->framing_announced = true;
    }
    protocol_guesses_tell(&intake->guesses, intake->options.name, ended);
    if (!intake->failure)
        return true;
    g_propagate_error(error, g_error_copy(intake->failure));
    return false;
}

static bool is_confident(const Intake *intake)
{
    return deframer_is_confident(intake->deframer) && (!intake->pins || intake->pins_proven);
}

bool intake_deliver(Intake *intake, const Delivery *delivery, GError **error)
{
    const Destination *destination = &intake->destination;
    if (destination->arrive)
        destination->arrive(destination->context, delivery);
    if (delivery->kind == DELIVERY_GAP) {
        if (intake->pins && !pins_break(intake->pins, error))
            return false;
        deframer_gap(intake->deframer, delivery->reason, delivery->lost_bytes);
        return conclude(intake, false, error);
    }
    bool was_confident = is_confident(intake);
    if (!intake->pins)
        deframer_feed(intake->deframer, delivery->bytes, delivery->size);
    else if (!pins_feed(intake->pins, delivery->bytes, delivery->size, error))
        return false;
    if (!(was_confident && is_confident(intake)) && destination->keep_source && !intake->failure)
        destination->keep_source(destination->context, intake->options.buffer, delivery->bytes,
                                 delivery->size, &intake->failure);
    return conclude(intake, false, error);
}

bool intake_hurry(Intake *intake, GError **error)
{
    if (intake->pins && !pins_hurry(intake->pins, error))
        return false;
    deframer_hurry(intake->deframer);
    return conclude(intake, false, error);
}

bool intake_finish(Intake *intake, GError **error)
{
    if (intake->pins && !pins_break(intake->pins, error))
        return false;
    deframer_finish(intake->deframer);
    if (intake->pins && !pins_wiring(intake->pins) && !intake->options.quiet)
        log_notice("%s: no channel carries trace that can be told; tracekeep doctor says why",
                   intake->options.name);
    return conclude(intake, true, error);
}

Framing intake_framing(const Intake *intake)
{
    return deframer_framing(intake->deframer);
}

char *intake_wiring_text(const Intake *intake)
{
    const Wiring *wiring = intake->pins ? pins_wiring(intake->pins) : NULL;
    return wiring ? wiring_text(wiring, intake->options.logic) : NULL;
}
