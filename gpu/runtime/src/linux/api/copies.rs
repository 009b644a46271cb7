//! Copies and fills. `stream` is `None` for a plain call, and is the handle of an asynchronous one.

use std::{ptr, slice};

use warplab_emulator::{Finding, Kind, MemoryKind, Site, StreamId, is_device_address};

use super::memory::{Extent, Pitched};
use crate::linux::call::Call;
use crate::linux::failure::{Code, Failure, Outcome, invalid, require};
use crate::linux::heap;

/// The values of `cudaMemcpyKind`.
const HOST_TO_DEVICE: u32 = 1;
const DEVICE_TO_HOST: u32 = 2;
pub const DEVICE_TO_DEVICE: u32 = 3;
const INFERRED: u32 = 4;

const ALLOCATE: &str = ". Device memory comes from `cudaMalloc`";

/// `cudaMemcpy3DParms`.
#[repr(C)]
pub struct Copy3d {
    from: Side,
    to: Side,
    extent: Extent,
    direction: u32,
}

#[repr(C)]
struct Side {
    array: usize,
    position: Extent,
    memory: Pitched,
}

impl Pitched {
    /// The rows of a two-dimensional call.
    pub fn rows(address: u64, pitch: usize) -> Self {
        Self { address, pitch, width: pitch, height: 0 }
    }

    fn at(&self, Extent { x, y, z }: Extent) -> u64 {
        let row = z.saturating_mul(self.height).saturating_add(y);
        self.address.saturating_add(row.saturating_mul(self.pitch).saturating_add(x) as u64)
    }

    /// The bytes from the first of `extent` to its last.
    fn span(&self, Extent { x, y, z }: Extent) -> usize {
        (self.at(Extent { x, y: y - 1, z: z - 1 }) - self.address) as usize
    }
}

impl Extent {
    pub fn flat(x: usize, y: usize) -> Self {
        Self { x, y, z: 1 }
    }

    fn is_empty(self) -> bool {
        [self.x, self.y, self.z].contains(&0)
    }

    /// Its runs of adjacent bytes, as positions and lengths: one, if no side has gaps between its rows.
    fn runs(self, sides: &[Pitched]) -> impl Iterator<Item = (Self, usize)> + use<> {
        let all = self.x.saturating_mul(self.y).saturating_mul(self.z);
        let is_dense = sides.iter().all(|side| side.span(self) == all);
        let Self { x, y, z } = if is_dense { Self::flat(all, 1) } else { self };
        (0..z).flat_map(move |z| (0..y).map(move |y| (Self { x: 0, y, z }, x)))
    }
}

/// For a copy whose direction asks for device memory on a side that is the host's.
fn advice_on_direction(sides: [Pitched; 2]) -> &'static str {
    match sides.map(|side| is_device_address(side.address)) {
        [true, false] => ". The destination comes first, so this copy is `cudaMemcpyHostToDevice`",
        [false, true] => ". The destination comes first, so this copy is `cudaMemcpyDeviceToHost`",
        _ => ALLOCATE,
    }
}

impl Call<'_> {
    pub fn copy(
        &mut self,
        to: u64,
        from: u64,
        len: usize,
        direction: u32,
        stream: Option<usize>,
    ) -> Outcome {
        let sides = [to, from].map(|address| Pitched::rows(address, len));
        self.copy_rows(sides, Extent::flat(len, 1), direction, stream)
    }

    pub fn copy_3d(&mut self, copy: Option<&Copy3d>, stream: Option<usize>) -> Outcome {
        let copy = copy.ok_or_else(|| invalid("the parameters are null"))?;
        if copy.from.array != 0 || copy.to.array != 0 {
            return Err(Failure::Unsupported("a copy with a `cudaArray`".to_owned()));
        }
        let sides = [&copy.to, &copy.from]
            .map(|side| Pitched { address: side.memory.at(side.position), ..side.memory });
        self.copy_rows(sides, copy.extent, copy.direction, stream)
    }

    pub fn copy_rows(
        &mut self,
        sides: [Pitched; 2],
        extent: Extent,
        direction: u32,
        stream: Option<usize>,
    ) -> Outcome {
        let stream = self.begin(stream)?;
        if direction > INFERRED {
            return Err(
                Code::InvalidMemcpyDirection.because("the direction is no `cudaMemcpyKind`")
            );
        }
        if extent.is_empty() {
            return Ok(());
        }
        let [to, from] = sides;
        let to_device = matches!(direction, HOST_TO_DEVICE | DEVICE_TO_DEVICE);
        let from_device = matches!(direction, DEVICE_TO_HOST | DEVICE_TO_DEVICE);
        let advice = advice_on_direction(sides);
        let kinds = [
            self.check_side("destination", to, extent, to_device.then_some(advice))?,
            self.check_side("source", from, extent, from_device.then_some(advice))?,
        ];
        let plain = self.stream(0)?.id;
        self.device.as_one_copy(|device| {
            extent.runs(&sides).try_for_each(|(position, len)| {
                let (to, from) = (to.at(position), from.at(position));
                let (target, source) = (to as *mut u8, from as *const u8);
                match kinds {
                    [Some(_), Some(_)] => device.copy(to, from, len, stream),
                    [Some(_), None] => {
                        // SAFETY: see the module.
                        device.upload(to, unsafe { slice::from_raw_parts(source, len) }, stream)
                    }
                    // SAFETY: see the module.
                    [None, Some(_)] => device.download(
                        unsafe { slice::from_raw_parts_mut(target, len) },
                        from,
                        stream,
                    ),
                    [None, None] => {
                        device.wait_for_stream(stream.unwrap_or(plain))?;
                        // SAFETY: see the module.
                        unsafe { ptr::copy(source, target, len) };
                        Ok(())
                    }
                }
            })
        })?;
        Ok(())
    }

    /// The kind of memory that one side of a copy is in; `None` for pageable host memory. If it must be on
    /// the device, `advice` is what to say where it is not.
    fn check_side(
        &mut self,
        which: &str,
        side: Pitched,
        extent: Extent,
        advice: Option<&str>,
    ) -> Outcome<Option<MemoryKind>> {
        if extent.x > side.pitch {
            let reason =
                format!("the {which}'s pitch is {}, and a row has {} bytes", side.pitch, extent.x);
            return Err(Code::InvalidPitchValue.because(reason));
        }
        let freed = self.device.check_not_freed(side.address);
        freed.map_err(|error| Failure::Found { code: error.code as u32 })?;
        let (len, found) = (side.span(extent), self.device.room_at(side.address));
        let problem = match found {
            Some((_, room)) if len > room => {
                format!("has room for {room} bytes, and {len} are asked for")
            }
            Some((kind, _)) => return Ok(Some(kind)),
            None if side.address == 0 => "is null".to_owned(),
            None if is_device_address(side.address) => "is in no live allocation".to_owned(),
            None if let Some(advice) = advice => {
                format!("must be device memory here, and is the host's{advice}")
            }
            None if isize::try_from(len).is_err() => format!("cannot have {len} bytes"),
            None => match heap::room_at(side.address).filter(|&room| len > room) {
                Some(room) => return Err(self.report_overrun(which, len, room)),
                None => return Ok(None),
            },
        };
        Err(invalid(format!("the {which} {problem}")))
    }

    /// NVIDIA's runtime cannot see this, and would make the copy. So it is a finding, and not only an error.
    fn report_overrun(&mut self, which: &str, len: usize, room: usize) -> Failure {
        let reason = format!("the {which} has room for {room} bytes, and {len} are asked for");
        let message = format!("`{}` overruns the host's memory", self.name);
        let finding = Finding::new(Kind::OutOfBounds, message)
            .label(self.caller.map(Site::from), reason.clone())
            .help("`malloc` and copies count bytes, as in `n * sizeof(float)`; `new` and `std::vector` count elements");
        self.device.report_finding(finding);
        invalid(reason)
    }

    pub fn fill(&mut self, to: u64, value: i32, len: usize, stream: Option<usize>) -> Outcome {
        self.fill_rows(Pitched::rows(to, len), value, Extent::flat(len, 1), stream)
    }

    pub fn fill_rows(
        &mut self,
        to: Pitched,
        value: i32,
        extent: Extent,
        stream: Option<usize>,
    ) -> Outcome {
        let stream = self.begin(stream)?;
        if extent.is_empty() {
            return Ok(());
        }
        require(extent.x <= to.pitch, "a row is longer than the pitch")?;
        self.check_side("destination", to, extent, Some(ALLOCATE))?;
        for (position, len) in extent.runs(&[to]) {
            self.device.fill(to.at(position), &[value as u8], len, stream)?;
        }
        Ok(())
    }

    pub fn copy_to_symbol(
        &mut self,
        symbol: usize,
        from: u64,
        len: usize,
        offset: usize,
        direction: u32,
        stream: Option<usize>,
    ) -> Outcome {
        let to = self.within_symbol(symbol, offset, len, direction, HOST_TO_DEVICE)?;
        self.copy(to, from, len, direction, stream)
    }

    pub fn copy_from_symbol(
        &mut self,
        to: u64,
        symbol: usize,
        len: usize,
        offset: usize,
        direction: u32,
        stream: Option<usize>,
    ) -> Outcome {
        let from = self.within_symbol(symbol, offset, len, direction, DEVICE_TO_HOST)?;
        self.copy(to, from, len, direction, stream)
    }

    fn within_symbol(
        &mut self,
        symbol: usize,
        offset: usize,
        len: usize,
        direction: u32,
        usual: u32,
    ) -> Outcome<u64> {
        let (address, bytes) = self.state.modules.variable(symbol, self.device)?;
        let reason = format!(
            "the variable has {bytes} bytes, and {len} from byte {offset} on are asked for"
        );
        require(offset.saturating_add(len) <= bytes, &reason)?;
        if ![usual, DEVICE_TO_DEVICE, INFERRED].contains(&direction) {
            return Err(Code::InvalidMemcpyDirection.because("the variable is on the device"));
        }
        Ok(address + offset as u64)
    }

    fn begin(&mut self, stream: Option<usize>) -> Outcome<Option<StreamId>> {
        self.announce()?;
        let plain = self.stream(0)?.id;
        self.device.set_plain_stream(plain);
        stream.map(|handle| Ok(self.stream(handle)?.id)).transpose()
    }
}
