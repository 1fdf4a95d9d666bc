/* Events as JSON. docs/formats.md lists the fields, which later versions must keep.
 * Threads: any. */
#pragma once

#include "base/json.h"
#include "decode/code/symbols.h"

/* "type", and the fields that are particular to the type. */
json_t *event_json(const Event *event);

/* Those of "function", "file" and "line" that are known. */
json_t *place_json(SourcePlace place);
