/* Puts a target's description, and its images, into a store.
 * Threads: one at a time for each Store and Writer. */
#pragma once

#include "decode/target/target.h"
#include "storage/writer.h"

/* Stores the images, and gives each its hash. */
bool description_store_images(Store *store, Target *target, GError **error);

/* Describes what the writer appends from now on. What is not given stays as the capture has it. */
bool describe_capture(Store *store, Writer *writer, Target *target, GError **error);
