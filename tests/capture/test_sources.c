/* Source specs, and the reader on files, FIFOs, a TCP server of our own, and the replay. */
#include <fcntl.h>
#include <gio/gio.h>
#include <sys/stat.h>

#include "capture/source_driver.h"
#include "tests/support/check.h"

enum {
    PATIENCE_S = 60, /* only so that a broken reader fails instead of hanging */
    LARGE_FILE = 5 << 20,
};

static Reader *start(const char *scheme, const char *place, bool reconnect)
{
    g_autofree char *spec = g_strconcat(scheme, place, NULL);
    Source *source;
    assert_succeeds(source = source_new(spec, &error));
    return reader_start(source, reconnect);
}

static Delivery take(Reader *reader)
{
    Delivery delivery;
    reader_take(reader, g_get_monotonic_time() + PATIENCE_S * G_TIME_SPAN_SECOND, &delivery);
    return delivery;
}

static Delivery expect(Reader *reader, DeliveryKind kind)
{
    Delivery delivery = take(reader);
    assert_int_equal(delivery.kind, kind);
    return delivery;
}

static void expect_bytes(Reader *reader, const char *bytes, size_t size)
{
    for (size_t at = 0; at < size;) {
        Delivery delivery = expect(reader, DELIVERY_DATA);
        assert_in_range(delivery.size, 1, size - at);
        assert_memory_equal(delivery.bytes, bytes + at, delivery.size);
        at += delivery.size;
    }
}

static void expect_clean_end(Reader *reader)
{
    assert_null(expect(reader, DELIVERY_DISCONNECTED).error);
    expect(reader, DELIVERY_END);
}

static void test_good_specs(void **state G_GNUC_UNUSED)
{
    static const char *const specs[] = {
        "file:-",
        "file:a,b:c",
        "tcp:localhost:3402",
        "tcp:[::1]:3402",
        "orbtrace",
        "orbtrace:1A2B,width=2",
        "orbtrace:width=1",
        "orbtrace,swo=nrz,baud=2000000,tpiu",
        "orbtrace,serial=1A2B,SWO=NRZ,Baud=2M,vtref=1V8,vtpwr=5.0v",
        "orbtrace:port=1-2.4",
        "ftdi",
        "ftdi:ft232h:FT1234,baud=12M",
        "ftdi:0x0403:6010,channel=b,baud=115200",
        "usb:04B4:00f1:7,interface=0,alt=1,endpoint=0x86",
        "serial:/dev/serial/by-path/pci-0000:00:14.0-usb-0:1:1.0-port0,baud=2.25M",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(specs); i++) {
        g_autoptr(Source) source = NULL;
        assert_succeeds(source = source_new(specs[i], &error));
        assert_int_equal(source_is_live(source), !g_str_has_prefix(specs[i], "file"));
    }
}

static void test_bad_specs(void **state G_GNUC_UNUSED)
{
    static const char *const cases[][2] = {
        {"", "tcp:HOST:PORT or file:PATH"},
        {"trace.bin", "orbtrace[:SERIAL]"},
        {"file", "file:PATH"},
        {"file:", "no path"},
        {"tcp", "tcp:HOST:PORT"},
        {"tcp:", "tcp:HOST:PORT"},
        {"tcp::3402", "needs a host"},
        {"tcp://localhost:3402", "tcp:HOST:PORT"},
        {"tcp:localhost", "a port"},
        {"tcp:localhost:70000", "65535"},
        {"orbtrace,width=3", "no option \"width=3\""},
        {"orbtrace,swo=nrz", "go together"},
        {"orbtrace,swo=nrz,baud=9600", "125000"},
        {"orbtrace,swo=manchester,width=1", "exclude"},
        {"orbtrace,vtref=5", "no option \"vtref=5\""},
        {"orbtrace,vtpwr=3.35", "vtpwr=3.3|5|off"},
        {"orbtrace,vtpwr", "no option \"vtpwr\""},
        {"orbtrace,port=2", "such as 1-2.4"},
        {"ftdi,baud=10M", "too far from 12000000"},
        {"ftdi,baud=7M", "too far from 8000000"},
        {"ftdi,baud=fast", "a number"},
        {"ftdi,channel=B", "needs a baud rate"},
        {"ftdi:a:b:c:d", "no chip"},
        {"usb", "vendor and product"},
        {"usb:04b4", "vendor and product"},
        {"usb:04b4:10000", "vendor and product"},
        {"usb:04b4:00f1,endpoint=256", "no option"},
        {"serial", "needs a device"},
        {"serial:/dev/ttyUSB0,baud=0", "a number"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        assert_null(source_new(cases[i][0], &error));
        check_message(error, cases[i][1]);
        assert_true(g_error_matches(error, TRACEKEEP_ERROR, ERROR_USAGE));
    }
}

static void test_a_file_larger_than_the_ring(void **state)
{
    g_autofree char *path = g_build_filename(*state, "trace", NULL);
    g_autofree char *bytes = g_malloc(LARGE_FILE);
    for (size_t i = 0; i < LARGE_FILE; i++)
        bytes[i] = (char)(i % 251);
    assert_succeeds(g_file_set_contents(path, bytes, LARGE_FILE, &error));

    g_autoptr(Reader) reader = start("file:", path, true);
    assert_int_equal(expect(reader, DELIVERY_CONNECTED).framing, FRAMING_AUTO);
    expect_bytes(reader, bytes, LARGE_FILE);
    expect_clean_end(reader);

    /* Freeing must not wait for room that nobody will make. */
    g_autoptr(Reader) abandoned = start("file:", path, false);
    expect(abandoned, DELIVERY_CONNECTED);
    expect(abandoned, DELIVERY_DATA);
}

static void test_unusable_files(void **state)
{
    static const char *const cases[][2] = {
        {"missing", "No such file"}, {"empty", "empty;"}, {".", "Is a directory"}};
    g_autofree char *empty = g_build_filename(*state, "empty", NULL);
    assert_succeeds(g_file_set_contents(empty, "", 0, &error));
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *path = g_build_filename(*state, cases[i][0], NULL);
        g_autoptr(Reader) reader = start("file:", path, true);
        const GError *error = expect(reader, DELIVERY_DISCONNECTED).error;
        check_message(error, path);
        check_message(error, cases[i][1]);
        expect(reader, DELIVERY_END);
    }
}

static void test_a_fifo_is_awaited_and_can_be_stopped(void **state)
{
    g_autofree char *path = g_build_filename(*state, "fifo", NULL);
    assert_int_equal(mkfifo(path, 0600), 0);
    g_autoptr(Reader) unfed = start("file:", path, false);
    expect(unfed, DELIVERY_CONNECTED);
    reader_stop(unfed);
    expect_clean_end(unfed);

    g_autoptr(Reader) reader = start("file:", path, false);
    expect(reader, DELIVERY_CONNECTED);
    Delivery delivery;
    reader_take(reader, g_get_monotonic_time() + 20 * G_TIME_SPAN_MILLISECOND, &delivery);
    assert_int_equal(delivery.kind, DELIVERY_NONE);
    int writer = open(path, O_WRONLY);
    assert_int_equal(write(writer, "trace", 5), 5);
    close(writer);
    expect_bytes(reader, "trace", 5);
    expect_clean_end(reader);
}

/* Bound to a free port but not yet listening, so connections are refused. NULL if impossible. */
static GSocket *bind_loopback(GSocketFamily family, char **place)
{
    g_autoptr(GSocket) server = g_socket_new(family, G_SOCKET_TYPE_STREAM, 0, NULL);
    g_autoptr(GInetAddress) host = g_inet_address_new_loopback(family);
    g_autoptr(GSocketAddress) any_port = g_inet_socket_address_new(host, 0);
    if (!server || !g_socket_bind(server, any_port, FALSE, NULL))
        return NULL;
    g_socket_set_timeout(server, PATIENCE_S);
    g_autoptr(GSocketAddress) bound = g_socket_get_local_address(server, NULL);
    *place = g_socket_connectable_to_string(G_SOCKET_CONNECTABLE(bound));
    return g_steal_pointer(&server);
}

/* Leaves the connection open. */
static GSocket *serve(GSocket *server, Reader *reader, const char *text)
{
    GSocket *client;
    assert_succeeds(client = g_socket_accept(server, NULL, &error));
    assert_int_equal(g_socket_send(client, text, strlen(text), NULL, NULL), strlen(text));
    expect(reader, DELIVERY_CONNECTED);
    expect_bytes(reader, text, strlen(text));
    return client;
}

static unsigned count_descriptors(void)
{
    g_autoptr(GDir) directory = g_dir_open("/proc/self/fd", 0, NULL);
    unsigned count = 0;
    while (g_dir_read_name(directory))
        count++;
    return count;
}

static void test_tcp_reconnects_without_leaking(void **state G_GNUC_UNUSED)
{
    g_autofree char *place = NULL;
    g_autoptr(GSocket) server = bind_loopback(G_SOCKET_FAMILY_IPV4, &place);
    g_autoptr(Reader) reader = start("tcp:", place, true);
    assert_true(g_error_matches(expect(reader, DELIVERY_DISCONNECTED).error, TRACEKEEP_ERROR,
                                ERROR_NOT_FOUND));

    /* The same refusal, try after try, is told once. */
    Delivery delivery;
    reader_take(reader, g_get_monotonic_time() + 250 * G_TIME_SPAN_MILLISECOND, &delivery);
    assert_int_equal(delivery.kind, DELIVERY_NONE);

    assert_succeeds(g_socket_listen(server, &error));
    g_autoptr(GSocket) client = serve(server, reader, "first");
    unsigned descriptors = count_descriptors();
    for (int i = 0; i < 3; i++) {
        g_clear_object(&client);
        assert_null(expect(reader, DELIVERY_DISCONNECTED).error);
        client = serve(server, reader, "again");
    }
    assert_int_equal(count_descriptors(), descriptors);
    reader_stop(reader);
    expect_clean_end(reader);
}

static void test_tcp_once_over_ipv6(void **state G_GNUC_UNUSED)
{
    g_autofree char *place = NULL;
    g_autoptr(GSocket) server = bind_loopback(G_SOCKET_FAMILY_IPV6, &place);
    if (!server) {
        print_message("# skipped, since this machine has no IPv6 loopback\n");
        skip();
    }
    assert_succeeds(g_socket_listen(server, &error));
    g_autoptr(Reader) reader = start("tcp:", place, false);
    g_object_unref(serve(server, reader, "trace"));
    expect_clean_end(reader);
}

static void test_the_replay_loops(void **state G_GNUC_UNUSED)
{
    g_autoptr(GBytes) bytes = g_bytes_new_static("abcdefg", 7);
    g_autoptr(Reader) reader = reader_start(source_new_replay(bytes, 2000), false);
    expect(reader, DELIVERY_CONNECTED);
    size_t count = 0;
    for (Delivery delivery = take(reader); delivery.size > 0; delivery = take(reader)) {
        for (size_t i = 0; i < delivery.size; i++)
            assert_int_equal(delivery.bytes[i], 'a' + count++ % 7);
        if (count > 100)
            reader_stop(reader);
    }
    assert_true(count > 100);
    expect(reader, DELIVERY_END);
}

/* Each attempt takes a letter: the device is absent, or forbidden, or connects. */
static bool follow_script(void *settings, Link *link, GError **error)
{
    const char **script = settings;
    char step = *(**script ? (*script)++ : *script);
    if (step == 'c')
        link_connected(link, FRAMING_AUTO);
    return step == 'c' || (step == 'f' ? error_fail(error, "forbidden")
                                       : error_as(error, ERROR_NOT_FOUND, "absent"));
}

static void test_a_new_device_gets_time_to_settle(void **state G_GNUC_UNUSED)
{
    static const SourceDriver driver = {.live = true, .free = g_free, .run = follow_script};
    const char *script = "afcaff";
    g_autoptr(Reader) reader =
        reader_start(source_from_driver(&driver, g_memdup2(&script, sizeof script)), true);
    check_message(expect(reader, DELIVERY_DISCONNECTED).error, "absent");
    expect(reader, DELIVERY_CONNECTED);
    assert_null(expect(reader, DELIVERY_DISCONNECTED).error);
    check_message(expect(reader, DELIVERY_DISCONNECTED).error, "absent");
    check_message(expect(reader, DELIVERY_DISCONNECTED).error, "forbidden");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_good_specs),
        cmocka_unit_test(test_bad_specs),
        scratch_test(test_a_file_larger_than_the_ring),
        scratch_test(test_unusable_files),
        scratch_test(test_a_fifo_is_awaited_and_can_be_stopped),
        cmocka_unit_test(test_tcp_reconnects_without_leaking),
        cmocka_unit_test(test_tcp_once_over_ipv6),
        cmocka_unit_test(test_the_replay_loops),
        cmocka_unit_test(test_a_new_device_gets_time_to_settle),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
