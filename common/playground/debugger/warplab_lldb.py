"""The commands that `cargo lab debug` adds to lldb, in a terminal or in an editor."""

import json
from pathlib import Path

import lldb  # type: ignore[import-not-found, import-untyped, unused-ignore]
import warplab_table as shared


def load(debugger: lldb.SBDebugger, arguments: str, result: lldb.SBCommandReturnObject, _: object) -> None:
    """Makes the program the target. `process launch` then stops in the chosen thread."""
    launch = json.loads(Path(__file__).with_name("warplab_launch.json").read_text(encoding="utf-8"))
    target = debugger.CreateTarget(launch["program"])
    debugger.SetSelectedTarget(target)
    info = target.GetLaunchInfo()
    info.SetArguments(launch["arguments"], False)
    info.SetEnvironmentEntries(launch["environment"], True)
    info.SetWorkingDirectory(launch["folder"])
    target.SetLaunchInfo(info)
    target.BreakpointCreateByName(shared.STOP).SetScriptCallbackFunction(f"{__name__}.arrive")


def arrive(frame: lldb.SBFrame, location: lldb.SBBreakpointLocation, _: object) -> bool:
    """The chosen thread gets here from its kernel's first line. It is to stop once it is back there."""
    target = frame.GetThread().GetProcess().GetTarget()
    while frame.IsInlined():
        frame = frame.get_parent_frame()
    target.BreakpointCreateByAddress(frame.get_parent_frame().GetPC()).SetOneShot(True)
    return False


def greet(debugger: lldb.SBDebugger, arguments: str, result: lldb.SBCommandReturnObject, _: object) -> None:
    """Says what there is to do, or quits if the program has ended."""
    if debugger.GetSelectedTarget().GetProcess().GetState() == lldb.eStateStopped:
        result.AppendMessage(shared.GREETING)
    else:
        result.AppendMessage(shared.NEVER_STOPPED)
        debugger.GetCommandInterpreter().HandleCommand("quit 2", result)


def set_breakpoint(debugger: lldb.SBDebugger, arguments: str, result: lldb.SBCommandReturnObject, _: object) -> None:
    """gpu-break [FILE:]LINE [if CONDITION]: a breakpoint that stops only in the chosen thread."""
    location, _, condition = arguments.partition(" if ")
    target = debugger.GetSelectedTarget()
    before = target.GetNumBreakpoints()
    debugger.GetCommandInterpreter().HandleCommand(f"_regexp-break {location}", result)
    if target.GetNumBreakpoints() > before:
        added = target.GetBreakpointAtIndex(before)
        added.SetThreadName(shared.THREAD)
        added.SetCondition(condition)


def show(debugger: lldb.SBDebugger, arguments: str, result: lldb.SBCommandReturnObject, _: object) -> None:
    """gpu-print NAME [FIRST_ROW]: the elements of a shared tile or a global buffer."""
    target = debugger.GetSelectedTarget()
    frame = target.GetProcess().GetSelectedThread().GetSelectedFrame()
    try:
        name, first_row = shared.parse(arguments)
        buffer = frame.GetValueForVariablePath(name).GetNonSyntheticValue()
        result.AppendMessage(elements(target, name, buffer, first_row))
    except ValueError as error:
        result.SetError(str(error))


def elements(target: lldb.SBTarget, name: str, buffer: lldb.SBValue, first_row: int) -> str:
    pointer = buffer.GetChildMemberWithName("start").GetNonSyntheticValue()
    starts = target.FindSymbols(shared.starts_of(pointer.GetTypeName() or ""))[0].GetSymbol()
    address = pointer.GetChildAtIndex(0)
    number, offset = (address.GetChildMemberWithName(field).GetValueAsUnsigned() for field in ("buffer", "offset"))
    entry = starts.GetStartAddress().GetLoadAddress(target) + number * target.GetAddressByteSize()
    first = target.GetProcess().ReadPointerFromMemory(entry, lldb.SBError()) + offset
    element = buffer.GetType().GetTemplateArgumentType(0)

    def text(index: int) -> str:
        place = lldb.SBAddress(first + index * element.GetByteSize(), target)
        return describe(target.CreateValueFromAddress(name, place, element))

    shape = [extent.GetValueAsUnsigned() for extent in buffer.GetChildMemberWithName("shape")]
    return shared.table(name, shape, first_row, text)


def describe(value: lldb.SBValue) -> str:
    if value.GetNumChildren() > 0:
        return "{" + ", ".join(describe(part) for part in value) + "}"
    # lldb takes Rust's bytes for characters.
    if value.GetTypeName() == "unsigned char":
        value.SetFormat(lldb.eFormatUnsigned)
    elif value.GetTypeName() in ("char", "signed char"):
        value.SetFormat(lldb.eFormatDecimal)
    return str(value.GetValue())


def __lldb_init_module(debugger: lldb.SBDebugger, _: object) -> None:
    commands = {"gpu-load": load, "gpu-greet": greet, "gpu-break": set_breakpoint, "gpu-print": show}
    for name, function in commands.items():
        debugger.HandleCommand(f"command script add --function {__name__}.{function.__name__} {name}")
