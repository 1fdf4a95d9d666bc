/* libsigrok, loaded at its first use.
 * Threads: loading under sigrok_lock; after that the table is read from any. */
#pragma once

#include <libsigrok/libsigrok.h>
#include <zip.h>

#include "base/library.h"

/* libzip is one of the libraries that it needs. */
#define SIGROK_FUNCTIONS(X)             \
    X(sr_config_get)                    \
    X(sr_config_set)                    \
    X(sr_dev_channel_enable)            \
    X(sr_dev_clear)                     \
    X(sr_dev_close)                     \
    X(sr_dev_inst_channel_groups_get)   \
    X(sr_dev_inst_channels_get)         \
    X(sr_dev_inst_driver_get)           \
    X(sr_dev_open)                      \
    X(sr_dev_options)                   \
    X(sr_driver_init)                   \
    X(sr_driver_list)                   \
    X(sr_driver_scan)                   \
    X(sr_driver_scan_options_list)      \
    X(sr_init)                          \
    X(sr_key_info_get)                  \
    X(sr_key_info_name_get)             \
    X(sr_log_callback_set)              \
    X(sr_parse_boolstring)              \
    X(sr_session_datafeed_callback_add) \
    X(sr_session_destroy)               \
    X(sr_session_dev_add)               \
    X(sr_session_dev_list)              \
    X(sr_session_load)                  \
    X(sr_session_new)                   \
    X(sr_session_run)                   \
    X(sr_session_start)                 \
    X(sr_session_stop)                  \
    X(sr_strerror)                      \
    X(zip_discard)                      \
    X(zip_open)                         \
    X(zip_stat)                         \
    X(zip_stat_index)

typedef struct SigrokLibrary {
    SIGROK_FUNCTIONS(LIBRARY_POINTER)
} SigrokLibrary;

/* Filled in by sigrok_library_load, for the life of the process. */
extern SigrokLibrary sigrok;

bool sigrok_library_load(GError **error);
