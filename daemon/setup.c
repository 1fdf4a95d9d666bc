#include "daemon/setup.h"

#include "recorder/setup/apply.h"

const Option setup_options[] = {
    OPTION_TEXT("openocd", openocd, "HOST:PORT", "Set the target up through this Tcl port"),
    OPTION_TEXT("chip", setup.chip, "NAME|FILE", "stm32f4, stm32h7, nrf52840 or a recipe's file"),
    OPTION_LIST("etm", setup.etm, "ADDRESS", "With no recipe: a core's ETM; repeatable"),
    OPTION_LIST("cti", setup.cti, "ADDRESS", "With no recipe: a CTI for each --etm"),
    OPTION_LIST("funnel", setup.funnel, "ADDRESS:INPUTS", "With no recipe: a funnel; repeatable"),
    OPTION_TEXT("tpiu", setup.tpiu, "ADDRESS", "With no recipe: the TPIU"),
    OPTION_TEXT("openocd-target", setup.openocd_target, "N",
                "The target that reaches the registers (default: the current one)"),
    OPTION_TEXT("width", setup.width, "N", "Set up a parallel port of N pins, not SWO at --baud"),
    OPTION_TEXT("trace-hz", setup.trace_hz, "N", "The clock that SWO divides"),
    OPTION_TEXT("units", setup.units, "WHICH", "all, etm or itm (default: all, but itm on SWO)"),
    OPTION_TEXT("first-id", setup.first_id, "ID", "The first unit's trace ID (default: 1)"),
    OPTION_FLAG("cycle-accurate", setup.cycle_accurate, "Trace cycle counts"),
    OPTION_FLAG("timestamps", setup.timestamps, "Trace timestamps"),
    OPTION_FLAG("context-ids", setup.context_ids, "Trace context IDs"),
    OPTION_FLAG("data-trace", setup.data_trace, "Trace data addresses and values (ETMv3)"),
    OPTION_FLAG("branch-broadcast", setup.branch_broadcast, "Trace every taken branch's address"),
    OPTION_FLAG("stall", setup.stall, "Stall the core rather than overflow"),
    OPTION_TEXT("sync-period", setup.sync_period, "BYTES", "Between syncs (default: 1024)"),
    OPTION_LIST("range", setup.range, "FUNCTION|FIRST..END", "Trace only this code; repeatable"),
    OPTION_TEXT("start-at", setup.start_at, "PLACE", "Start tracing at this function or address"),
    OPTION_TEXT("stop-at", setup.stop_at, "PLACE", "Stop tracing there"),
    OPTION_TEXT("el", setup.el, "LEVELS", "Trace only these, such as 0,1; or thread or handler"),
    OPTION_TEXT("trigger", setup.trigger, "PLACE", "Mark the trace when this code runs"),
    OPTION_LIST("watch", setup.watch, "VARIABLE[:read|:access]",
                "Trace the writes to a variable or address; repeatable"),
    OPTION_TEXT("pc-sample", setup.pc_sample, "CYCLES", "Sample the PC this often"),
    OPTION_FLAG("exceptions", setup.exceptions, "Trace exceptions through the ITM"),
    {0},
};

SetupPlan *setup_plan_of(const Arguments *arguments, const Target *target, GError **error)
{
    SetupRequest request = arguments->setup;
    request.baud = arguments->baud;
    request.manchester = arguments->manchester;
    return setup_plan(&request, target, error);
}

bool setup_prepare(const Arguments *arguments, RecordingOptions *options, SetupPlan **plan,
                   GError **error)
{
    if (!arguments->openocd) {
        for (const Option *option = setup_options; option->name; option++)
            if (option_is_given(option, arguments))
                return error_usage(error, "--%s: it is for setting the target up; add --openocd",
                                   option->name);
        return true;
    }
    if (arguments->trace)
        return error_usage(error, "--trace: --openocd reads it from the target; leave it out");
    if (!arguments->swo) { /* then the rate is the target's alone, and not a logic capture's too */
        options->wiring.baud = NULL;
        options->wiring.manchester = false;
    }
    g_autoptr(Openocd) openocd = openocd_new(arguments->openocd, error);
    *plan = openocd ? setup_plan_of(arguments, options->target, error) : NULL;
    if (*plan && (*plan)->unframed && !arguments->framing)
        options->framing = FRAMING_NONE;
    return *plan != NULL;
}
