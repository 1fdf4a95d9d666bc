#include "recorder/sampler.h"

enum {
    FRAME_SIZE = 16, /* also a multiple of every raw port word */
};

void sampler_init(Sampler *sampler)
{
    *sampler = (Sampler){0};
    g_mutex_init(&sampler->lock);
    g_cond_init(&sampler->changed);
}

void sampler_clear(Sampler *sampler)
{
    g_cond_clear(&sampler->changed);
    g_mutex_clear(&sampler->lock);
}

void sampler_deliver(Sampler *sampler, const Delivery *delivery)
{
    if (delivery->kind == DELIVERY_NONE)
        return;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&sampler->lock);
    sampler->position = delivery->kind == DELIVERY_DATA ? sampler->position + delivery->size : 0;
    if (delivery->kind != DELIVERY_DATA && delivery->kind != DELIVERY_GAP)
        sampler->connection = *delivery;
    if (sampler->sample && !sampler->sample_is_full && !sample_add(sampler->sample, delivery)) {
        sampler->sample_is_full = true;
        g_cond_signal(&sampler->changed);
    }
}

Sample *sampler_listen(Sampler *sampler, int64_t duration_us, GError **error)
{
    int64_t end_us = g_get_monotonic_time() + duration_us;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&sampler->lock);
    if (sampler->sample) {
        error_as(error, ERROR_BUSY,
                 "the source: it is being examined already; ask again in some seconds");
        return NULL;
    }
    Sample *sample = sample_new();
    if (sampler->connection.kind != DELIVERY_CONNECTED)
        return sample;
    sample_add(sample, &sampler->connection);
    size_t unit = sample->logic ? sample->logic->unit_size : FRAME_SIZE;
    sample->skip = (unit - sampler->position % unit) % unit;
    sampler->sample = sample;
    sampler->sample_is_full = false;
    while (!sampler->sample_is_full && g_cond_wait_until(&sampler->changed, &sampler->lock, end_us))
        continue;
    return g_steal_pointer(&sampler->sample);
}
