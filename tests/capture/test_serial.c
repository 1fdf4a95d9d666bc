/* The serial driver, on a pseudo-terminal. */
#include <asm/termbits.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/serial.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "capture/reader.h"
#include "tests/support/check.h"

enum {
    PATIENCE_S = 60, /* only so that a broken reader fails instead of hanging */
    REPLUGS = 10,
};

/* What a UART's driver has and a pseudo-terminal lacks. */
static struct {
    int overruns;
    int buffer_overruns;
    int highest_baud; /* 0 for none */
} uart;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
int __real_ioctl(int descriptor, unsigned long request, void *argument);
int __wrap_ioctl(int descriptor, unsigned long request, void *argument);

int __wrap_ioctl(int descriptor, unsigned long request, void *argument)
{
    if (request == TIOCGICOUNT) {
        *(struct serial_icounter_struct *)argument =
            (struct serial_icounter_struct){.overrun = g_atomic_int_get(&uart.overruns),
                                            .buf_overrun = g_atomic_int_get(&uart.buffer_overruns)};
        return 0;
    }
    struct termios2 *mode = argument;
    if ((request == TCSETS2 || request == TCSETSF2) && uart.highest_baud)
        mode->c_ospeed = MIN(mode->c_ospeed, (unsigned)uart.highest_baud);
    return __real_ioctl(descriptor, request, argument);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

/* Links "port" in the directory to a new terminal, as udev would. Returns the target's end. */
static int plug(const char *directory)
{
    int target = posix_openpt(O_RDWR | O_NOCTTY);
    g_autofree char *path = g_build_filename(directory, "port", NULL);
    if (ioctl(target, TCGETS2, &(struct termios2){0}) != 0 && errno == ENOSYS)
        skip(); /* QEMU 7.2 does not pass it on */
    assert_int_equal(unlockpt(target), 0);
    assert_int_equal(symlink(ptsname(target), path), 0);
    return target;
}

static void unplug(const char *directory, int target)
{
    g_autofree char *path = g_build_filename(directory, "port", NULL);
    assert_int_equal(unlink(path), 0);
    close(target);
}

static Reader *start(const char *directory, const char *options, bool reconnect)
{
    g_autofree char *spec = g_strconcat("serial:", directory, "/port", options, NULL);
    Source *source;
    assert_succeeds(source = source_new(spec, &error));
    return reader_start(source, reconnect);
}

static Delivery expect(Reader *reader, DeliveryKind kind)
{
    Delivery delivery;
    reader_take(reader, g_get_monotonic_time() + PATIENCE_S * G_TIME_SPAN_SECOND, &delivery);
    assert_int_equal(delivery.kind, kind);
    return delivery;
}

static void assert_passes(int target, Reader *reader, const void *bytes, size_t size)
{
    assert_int_equal(write(target, bytes, size), size);
    for (size_t at = 0; at < size;) {
        Delivery delivery = expect(reader, DELIVERY_DATA);
        assert_in_range(delivery.size, 1, size - at);
        assert_memory_equal(delivery.bytes, (const char *)bytes + at, delivery.size);
        at += delivery.size;
    }
}

static void assert_refused(const char *directory, const char *options, const char *cause)
{
    g_autoptr(Reader) reader = start(directory, options, false);
    check_message(expect(reader, DELIVERY_DISCONNECTED).error, cause);
}

static void test_any_rate_and_every_byte(void **state)
{
    static const struct {
        const char *options;
        unsigned baud;
    } cases[] = {
        {",baud=115200", 115200},
        {",baud=2.25M", 2250000},
        {",baud=12345678", 12345678},
        {"", 12345678}, /* as it was left */
    };
    uint8_t bytes[2048];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = i + i / 256;
    int target = plug(*state);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Reader) reader = start(*state, cases[i].options, false);
        expect(reader, DELIVERY_CONNECTED);
        struct termios2 mode;
        assert_int_equal(ioctl(target, TCGETS2, &mode), 0);
        assert_int_equal(mode.c_ispeed, cases[i].baud);
        assert_int_equal(mode.c_cflag & (CSIZE | PARENB | CSTOPB | CRTSCTS), CS8);
        assert_passes(target, reader, bytes, sizeof bytes);

        int echoed;
        assert_int_equal(ioctl(target, FIONREAD, &echoed), 0);
        assert_int_equal(echoed, 0);
    }
    close(target);
}

static void test_bytes_from_before_the_set_up_are_dropped(void **state)
{
    int target = plug(*state);
    char echo;
    assert_int_equal(write(target, "\r", 1), 1);
    assert_int_equal(read(target, &echo, 1), 1);
    g_autoptr(Reader) reader = start(*state, ",baud=2M", false);
    expect(reader, DELIVERY_CONNECTED);
    assert_passes(target, reader, "trace", 5);
    close(target);
}

static void test_overruns_are_gaps(void **state)
{
    int target = plug(*state);
    uart.overruns = 5; /* those before we came are none of ours */
    g_autoptr(Reader) reader = start(*state, ",baud=2M", false);
    expect(reader, DELIVERY_CONNECTED);
    g_atomic_int_inc(&uart.buffer_overruns);
    assert_passes(target, reader, "a", 1);
    assert_int_equal(expect(reader, DELIVERY_GAP).reason, GAP_HOST_OVERRUN);
    g_atomic_int_inc(&uart.overruns);
    assert_passes(target, reader, "b", 1);
    assert_int_equal(expect(reader, DELIVERY_GAP).reason, GAP_PROBE_OVERRUN);
    assert_passes(target, reader, "c", 1);
    close(target);
    expect(reader, DELIVERY_DISCONNECTED);
}

static unsigned count_descriptors(void)
{
    g_autoptr(GDir) directory = g_dir_open("/proc/self/fd", 0, NULL);
    unsigned count = 0;
    while (g_dir_read_name(directory))
        count++;
    return count;
}

static void test_replugging_leaks_nothing(void **state)
{
    g_autoptr(Reader) reader = start(*state, ",baud=2M", true);
    unsigned first_count = 0;
    for (unsigned round = 0; round < REPLUGS; round++) {
        check_message(expect(reader, DELIVERY_DISCONNECTED).error, "not found");
        int target = plug(*state);
        expect(reader, DELIVERY_CONNECTED);
        assert_passes(target, reader, &round, sizeof round);
        first_count = round ? first_count : count_descriptors();
        assert_int_equal(count_descriptors(), first_count);
        unplug(*state, target);
        assert_null(expect(reader, DELIVERY_DISCONNECTED).error);
    }
}

static void test_refusals(void **state)
{
    int target = plug(*state);
    uart.highest_baud = 3000000;
    assert_refused(*state, ",baud=4M", "runs at 3000000 baud when asked for 4000000");
    uart.highest_baud = 0;

    g_autoptr(Reader) first = start(*state, ",baud=2M", false);
    expect(first, DELIVERY_CONNECTED);
    assert_refused(*state, ",baud=9600", "busy");
    assert_passes(target, first, "trace", 5);
    unplug(*state, target);

    g_autofree char *path = g_build_filename(*state, "port", NULL);
    assert_succeeds(g_file_set_contents(path, "trace", -1, &error));
    assert_refused(*state, "", "not a serial port");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(test_any_rate_and_every_byte),
        scratch_test(test_bytes_from_before_the_set_up_are_dropped),
        scratch_test(test_overruns_are_gaps),
        scratch_test(test_replugging_leaks_nothing),
        scratch_test(test_refusals),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
