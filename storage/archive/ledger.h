/* The local account of what an archive holds. An appliance has one beside its index, and a mirror's
 * index is one. It is nothing but the captures' catalogues, applied in order; docs/formats.md
 * describes those. It also has an index's tables, for the captures that have been read through it.
 * Threads: one at a time for each Sql and Store. */
#pragma once

#include "storage/archive/format.h"
#include "storage/store_private.h"

/* Each holds the settings of the store's archive. The second makes the store a mirror. */
#define ARCHIVE_FILE "archive.json"
#define MIRROR_FILE "mirror.json"

/* NULL, with no error, if the store has no such file. */
json_t *settings_load(const Store *store, const char *name);
bool settings_save(const Store *store, const char *name, const json_t *settings, GError **error);

/* An appliance has a ledger for each URL that it has sent to. */
char *ledger_path(const Store *store, const char *url);
Sql *ledger_open(const char *path, bool may_create, GError **error);

/* The text of a query's first value, parsed. NULL if there is none. */
json_t *ledger_json(Sql *ledger, Query *query);
#define ledger_read(ledger, ...) ledger_json(ledger, sql_query(ledger, __VA_ARGS__))

json_t *ledger_setting(Sql *ledger, const char *key);
void ledger_set(Sql *ledger, const char *key, const json_t *value);

/* Within a transaction. False if it is not sound; what came before the flaw is in. */
bool ledger_apply(Sql *ledger, const char *uuid, const char *folder, GBytes *catalogue);

/* All that it has of the captures in the query's first column. */
void ledger_forget_members(Sql *ledger, Query *query);

/* Of Record: those that the index needs of an archived pack. */
GArray *ledger_records(Sql *ledger, const char *uuid, int64_t pack);
