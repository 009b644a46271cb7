//! Ordinary Rust keeps its meaning through the macros' rewriting.

use warplab::prelude::*;

super::checks!(
    every_form_of_assignment,
    arrays_of_borrowed_rows,
    unrolled_loops,
    structs_traits_and_closures,
    an_instance_that_was_not_compiled
);

#[kernel]
fn assign(mut x: Global<i32>, order: Global<usize>) {
    x[0] = 7;
    x[1] = x[0] * 2;
    x[order[0]] += x[1];
    (x[0], x[1]) = (x[1], x[0]);
    [x[3], _] = [x[2] - 1, 0];
    x[3] <<= 2;
    x[3] %= 50;

    let mut local = [[0; 2]; 3];
    local[1][0] = x[3];
    local[1][1] -= local[1][0];
    local[2].fill(4);
    for value in &mut local[0] {
        *value = x[0].min(9);
    }
    let mut halves = [x.slice(..4), x.slice(4..)];
    halves[1][0] = local[1][1] + local[2][1];
    halves[1].store(1, local[..1].total());
    assert!(x[5] > 0);
}

#[device]
trait Total {
    fn total(&self) -> i32;
}

#[device]
impl Total for [[i32; 2]] {
    fn total(&self) -> i32 {
        self.iter().map(|pair| pair[0] + pair[1]).sum()
    }
}

fn every_form_of_assignment() -> Result<()> {
    let mut x = DeviceBuffer::from_slice(&[1; 6])?;
    assign(Launch::new(1, 1), &mut x, &DeviceBuffer::from_slice(&[2])?)?;
    assert_eq!(x.as_host_vec()?, [14, 7, 15, 6, -2, 18]);
    Ok(())
}

#[device]
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
struct Corner {
    row: usize,
}

// `#[device]` must not get in the way of these two.
#[device]
// SAFETY: it is one number.
unsafe impl warplab::Element for Corner {}
// SAFETY: as above.
unsafe impl warplab::cust::memory::DeviceCopy for Corner {}

#[device]
fn bump(rows: [&mut [i32; 2]; 2], corner: Corner) {
    rows[corner.row][1] += 10;
}

#[kernel]
fn through_borrows(mut x: Global<i32>, corner: Corner) {
    let (mut upper, mut lower) = ([1, 2], [3, 4]);
    let rows = [&mut upper, &mut lower];
    rows[corner.row][0] = 7;
    bump(rows, corner);
    x.store4(0, [upper[0], upper[1], lower[0], lower[1]]);
}

fn arrays_of_borrowed_rows() -> Result<()> {
    let mut x = DeviceBuffer::zeroed(4)?;
    through_borrows(Launch::new(1, 1), &mut x, Corner { row: 1 })?;
    assert_eq!(x.as_host_vec()?, [1, 2, 7, 14]);
    Ok(())
}

/// Depends on the order of its loops' passes.
#[device]
fn digest<const N: usize>(count: usize) -> u64 {
    let mut digest = 0u64;
    let mut add = |value: usize| digest = digest.wrapping_mul(31).wrapping_add(value as u64 + 1);
    #[unroll]
    for i in 2..=N {
        if i == 4 {
            continue;
        }
        #[unroll]
        for j in (0..7).step_by(3).rev() {
            add(i * j);
        }
    }
    #[unroll(4)]
    for i in 0..count {
        for j in 0.. {
            if j > i {
                break;
            }
            add(j);
        }
    }
    digest
}

#[kernel]
fn unroll(mut out: Global<u64>) {
    out[thread_idx().x] = digest::<13>(thread_idx().x);
}

fn unrolled_loops() -> Result<()> {
    let mut out = DeviceBuffer::zeroed(10)?;
    unroll(Launch::new(1, 10), &mut out)?;
    // On the host, `#[unroll]` leaves a plain loop.
    assert_eq!(out.as_host_vec()?, (0..10).map(digest::<13>).collect::<Vec<_>>());
    Ok(())
}

#[device]
#[derive(Clone, Copy)]
enum Sign {
    Keep,
    Flip,
}

/// Its fields need padding.
#[device]
#[derive(Clone, Copy)]
struct Line {
    is_on: bool,
    slope: f64,
    offsets: [u8; 3],
    sign: Sign,
}

#[device]
impl Line {
    fn at(&self, x: Global<f64>, i: usize) -> Option<f64> {
        let value = self.is_on.then(|| self.slope * x[i])? + f64::from(self.offsets[i]);
        Some(if matches!(self.sign, Sign::Flip) { -value } else { value })
    }
}

const fn twice(count: usize) -> usize {
    2 * count
}

const OUTPUTS: usize = twice(2);

#[kernel(max_threads = OUTPUTS)]
fn apply(is_first: bool, lines: [Line; 2], x: Global<f64>, launch: u8, mut out: Global<f64>) {
    let t = thread_idx().x;
    if t == OUTPUTS - 1 {
        return;
    }
    out[t] = lines[usize::from(!is_first)].at(x, t).unwrap_or(launch.into());
}

fn structs_traits_and_closures() -> Result<()> {
    let on = Line { is_on: true, slope: 0.5, offsets: [10, 20, 30], sign: Sign::Flip };
    let lines = [on, Line { is_on: false, sign: Sign::Keep, ..on }];
    let (x, mut out) =
        (DeviceBuffer::from_slice(&[2.0, 4.0, 6.0])?, DeviceBuffer::zeroed(OUTPUTS)?);
    apply(Launch::new(1, OUTPUTS), true, lines, &x, 9, &mut out)?;
    assert_eq!(out.as_host_vec()?, [-11.0, -22.0, -33.0, 0.0]);
    apply(Launch::new(1, OUTPUTS), false, lines, &x, 9, &mut out)?;
    assert_eq!(out.as_host_vec()?, [9.0, 9.0, 9.0, 0.0]);
    Ok(())
}

#[kernel(instances(<1>))]
fn only_one<const N: usize>() {}

fn an_instance_that_was_not_compiled() -> Result<()> {
    let error = only_one::<2>(Launch::new(1, 1)).unwrap_err().to_string();
    assert!(
        error.contains("`only_one` was not compiled for `<2>`") && error.contains("language.rs"),
        "{error}"
    );
    only_one::<1>(Launch::new(1, 1))
}
