/* Sorted arrays whose elements each begin with the addresses that they cover.
 * Threads: any; it keeps no state. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct AddressSpan {
    uint64_t start;
    uint64_t end;
} AddressSpan;

static inline int span_compare(const void *left, const void *right)
{
    const AddressSpan *a = left;
    const AddressSpan *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

/* The last element that starts at or before the address, or NULL. */
static inline void *span_at_or_before(GArray *array, uint64_t address)
{
    size_t size = g_array_get_element_size(array);
    AddressSpan *found = NULL;
    for (size_t low = 0, high = array->len; low < high;) {
        size_t middle = (low + high) / 2;
        AddressSpan *span = (AddressSpan *)(array->data + middle * size);
        if (span->start <= address) {
            found = span;
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return found;
}

/* That element, if it holds the address. */
static inline void *span_find(GArray *array, uint64_t address)
{
    AddressSpan *found = span_at_or_before(array, address);
    return found && address < found->end ? found : NULL;
}
