"""Gives GDB the call stacks that `tracekeep gdb` rebuilds from trace. See docs/reference/gdb.md."""

import struct
from collections import namedtuple

import gdb
import gdb.unwinder

# An unwinder may neither send packets nor run commands, so the stack comes as a register.
# analysis/gdb/callers.h has its layout. Each frame hands the rest of it to its caller.
REGISTER = "callers"
FRAME = struct.Struct("<QQQ")
FRAME_BASE = 0xDEADDEADDEAD8000

FrameId = namedtuple("FrameId", "sp pc special")


def frames_in(register):
    frames = []
    for start in range(0, register.type.sizeof, FRAME.size):
        frame = bytes(int(register[start + i]) for i in range(FRAME.size))
        if not any(frame):
            break
        frames.append(FRAME.unpack(frame))
    return frames


class TraceUnwinder(gdb.unwinder.Unwinder):
    def __init__(self):
        super().__init__("tracekeep")

    def __call__(self, pending):
        architecture = pending.architecture()
        if architecture.registers().find(REGISTER) is None:
            return None
        register = pending.read_register(REGISTER)
        frames = frames_in(register)
        if not frames:
            return None
        _, function, call = frames[0]
        number = architecture.integer_type(64, False)
        info = pending.create_unwind_info(
            FrameId(*(gdb.Value(n).cast(number) for n in (FRAME_BASE, function, call)))
        )

        # An unwinder can end a stack only by repeating its last frame.
        callers = frames[1:] or [(0, function, call)]
        packed = b"".join(FRAME.pack(*frame) for frame in callers)
        pc = gdb.Value(callers[0][0]).cast(pending.read_register("pc").type)
        info.add_saved_register("pc", pc)
        info.add_saved_register(
            REGISTER, gdb.Value(packed.ljust(register.type.sizeof, b"\0"), register.type)
        )
        return info


class Goto(gdb.Command):
    """Jump to a place in the trace: start, end, fault or a position."""

    def __init__(self):
        super().__init__("goto", gdb.COMMAND_RUNNING)

    def invoke(self, argument, from_tty):
        answer = gdb.execute(f"monitor goto {argument}", to_string=True)
        print(answer.partition("GDB shows the old place")[0], end="")
        gdb.execute("maintenance flush register-cache", to_string=True)
        gdb.execute("frame")


gdb.unwinder.register_unwinder(None, TraceUnwinder(), replace=True)
Goto()

# After "finish", GDB for Arm would show an unavailable return value as 0.
gdb.execute("set print finish off")
