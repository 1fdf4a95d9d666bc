/* What the drivers of all USB probes share: finding the device, errors, and the bulk reads.
 * Threads: one at a time for each UsbChoice; usb_read_bulk on the reader thread. */
#pragma once

#include <libusb.h>

#include "capture/source_driver.h"

typedef struct libusb_config_descriptor UsbConfig;
typedef struct libusb_interface_descriptor UsbInterface;

G_DEFINE_AUTOPTR_CLEANUP_FUNC(libusb_context, libusb_exit)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(libusb_device_handle, libusb_close)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(UsbConfig, libusb_free_config_descriptor)

enum {
    USB_PORT_SIZE = 32,
};

typedef struct UsbId {
    uint16_t vendor;
    uint16_t product;
} UsbId;

/* Which device a spec means. usb_open narrows it, so that a capture stays with its probe. */
typedef struct UsbChoice {
    char name[16];            /* for messages */
    UsbId ids[2];             /* either; all zero is unused */
    char *serial;             /* NULL for any; the driver frees it */
    char port[USB_PORT_SIZE]; /* the socket, as in "1-2.4"; empty for any */
    bool must_be_alone;
    bool narrowed;
} UsbChoice;

/* Reads the first two fields as "VID:PID", in hex, and names the choice after them. */
bool usb_choose_id(UsbChoice *choice, char **fields);
void usb_choose_serial(UsbChoice *choice, const char *serial);

/* The options that every USB spec has, "serial" and "port". Refuses any other. */
bool usb_take_option(UsbChoice *choice, const char *key, const char *value, GError **error);

/* Words a libusb error code for the user. Is false, as error_fail is. */
bool usb_fail(GError **error, const UsbChoice *choice, int code);

libusb_context *usb_start(GError **error);
bool usb_fail_to_start(GError **error);

/* Claims nothing, and leaves all other devices alone. */
libusb_device_handle *usb_open(libusb_context *context, UsbChoice *choice, GError **error);

bool usb_is_attached(libusb_context *context, const UsbChoice *choice);

UsbConfig *usb_config(libusb_device_handle *handle, const UsbChoice *choice, GError **error);

/*
 * Shows each such device to the visitor, with the choice narrowed to it. Opens none. In a spec,
 * the name tells it from the others: it is its serial number or, failing that, "port=PORT".
 */
typedef void (*UsbVisitor)(libusb_device *device, const UsbChoice *choice, const char *name,
                           void *data);
void usb_visit(const UsbChoice *choice, UsbVisitor visitor, void *data);

/* For a listing. Returns NULL if the device cannot be opened, and notes why in the entry. */
libusb_device_handle *usb_try_open(libusb_device *device, const UsbChoice *choice,
                                   Attached *attached);

typedef struct BulkStream {
    const UsbChoice *choice;
    libusb_context *context;
    libusb_device_handle *handle;
    uint8_t endpoint;

    /* Optional. Starts the device once the reads are queued. */
    bool (*start)(void *driver, GError **error);

    /* Optional. Takes each transfer's bytes, in place of link_write. It must not block. */
    void (*receive)(void *driver, Link *link, uint8_t *bytes, size_t size);
    void *driver;
    Framing framing;
} BulkStream;

/* Reports the connection, and keeps many reads queued until a stop or a failure. */
bool usb_read_bulk(const BulkStream *stream, Link *link, GError **error);
