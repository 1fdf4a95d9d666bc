#include "tests/fuzz/targets.h"

#include <glib.h>

size_t fuzz_next_cut(uint32_t *seed, size_t left)
{
    if (!*seed)
        return left;
    *seed = *seed * 2654435761u | 1;
    size_t longest = *seed >> 31 ? 4 : 150;
    return MIN(left, 1 + (*seed >> 16) % longest);
}

void fuzz_target(const char *name, const uint8_t *bytes, size_t size)
{
    static const FuzzTarget *const tables[] = {
        analysis_targets, deframer_targets, image_targets, logic_targets,
        recorder_targets, storage_targets,  web_targets,
    };
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        for (const FuzzTarget *target = tables[i]; target->name; target++) {
            if (g_str_equal(target->name, name)) {
                target->run(bytes, size);
                return;
            }
        }
    }
    fuzz_decoder(name, bytes, size);
}
