/* Reads a value change dump (IEEE 1364, clause 18) as the levels of up to 64 channels.
 * Threads: one at a time for each VcdParser. */
#pragma once

#include <stdint.h>
#include <stdio.h>

#include "base/error.h"

enum {
    VCD_MOST_CHANNELS = 64
};

typedef struct VcdParser VcdParser;

/* The channels after all the changes at one time. An x or z leaves a level as it was. */
typedef struct VcdMoment {
    uint64_t time;
    uint64_t levels;
    uint64_t known; /* the channels that have had a level so far */
    bool off;       /* nothing is dumped from here to the next moment */
} VcdMoment;

/* Reads the declarations. It takes over the file. The name, for messages, must outlive it. */
VcdParser *vcd_parser_new(FILE *file, const char *name, GError **error);
void vcd_parser_free(VcdParser *parser);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VcdParser, vcd_parser_free)

const GPtrArray *vcd_parser_channels(const VcdParser *parser);

/* How many variables found no room among the channels. */
unsigned vcd_parser_left_out(const VcdParser *parser);

/* 0 if the file does not say. */
double vcd_parser_units_per_second(const VcdParser *parser);

/* False at the end, and on an error. */
bool vcd_parser_next(VcdParser *parser, VcdMoment *moment, GError **error);
