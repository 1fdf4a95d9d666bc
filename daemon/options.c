#include "daemon/options.h"

const Option common_options[] = {
    OPTION_TEXT("store", store, "DIR",
                "The store (default: tracekeep in $XDG_DATA_HOME or ~/.local/share)"),
    {0},
};

const Option store_or_url_options[] = {
    OPTION_TEXT("store", store, "DIR",
                "The store (default: tracekeep in $XDG_DATA_HOME or ~/.local/share), or an "
                "archive's s3://BUCKET/PREFIX"),
    {0},
};

const Option bucket_options[] = {
    OPTION_TEXT("credentials", archive.credentials, "FILE",
                "The archive's keys (default: the AWS_ variables)"),
    OPTION_TEXT("cache-size", archive.cache_size, "BYTES",
                "The room for what is read from the archive"),
    {0},
};

const Option archive_options[] = {
    OPTION_TEXT("appliance", archive.appliance, "NAME",
                "This machine's name in the archive (default: the host's)"),
    OPTION_LIST("send", archive.send, "WHAT",
                "all (the default), pinned or none; NAME=WHAT for one capture; repeatable"),
    OPTION_TEXT("upload-rate", archive.upload_rate, "BYTES", "The most to send in a second"),
    {0},
};

const Option server_options[] = {
    OPTION_TEXT("listen", server.listen, "ADDRESS:PORT",
                "Off loopback, clients need a token (default: 127.0.0.1:8421)"),
    OPTION_FLAG("require-token", server.require_token, "Ask for a token on loopback too"),
    OPTION_TEXT("tls", server.tls, "[FILE]",
                "HTTPS, with the key and chain in a PEM file (default: self-signed)"),
    OPTION_LIST("source-folder", server.source_folders, "DIR",
                "Show the firmware's source code from this folder; repeatable"),
    {0},
};

const Option retention_options[] = {
    OPTION_TEXT("max-size", max_size, "BYTES", "Delete the oldest trace to stay within this size"),
    OPTION_TEXT("max-age", max_age, "TIME", "Delete trace that is older, such as 7d"),
    OPTION_TEXT("min-free", min_free, "BYTES",
                "Delete the oldest trace to leave this much of the disk free"),
    OPTION_TEXT("pinned-size", pinned_size, "BYTES",
                "The room for pinned trace, beside --max-size"),
    OPTION_TEXT("commit-interval", commit_interval, "TIME",
                "The most trace that a power cut costs (default: 1s)"),
    {0},
};

const Option trigger_options[] = {
    OPTION_LIST("pin-on", trigger.causes, "CAUSE",
                "Keep the trace around a fault, trigger, reset, exception=NAME, function=NAME, "
                "address=N, text=REGEX or silence=TIME; repeatable"),
    OPTION_TEXT("before", trigger.before, "TIME", "How much to keep before it (default: 10s)"),
    OPTION_TEXT("after", trigger.after, "TIME", "And after it (default: 2s)"),
    OPTION_TEXT("holdoff", trigger.holdoff, "TIME",
                "Repeats that follow more closely are one event (default: 1s)"),
    OPTION_TEXT("run", trigger.command, "COMMAND",
                "Run this for each event, with TRACEKEEP_* in its environment"),
    {0},
};

const Option range_options[] = {
    OPTION_TEXT("since", since, "TIME", "From this time on, such as 2030-01-31T14:00:00 or now"),
    OPTION_TEXT("until", until, "TIME", "Up to this time"),
    OPTION_TEXT("from", from, "OFFSET", "From this byte of the stream of --id on"),
    OPTION_TEXT("to", to, "OFFSET", "Up to this byte of it"),
    OPTION_TEXT("note", note, "N", "The window that this note pins"),
    {0},
};

const Option name_options[] = {
    OPTION_TEXT("name", name, "NAME", "The capture; one that exists is continued after a gap"),
    {0},
};

const Option source_options[] = {
    OPTION_TEXT(
        "source", source, "SPEC",
        "orbtrace, ftdi, usb:VID:PID, serial:DEVICE, sigrok:DRIVER, tcp:HOST:PORT, file:PATH or "
        "replay:NAME"),
    OPTION_FLAG("follow-elf", follow_elf,
                "Take a rebuilt --elf or --image from the target's next reset on"),
    OPTION_LIST("watch-function", watched, "FUNCTION",
                "Count its calls and their durations, for tracekeep watch; repeatable"),
    OPTION_FLAG("once", once, "Do not reconnect a source that ends"),
    OPTION_TEXT("orbflow-port", orbflow_port, "[PORT]", "Serve all IDs as OrbFlow (default: 3402)"),
    OPTION_LIST("id-port", id_ports, "ID[=PORT]",
                "Serve one ID (default: 3443 and up); repeatable"),
    {0},
};

const Option input_options[] = {
    OPTION_TEXT("id", id, "ID", "Only this trace ID"),
    OPTION_TEXT("buffer", buffer, "NAME", "Only this buffer of a snapshot"),
    OPTION_TEXT("symfs", symfs, "DIR", "Where the files that a perf.data maps are"),
    {0},
};

const Option target_options[] = {
    OPTION_LIST("elf", elf, "FILE[@OFFSET][,BINDING...]",
                "Code and symbols; repeatable. Bind with context=, vmid=, el=, security="),
    OPTION_LIST("image", image, "FILE[@ADDRESS][,BINDING...]",
                "Code as Intel HEX, or a raw binary at ADDRESS; repeatable"),
    OPTION_TEXT("core", core, "NAME", "Such as cortex-m7: the profile and default registers"),
    OPTION_LIST("trace", trace, "ID=PROTOCOL[,REGISTER=VALUE...]", "Decode this ID so; repeatable"),
    OPTION_TEXT("framing", framing, "KIND", "auto, tpiu, tmc, none, orbflow or dstream"),
    OPTION_TEXT("swo", swo, "CHANNEL", "The serial pin of a logic capture"),
    OPTION_TEXT("baud", baud, "N", "Its rate; with --openocd, the SWO rate to set up"),
    OPTION_FLAG("manchester", manchester, "It is Manchester-coded, not NRZ"),
    OPTION_TEXT("pins", pins, "CLK,D0,D1,...", "The parallel port of a logic capture"),
    OPTION_TEXT("ctl", ctl, "CHANNEL", "Its TRACECTL"),
    OPTION_TEXT("port", port, "WIDTH[+ctl]",
                "The bytes are raw port samples, a word per clock edge"),
    OPTION_TEXT("cpu-hz", cpu_hz, "N", "The core's clock"),
    OPTION_TEXT("timestamp-hz", timestamp_hz, "N", "The timestamp clock"),
    {0},
};

bool option_is_given(const Option *option, const Arguments *arguments)
{
    const void *field = (const char *)arguments + option->field;
    return option->kind == G_OPTION_ARG_NONE ? *(const gboolean *)field
                                             : *(void *const *)field != NULL;
}
