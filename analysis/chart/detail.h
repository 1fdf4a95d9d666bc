/* Draws every call and event of a short stretch.
 * Threads: one at a time for each Analysis. */
#pragma once

#include "analysis/chart/picture.h"

/* With "by_offset", bytes stand for time. */
bool detail_draw(Analysis *analysis, const Stretch *stretch, bool by_offset, Picture *picture,
                 GError **error);
