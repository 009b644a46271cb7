"""The commands that `cargo lab debug` adds to gdb."""

import os
import re
import sys
from collections.abc import Iterator
from typing import Any

import gdb

sys.path.insert(0, os.path.dirname(__file__))
import warplab_table as shared


def chosen_thread() -> int:
    for thread in gdb.selected_inferior().threads():
        if thread.name == shared.THREAD:
            return int(thread.num)
    raise gdb.GdbError("The chosen thread is not running. `run` starts the program again.")


class Greet(gdb.Command):
    """Says what there is to do, or quits if the program has ended."""

    def invoke(self, arguments: str, from_tty: bool) -> None:
        if not gdb.selected_inferior().pid:
            print(shared.NEVER_STOPPED)
            gdb.execute("quit 2")
        print(shared.GREETING)


class Break(gdb.Command):
    """gpu-break LOCATION [if CONDITION]: a breakpoint that stops only in the chosen thread."""

    def invoke(self, arguments: str, from_tty: bool) -> None:
        location, word, condition = arguments.partition(" if ")
        gdb.execute(f"break {location} thread {chosen_thread()}{word}{condition}")


class Print(gdb.Command):
    """gpu-print NAME [FIRST_ROW]: the elements of a shared tile or a global buffer."""

    def invoke(self, arguments: str, from_tty: bool) -> None:
        try:
            name, first_row = shared.parse(arguments)
            print(elements(name, gdb.parse_and_eval(name), first_row))
        except (ValueError, gdb.error) as error:
            raise gdb.GdbError(str(error)) from None


def is_buffer(value: gdb.Value) -> bool:
    return (value.type.name or "").startswith("warplab_device::buffer::Buffer<")


def shape_of(buffer: gdb.Value) -> list[int]:
    return [int(buffer["shape"][axis]) for axis in range(buffer["shape"].type.range()[1] + 1)]


class Summary:
    """What `print` and `info locals` show of a buffer, in place of the emulator's fields."""

    def __init__(self, buffer: gdb.Value) -> None:
        self.buffer = buffer

    def to_string(self) -> str:
        return f"<{shared.extents(shape_of(self.buffer))} of {self.buffer.type.template_argument(0)}>"


class OwnFrames:
    """Ends a backtrace at the kernel, below which all is the emulator's."""

    name = "warplab"
    priority = 100
    enabled = True

    def filter(self, iterator: Iterator[Any]) -> Iterator[Any]:
        for frame in iterator:
            yield frame
            if re.search(r"::__kernel_body(<.*>)?$", frame.inferior_frame().name() or ""):
                return


def elements(name: str, buffer: gdb.Value, first_row: int) -> str:
    if not is_buffer(buffer):
        raise ValueError(shared.PRINT_USAGE)
    starts = shared.starts_of(str(buffer["start"].type))
    address = buffer["start"]["__0"]
    # Only C lets an expression name a symbol that has no debug information.
    gdb.execute("set language c", to_string=True)
    try:
        start = int(gdb.parse_and_eval(f"((unsigned long long *) &{starts})[{int(address['buffer'])}]"))
    finally:
        gdb.execute("set language auto", to_string=True)
    first = gdb.Value(start + int(address["offset"])).cast(buffer.type.template_argument(0).pointer())
    return shared.table(name, shape_of(buffer), first_row, lambda index: str((first + index).dereference()))


Greet("gpu-greet", gdb.COMMAND_NONE)
Break("gpu-break", gdb.COMMAND_BREAKPOINTS, gdb.COMPLETE_LOCATION)
Print("gpu-print", gdb.COMMAND_DATA, gdb.COMPLETE_SYMBOL)

gdb.pretty_printers.append(lambda value: Summary(value) if is_buffer(value) else None)
gdb.frame_filters[OwnFrames.name] = OwnFrames()

gdb.execute("set print thread-events off")
# `step` is for the student's own functions. `Call::run` leads into those, so it is not skipped.
for functions in ["^<*warplab_device::", "^<*(core|std)::", "^warplab_emulator::.*::[^r][a-z_]*$"]:
    gdb.execute(f"skip -rfunction {functions}", to_string=True)

# The chosen thread calls this function from its kernel's first line.
entry = gdb.Breakpoint(f"-qualified {shared.STOP}", internal=True)
entry.commands = "silent\nup-silently\ntbreak *$pc\ncontinue"
