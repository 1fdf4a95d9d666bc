#include "daemon/output.h"

#include <errno.h>

bool output_file_write(void *context, const void *bytes, size_t size, GError **error)
{
    OutputFile *output = context;
    if (!output->file)
        output->file = output->path ? fopen(output->path, "we") : stdout;
    return (output->file && fwrite(bytes, 1, size, output->file) == size) ||
           error_errno(error, errno, "%s", output->path ? output->path : "standard output");
}

bool output_file_close(OutputFile *output, bool written, GError **error)
{
    if (output->path && output->file && fclose(output->file) != 0 && written)
        return error_errno(error, errno, "%s", output->path);
    return written;
}

void print_json(const json_t *json)
{
    g_autofree char *text = json_dumps(json, JSON_REAL_PRECISION(15));
    puts(text);
}
