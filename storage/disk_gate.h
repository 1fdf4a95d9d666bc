/* Each change to a store's files, SQLite's included, first passes a gate. It is open, unless a test
 * replaces it to fail the change, or to work out what a power cut at that point would leave.
 * Threads: the gate is called from any; disk_set_gate only while no store is open. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef enum ChangeKind {
    CHANGE_CREATE, /* a file, if there is none */
    CHANGE_MAKE_DIRECTORY,
    CHANGE_WRITE,
    CHANGE_TRUNCATE, /* at the position */
    CHANGE_SYNC,     /* of a file's bytes, or a directory's names */
    CHANGE_RENAME,
    CHANGE_REMOVE,
} ChangeKind;

typedef struct Change {
    ChangeKind kind;
    const char *path;
    const char *new_path;
    uint64_t position;
    const void *bytes;
    size_t size;
} Change;

/* Returns 0 to let the change be made, or the errno that it fails with. */
typedef int (*DiskGate)(const Change *change);

/* While no store is open. NULL opens the gate. */
void disk_set_gate(DiskGate gate);

int disk_pass_gate(const Change *change);

/* The name of an SQLite VFS that takes its changes through the gate. */
const char *disk_gate_vfs(void);
