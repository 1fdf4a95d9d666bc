#include "tests/storage/fragile_disk.h"

#include <sys/stat.h>
#include <zlib.h>

#include "storage/disk_gate.h"
#include "tests/support/check.h"

enum {
    SECTOR_SIZE = 512,
};

/* A file or a directory. Each change is pending until the node that it changes is synced. */
typedef struct Node {
    GByteArray *bytes;  /* durable; NULL for a directory */
    GHashTable *names;  /* durable, to their nodes */
    GHashTable *latest; /* as programs see them */
    GArray *pending;
} Node;

typedef struct Pending {
    const Change *change;
    Node *created;
} Pending;

typedef struct Model {
    GPtrArray *nodes;
    GRand *random;
} Model;

static GMutex lock;
static GPtrArray *changes;
static size_t root_length;

static void change_free(void *pointer)
{
    Change *change = pointer;
    g_free((void *)change->path);
    g_free((void *)change->new_path);
    g_free((void *)change->bytes);
    g_free(change);
}

static int log_change(const Change *change)
{
    if (strlen(change->path) < root_length)
        return 0; /* the sync of the store's parent */
    Change *copy = g_memdup2(change, sizeof *change);
    copy->path = g_strdup(change->path + root_length);
    copy->new_path = change->new_path ? g_strdup(change->new_path + root_length) : NULL;
    copy->bytes = g_memdup2(change->bytes, change->size);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    g_ptr_array_add(changes, copy);
    return 0;
}

void fragile_disk_start(const char *directory)
{
    changes = g_ptr_array_new_with_free_func(change_free);
    root_length = strlen(directory);
    disk_set_gate(log_change);
}

void fragile_disk_stop(void)
{
    disk_set_gate(NULL);
}

unsigned fragile_disk_count(void)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    return changes->len;
}

void fragile_disk_forget(void)
{
    g_clear_pointer(&changes, g_ptr_array_unref);
}

static void node_free(void *pointer)
{
    Node *node = pointer;
    g_clear_pointer(&node->bytes, g_byte_array_unref);
    g_hash_table_unref(node->names);
    g_hash_table_unref(node->latest);
    g_array_unref(node->pending);
    g_free(node);
}

static Node *add_node(Model *model, bool is_file)
{
    Node node = {is_file ? g_byte_array_new() : NULL, g_hash_table_new(g_str_hash, g_str_equal),
                 g_hash_table_new(g_str_hash, g_str_equal),
                 g_array_new(false, false, sizeof(Pending))};
    g_ptr_array_add(model->nodes, g_memdup2(&node, sizeof node));
    return model->nodes->pdata[model->nodes->len - 1];
}

static Node *find(const Model *model, const char *path)
{
    Node *node = model->nodes->pdata[0];
    g_auto(GStrv) names = g_strsplit(path, "/", 0);
    for (char **name = names; node && *name; name++)
        node = **name ? g_hash_table_lookup(node->latest, *name) : node;
    return node;
}

static char *last_name(const char *path)
{
    return strrchr(path, '/') + 1;
}

static void change_names(GHashTable *names, const Pending *pending)
{
    const Change *change = pending->change;
    Node *node =
        pending->created ? pending->created : g_hash_table_lookup(names, last_name(change->path));
    g_hash_table_remove(names, last_name(change->path));
    if (node && change->kind != CHANGE_REMOVE)
        g_hash_table_insert(names, last_name(change->new_path ? change->new_path : change->path),
                            node);
}

static void resize(GByteArray *bytes, size_t size)
{
    size_t old = bytes->len;
    g_byte_array_set_size(bytes, size);
    if (size > old)
        memset(bytes->data + old, 0, size - old);
}

/* With a source of chance, each sector may be lost, and the file may have grown all the same. */
static void change_bytes(GByteArray *bytes, const Change *change, GRand *random)
{
    if (change->kind == CHANGE_TRUNCATE && (!random || g_rand_boolean(random)))
        resize(bytes, change->position);
    for (size_t at = change->position, end; at < change->position + change->size; at = end) {
        end = MIN(change->position + change->size, (at / SECTOR_SIZE + 1) * SECTOR_SIZE);
        bool is_lost = random && g_rand_int_range(random, 0, 4) == 0;
        if (!is_lost || g_rand_boolean(random))
            resize(bytes, MAX(bytes->len, end));
        if (!is_lost)
            memcpy(bytes->data + at, (const char *)change->bytes + (at - change->position),
                   end - at);
    }
}

/* A journal keeps the changes of a directory in order. */
static void settle(Node *node, GRand *random)
{
    unsigned count = node->pending->len;
    if (random && !node->bytes)
        count = g_rand_int_range(random, 0, (int)count + 1);
    for (unsigned i = 0; i < count; i++) {
        const Pending *pending = &g_array_index(node->pending, Pending, i);
        if (node->bytes)
            change_bytes(node->bytes, pending->change, random);
        else
            change_names(node->names, pending);
    }
    g_array_set_size(node->pending, 0);
}

static void replay(Model *model, const Change *change)
{
    Node *node = find(model, change->path);
    Pending pending = {change, NULL};
    bool creates = change->kind == CHANGE_CREATE || change->kind == CHANGE_MAKE_DIRECTORY;
    if (change->kind == CHANGE_SYNC) {
        assert_non_null(node);
        settle(node, NULL);
    } else if (change->kind == CHANGE_WRITE || change->kind == CHANGE_TRUNCATE) {
        assert_non_null(node);
        g_array_append_val(node->pending, pending);
    } else if (creates == !node) {
        g_autofree char *parent_path = g_path_get_dirname(change->path);
        Node *parent = find(model, parent_path);
        pending.created = creates ? add_node(model, change->kind == CHANGE_CREATE) : NULL;
        change_names(parent->latest, &pending);
        g_array_append_val(parent->pending, pending);
    }
}

/* NOLINTNEXTLINE(misc-no-recursion): a store is three directories deep */
static void write_out(const Node *node, const char *path)
{
    if (node->bytes) {
        const char *bytes = node->bytes->len ? (const char *)node->bytes->data : "";
        assert_succeeds(g_file_set_contents_full(path, bytes, node->bytes->len, 0, 0600, &error));
        return;
    }
    assert_int_equal(mkdir(path, 0700), 0);
    GHashTableIter each;
    g_hash_table_iter_init(&each, node->names);
    for (void *name, *child; g_hash_table_iter_next(&each, &name, &child);) {
        g_autofree char *child_path = g_build_filename(path, name, NULL);
        write_out(child, child_path);
    }
}

/* NOLINTNEXTLINE(misc-no-recursion): likewise */
static uint64_t fingerprint(const Node *node)
{
    if (node->bytes)
        return (uint64_t)node->bytes->len << 32 | crc32(0, node->bytes->data, node->bytes->len);
    uint64_t sum = 0;
    GHashTableIter each;
    g_hash_table_iter_init(&each, node->names);
    for (void *name, *child; g_hash_table_iter_next(&each, &name, &child);)
        sum += (fingerprint(child) + 1) * (UINT64_C(2) * g_str_hash(name) + 1);
    return sum;
}

bool fragile_disk_cut(unsigned count, Survival survival, GHashTable *seen, const char *directory)
{
    g_autoptr(GPtrArray) nodes = g_ptr_array_new_with_free_func(node_free);
    g_autoptr(GRand) random = g_rand_new_with_seed(count);
    Model model = {nodes, random};
    const Node *root = add_node(&model, false);
    for (unsigned i = 0; i < count; i++)
        replay(&model, changes->pdata[i]);
    for (unsigned i = 0; survival != SURVIVE_SYNCED && i < nodes->len; i++)
        settle(nodes->pdata[i], survival == SURVIVE_SOME ? random : NULL);
    bool is_new = g_hash_table_add(seen, g_strdup_printf("%" G_GUINT64_FORMAT, fingerprint(root)));
    if (is_new)
        write_out(root, directory);
    return is_new;
}
