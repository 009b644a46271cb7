//! Faults of a single access.

use std::ops::Range;

use super::counted;
use crate::action::Action;
use crate::caller::Caller;
use crate::kernel::address::Address;
use crate::kernel::fault_list::Class;
use crate::kernel::launch::{too_much_shared, too_much_shared_help};
use crate::kernel::machine::Machine;
use crate::kernel::requests::Instruction;
use crate::shape::tuple;
use crate::{Finding, Kind, Language, MemorySpace, Site};

/// Whether an index is below zero, or was so before it became an unsigned number of 32 bits.
fn is_negative(index: usize) -> bool {
    const WRAP: usize = 1 << 32;
    (index as isize) < 0 || (WRAP - WRAP / 1024..WRAP).contains(&index)
}

pub(super) fn negative_index_help(language: Language) -> &'static str {
    language.pick(
        "the index is below zero: guard the lower end too, as with `if i >= 1` before `x[i - 1]`. The `%` of a \
         negative number is negative, and `rem_euclid` is not",
        "the index is below zero: guard the lower end too, as with `if (i >= 1)` before `x[i - 1]`. The `%` of a \
         negative number is negative, and so are a `char` above 127 and an `int` that has overflowed",
    )
}

impl Machine {
    /// `describe` gives the finding, but for its label on the access to `element`.
    pub(super) fn access_fault(
        &mut self,
        class: impl Into<Class>,
        instruction: Instruction,
        describe: impl FnOnce(&Self) -> (Finding, String),
    ) {
        let (site, thread) = (instruction.site, self.running.thread);
        self.fault(class, [site; 2], self.rank_of(thread), |machine| {
            let (mut finding, element) = describe(machine);
            let text = format!("{} {} {element}", machine.who(thread), instruction.action);
            finding.labels.insert(0, crate::Label { site: site.into(), text });
            finding
        });
    }

    pub(in crate::kernel) fn out_of_bounds(
        &mut self,
        instruction: Instruction,
        start: Address,
        index: &[usize],
        shape: &[usize],
        count: usize,
    ) {
        self.access_fault(Kind::OutOfBounds, instruction, |machine| {
            let naming = machine.naming(instruction.space, start.buffer);
            let buffer = match start.offset / naming.element_bytes() {
                0 => format!("`{}`", naming.name),
                first => format!("the part of `{}` from element {first} on", naming.name),
            };
            let extents: Vec<_> = shape.iter().map(usize::to_string).collect();
            let size = match shape {
                [len] => format!("has {}", counted(*len, "element")),
                _ => format!("is {}", extents.join("×")),
            };
            let last_index = index.last().copied().unwrap_or_default();
            let is_negative = index.iter().copied().any(is_negative);
            let index = tuple(index);
            let (message, element) = match count {
                1 => (format!("index {index} is outside {buffer}, which {size}"), format!("index {index}")),
                _ => (
                    format!("{count} elements from index {index} do not fit in {buffer}, which {size}"),
                    format!("{count} elements from index {index}"),
                ),
            };
            let finding = Finding::new(Kind::OutOfBounds, message);
            let finding = match naming.is_typed() {
                true => finding,
                false => finding.note(format!(
                    "elements are counted in units of {}, through all dimensions and fields",
                    counted(naming.element_bytes(), "byte")
                )),
            };
            let is_shared = instruction.space == MemorySpace::Shared;
            let finding = if is_negative {
                finding.help(negative_index_help(machine.language))
            } else if is_shared && machine.shared[start.buffer].declaration.is_none() {
                let (bytes, element_bytes) = (machine.launch_shared_bytes, naming.element_bytes());
                finding
                    .label(Site::from(machine.caller), format!("the launch gave it {}", counted(bytes, "byte")))
                    .help(format!(
                        "set the size with {}: it is in bytes, {element_bytes} for each element",
                        machine.language.pick("`Launch::shared_bytes`", "the launch's third argument, `<<<grid, block, bytes>>>`")
                    ))
            } else if instruction.space == MemorySpace::Global {
                let finding = finding.note(format!("the launch has a grid of {} with blocks of {}", machine.grid_shape, machine.block_shape));
                match machine.short_allocation(start.buffer, last_index, shape) {
                    Some((note, help)) => finding.note(note).help(help),
                    None => finding.help(
                        "a grid is rounded up, so guard each access: every index must be below its own \
                         limit, with the conditions joined by `&&`",
                    ),
                }
            } else {
                finding.help("compare the index with the array's size, and the array's size with the block's")
            };
            (finding, element)
        });
    }

    /// A note and help for an overrun, if host code in C++ may have given `cudaMalloc` a count of elements.
    fn short_allocation(
        &self,
        buffer: usize,
        index: usize,
        shape: &[usize],
    ) -> Option<(String, &'static str)> {
        let parameter = &self.globals.parameters[buffer];
        let is_cpp = self.language == Language::Cpp && !self.caller.file().ends_with(".rs");
        let &[len] = shape else { return None };
        if !is_cpp {
            return None;
        }
        let bytes = self.globals.bound[parameter.target?.0].len;
        let element_bytes = parameter.naming.element_bytes();
        // The finding shows the lowest thread, which is only just outside. The launch tells how far others go.
        let (block, row) = (self.block_shape.count(), self.grid_shape.0[0] * self.block_shape.0[0]);
        let help = if !bytes.is_multiple_of(element_bytes) {
            "`cudaMalloc` counts bytes, so multiply the number of elements by their `sizeof`. If the size is \
             as you meant, guard the access"
        } else if index.max(row - 1) >= len + block {
            "rounding up a grid does not reach so far. Check the size given to `cudaMalloc`, which counts \
             bytes, and then the index and its guard"
        } else {
            return None;
        };
        let (name, size) = (parameter.naming.name, counted(bytes, "byte"));
        Some((
            format!("the allocation of `{name}` has {size}, and one element takes {element_bytes}"),
            help,
        ))
    }

    pub(in crate::kernel) fn outside_array(
        &mut self,
        instruction: Instruction,
        start: Address,
        index: usize,
        len: usize,
    ) {
        self.access_fault(Kind::OutOfBounds, instruction, |machine| {
            let element = machine.naming(instruction.space, start.buffer).element(start.offset);
            let help = match is_negative(index) {
                true => negative_index_help(machine.language),
                false => "compare each index with the size of its own array",
            };
            let (index, size) = (tuple(&[index]), counted(len, "element"));
            let message =
                format!("index {index} is outside the array at {element}, which has {size}");
            let finding = Finding::new(Kind::OutOfBounds, message).help(help);
            (finding, format!("index {index}"))
        });
    }

    #[cold]
    pub(in crate::kernel) fn bad_pointer(&mut self, instruction: Instruction, address: Address) {
        self.access_fault(Kind::OutOfBounds, instruction, |machine| {
            let parameter = &machine.globals.parameters[address.buffer];
            if let Some(freed) = machine.globals.memory.find_freed(parameter.address) {
                let finding = freed.finding(Some(parameter.naming.name));
                let finding = finding.label(Site::from(machine.caller), "it was passed here");
                return (finding, parameter.naming.element(address.offset));
            }
            let problem = match parameter.target {
                None => "does not point into device memory",
                Some(_) => "claims to be longer than its allocation",
            };
            let finding =
                Finding::new(Kind::OutOfBounds, format!("`{}` {problem}", parameter.naming.name))
                    .label(Site::from(machine.caller), "it was passed here")
                    .help("pass a live `DeviceBuffer`, or a slice that lies within one");
            (finding, parameter.naming.element(address.offset))
        });
    }

    #[cold]
    pub(in crate::kernel) fn read_only(&mut self, instruction: Instruction, address: Address) {
        self.access_fault(Kind::OutOfBounds, instruction, |machine| {
            let naming = machine.naming(instruction.space, address.buffer);
            let name = naming.name;
            let finding = Finding::new(
                Kind::OutOfBounds,
                format!("`{name}` is an input, and may not be written"),
            )
            .help(format!("if the kernel should change it, declare the parameter as `mut {name}`"));
            (finding, naming.element(address.offset))
        });
    }

    /// `offset` is counted from the start of the allocation, which is aligned.
    #[cold]
    pub(in crate::kernel) fn misaligned(
        &mut self,
        instruction: Instruction,
        address: Address,
        offset: usize,
    ) {
        self.access_fault(Kind::Misaligned, instruction, |machine| {
            let naming = machine.naming(instruction.space, address.buffer);
            let (width, element) = (usize::from(instruction.width), naming.element(address.offset));
            let message = format!(
                "an access of {width} bytes at {element} starts {} past a multiple of {width}",
                counted(offset % width, "byte")
            );
            let count = (width / naming.element_bytes()).max(1);
            let finding = Finding::new(Kind::Misaligned, message);
            let padding = |size| format!(
                "a part that is carved from a larger array must start at a multiple of {size} bytes: add padding \
                 before it, or put the parts with the widest elements first"
            );
            let wide = format!(
                "a wide access must start at a multiple of {count} elements; where rows are not a \
                 multiple of {count} long, access single elements"
            );
            let is_launch_sized = instruction.space == MemorySpace::Shared
                && machine.shared[address.buffer].declaration.is_none();
            let finding = match machine.faults.odd_cast {
                Some((buffer, cast, size)) if buffer == (instruction.space, address.buffer) => {
                    let cast = (cast != instruction.site).then(|| Site::from(cast));
                    finding.label(cast, format!("these elements need a multiple of {size} bytes")).help(padding(size))
                }
                _ if is_launch_sized => finding.help(format!("{wide}. Also, {}", padding(width))),
                _ => finding.help(wide),
            };
            (finding, format!("{width} bytes from {element} on"))
        });
    }

    #[cold]
    pub(in crate::kernel) fn uninitialized(&mut self, instruction: Instruction, address: Address) {
        // Libraries move whole tiles through shared memory, and drop the part that lies past the data's end.
        let Instruction { space, action, site, .. } = instruction;
        if (space, action) == (MemorySpace::Shared, Action::Read) && site.is_in_library() {
            return;
        }
        // Only PTX has spots. Native Rust says which bytes are padding.
        if site.spot().is_some_and(|spot| spot.may_be_padding || self.is_written(space, address)) {
            return self.partly_written(instruction, address);
        }
        self.access_fault(Kind::UninitializedRead, instruction, |machine| {
            let element = machine.naming(instruction.space, address.buffer).element(address.offset);
            let help = match instruction.space {
                _ if action == Action::Atomic => {
                    "an atomic goes on from the value that is there, and new memory is not 0: give the counter its \
                     first value, by a fill before the launch or, in shared memory, by a store and a barrier"
                }
                MemorySpace::Shared => {
                    "shared memory starts out undefined: give every slot that is read a value first, \
                     such as 0 from the threads that have no data"
                }
                MemorySpace::Global => {
                    "copy an input to the device before the launch; do not read an output until it \
                     has been given a value"
                }
                MemorySpace::Constant => "fill the constant with `copy_from` before the launch",
            };
            let finding = match machine.gap_in_element(instruction, address) {
                None => Finding::new(Kind::UninitializedRead, format!("{element} is read, but nothing has written it")),
                Some(gap) => Finding::new(Kind::UninitializedRead, format!("{element} is read, but nothing has written its bytes {gap:?}"))
                    .note("reading a whole element reads all of its fields; name a field to read that alone"),
            };
            let finding = match space {
                MemorySpace::Shared => machine.with_copy_advice(finding.help(help)),
                _ => machine.with_short_fill(finding.help(help), space, address),
            };
            (finding, element)
        });
    }

    /// Names the fill or the copy that stopped before an unwritten byte, if one did.
    fn with_short_fill(&self, finding: Finding, space: MemorySpace, address: Address) -> Finding {
        let short = || {
            let parameter =
                (space != MemorySpace::Shared).then(|| &self.globals.parameters[address.buffer]);
            let (index, offset) = parameter?.reach(address)?;
            let allocation = self.globals.memory.at(self.globals.bound[index].address)?;
            let filled =
                allocation.history.filled.as_ref().filter(|filled| filled.bytes.end <= offset);
            Some((filled?, allocation.len()))
        };
        match short() {
            Some((filled, len)) => filled.blame(finding, len),
            None => finding,
        }
    }

    /// PTX copies a struct with its padding, in pieces that each start with a field, or byte by byte.
    fn partly_written(&mut self, instruction: Instruction, address: Address) {
        if instruction.site.is_in_library() {
            return;
        }
        self.access_fault(Class::Warning(Kind::UninitializedRead), instruction, |machine| {
            let element = machine.naming(instruction.space, address.buffer).element(address.offset);
            let bytes = format!("{} bytes from {element} on", instruction.width);
            let finding = Finding::new(
                Kind::UninitializedRead,
                format!("nothing has written some of the {bytes}"),
            );
            (
                finding.note("that does no harm if they are a struct's padding, or are never used"),
                bytes,
            )
        });
    }

    fn is_written(&self, space: MemorySpace, address: Address) -> bool {
        if space == MemorySpace::Shared {
            return self.shared[address.buffer].initialized.contains_access(address.offset, 1);
        }
        let place = self.globals.parameters[address.buffer].reach(address);
        place.is_some_and(|(index, offset)| {
            self.globals.bound[index].initialized.contains_access(offset, 1)
        })
    }

    /// The unwritten bytes that a read has met, from the start of their element, unless that is all of it.
    fn gap_in_element(&self, instruction: Instruction, address: Address) -> Option<Range<usize>> {
        let element_bytes = self.naming(instruction.space, address.buffer).element_bytes();
        let (initialized, origin, len) = if instruction.space == MemorySpace::Shared {
            let array = &self.shared[address.buffer];
            (&array.initialized, 0, array.bytes.len())
        } else {
            let (index, origin) = self.globals.parameters[address.buffer].target?;
            (&self.globals.bound[index].initialized, origin, self.globals.bound[index].len)
        };
        let read = origin.wrapping_add(address.offset);
        let start = read.checked_sub(address.offset % element_bytes)?;
        let gaps = initialized.runs(start..len.min(start + element_bytes), false);
        let gap = gaps.into_iter().find(|gap| gap.end > read)?;
        (gap.len() < element_bytes).then(|| gap.start - start..gap.end - start)
    }

    pub(in crate::kernel) fn too_much_shared(&mut self, site: Caller, bytes: usize, limit: usize) {
        self.faults.halted = true;
        self.fault(Kind::InvalidLaunch, [self.caller; 2], 0, |machine| {
            Finding::new(
                Kind::InvalidLaunch,
                format!("`{}` {}", machine.name, too_much_shared(bytes, limit)),
            )
            .label(Site::from(site), "this array passes the limit")
            .help(too_much_shared_help(machine.language))
        });
    }
}
