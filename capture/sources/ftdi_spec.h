/* What an "ftdi:" spec asks for.
 * Threads: any; it keeps no state. */
#pragma once

#include "capture/sources/usb.h"

typedef struct FtdiSettings {
    UsbChoice choice;
    bool channel_b;
    uint32_t baud; /* one that the chip can make; 0 for the synchronous FIFO */
} FtdiSettings;

extern const UsbChoice ft2232h_choice;
extern const UsbChoice ft232h_choice;
extern const UsbChoice either_chip;

/* As SourceDriver's parse and free. */
void *ftdi_spec_parse(const char *rest, GError **error);
void ftdi_spec_free(void *data);
