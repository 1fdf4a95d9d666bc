#include "storage/figures.h"

#include "base/file.h"
#include "storage/store_private.h"

#define FIGURES_NAME "figures"

enum {
    FIGURES_SIZE_LIMIT = 64 << 20,
};

bool store_put_figures(Store *store, const CaptureInfo *capture, GBytes *figures, GError **error)
{
    g_autofree char *path = store_capture_path(store, capture->uuid, FIGURES_NAME);
    return figures ? disk_put(path, figures, error) : disk_remove(path, error);
}

GBytes *store_get_figures(Store *store, const CaptureInfo *capture)
{
    g_autofree char *path = store_capture_path(store, capture->uuid, FIGURES_NAME);
    return file_load(path, FIGURES_SIZE_LIMIT, NULL);
}
