/* Compiles a file of the source tree into the program. Name it as a dependency in Makefile.inc.
 * Threads: any. */
#pragma once

#include <glib.h>

/* Defines name_start and name_end. They are global, or link-time optimisation would lose them. */
#define EMBED_FILE(name, path)                                              \
    __asm__(".pushsection .rodata\n"                                        \
            ".globl " #name "_start, " #name "_end\n"                       \
            ".hidden " #name "_start, " #name "_end\n"                      \
            ".balign 16\n" #name "_start:\n"                                \
            ".incbin \"" SOURCE_DIRECTORY "/" path "\"\n" #name "_end:\n"   \
            ".popsection\n");                                               \
    extern const char name##_start[] __attribute__((visibility("hidden"))); \
    extern const char name##_end[] __attribute__((visibility("hidden")))

#define EMBEDDED_BYTES(name) g_bytes_new_static(name##_start, name##_end - name##_start)

/* Defines name_start for a list of paths with commas between them: each path, size and content. */
#define EMBED_FILES(name, paths)                           \
    __asm__(".pushsection .rodata\n"                       \
            ".globl " #name "_start\n"                     \
            ".hidden " #name "_start\n" #name "_start:\n"  \
            ".irp path, " paths "\n"                       \
            ".asciz \"\\path\"\n"                          \
            ".4byte 2f - 1f\n"                             \
            "1: .incbin \"" SOURCE_DIRECTORY "/\\path\"\n" \
            "2:\n"                                         \
            ".endr\n"                                      \
            ".byte 0\n"                                    \
            ".popsection\n");                              \
    extern const char name##_start[] __attribute__((visibility("hidden")))

/* NULL if the path is not among those files. */
static inline GBytes *embedded_find(const char *files, const char *path)
{
    while (*files) {
        guint32 size;
        const char *content = files + strlen(files) + 1 + sizeof size;
        memcpy(&size, content - sizeof size, sizeof size);
        if (g_str_equal(files, path))
            return g_bytes_new_static(content, size);
        files = content + size;
    }
    return NULL;
}
