"""What the scripts for gdb and lldb share: their words, and the layout of a buffer's elements."""

import math
from collections.abc import Callable, Sequence

MAX_ELEMENTS = 1024
# A buffer of one dimension is cut into rows of this many elements.
ROW = 8

# The names that `gpu/emulator/src/kernel/debugger.rs` and `apart.rs` give.
STOP = "warplab_stop"
THREAD = "gpu-thread"
STARTS = {"InGlobal": "WARPLAB_GLOBAL", "InShared": "WARPLAB_SHARED"}

GREETING = """
`next` stays in this thread, also across a barrier. `gpu-break LINE` stops only in it.
`gpu-print NAME [FIRST_ROW]` shows a shared tile or a global buffer."""
NEVER_STOPPED = "The program ended before it reached that thread."
PRINT_USAGE = "usage: gpu-print NAME [FIRST_ROW], where NAME is a `Shared` or a `Global` of this frame"


def parse(arguments: str) -> tuple[str, int]:
    """The name and the first row that `gpu-print` was given."""
    words = arguments.split()
    if len(words) == 2 and words[1].isdecimal():
        return words[0], int(words[1])
    if len(words) == 1:
        return words[0], 0
    raise ValueError(PRINT_USAGE)


def starts_of(pointer_type: str) -> str:
    """The emulator's table of the buffers that a pointer of this type leads into."""
    space = pointer_type.rsplit("::", 1)[-1]
    if space not in STARTS:
        raise ValueError(PRINT_USAGE)
    return STARTS[space]


def extents(shape: Sequence[int]) -> str:
    return " x ".join(map(str, shape))


def table(name: str, shape: Sequence[int], first_row: int, element: Callable[[int], str]) -> str:
    """The rows from `first_row` on, each behind the index of its first element."""
    count = math.prod(shape)
    width = max(1, shape[-1]) if len(shape) > 1 else ROW
    starts = range(0, count, width)
    shown = starts[first_row : first_row + max(1, MAX_ELEMENTS // width)]
    rows = [[element(index) for index in range(start, min(start + width, count))] for start in shown]
    cell_width = max((len(cell) for row in rows for cell in row), default=0)

    labels = [label(start, shape) for start in shown]
    label_width = max(map(len, labels), default=0)
    lines = [f"{name}: {extents(shape)} elements"]
    for text, row in zip(labels, rows):
        lines.append(" ".join([text.rjust(label_width), *(cell.rjust(cell_width) for cell in row)]))
    if first_row + len(shown) < len(starts):
        lines.append(f"... for more: gpu-print {name} {first_row + len(shown)}")
    return "\n".join(lines)


def label(position: int, shape: Sequence[int]) -> str:
    """Such as `[(2, 0)]`."""
    index: list[int] = []
    for extent in reversed(shape):
        position, along = divmod(position, extent)
        index.insert(0, along)
    return f"[{index[0] if len(index) == 1 else tuple(index)}]"
