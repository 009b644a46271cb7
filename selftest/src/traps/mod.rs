//! Each way in which the compiler could spoil a kernel, checked on the generated PTX.

mod arrays;
mod kernels;

use std::fs;

use anyhow::{Context, ensure};
use common::Lab;
use common::harness::{Test, ptx_of};
use warplab::emulator::{Config, Report};
use warplab::prelude::DeviceBuffer;
use warplab::{Error, Launch, RustPtx, Session};

const TIMED: &str = "kernels.rs/fast.ptx";

/// A name, a kernel, and how often each of some texts must occur in that kernel's PTX.
type Trap = (&'static str, &'static str, &'static [(&'static str, usize)]);

const TRAPS: [Trap; 15] = [
    ("a_barrier_is_not_copied_into_branches", "barrier_between_two_guards", &[("bar.sync", 1)]),
    (
        "a_helper_with_a_barrier_is_inlined_once",
        "barrier_in_a_helper",
        &[("bar.sync", 1), ("shfl.sync", 1), ("call", 0)],
    ),
    ("asm_is_not_copied_into_branches", "asm_between_two_guards", &[("fence.acq_rel.gpu", 1)]),
    (
        "accesses_survive_barriers",
        "accesses_across_barriers",
        &[("st.shared", 2), ("ld.shared", 1), ("st.global", 3), ("ld.global", 1)],
    ),
    (
        "a_flag_is_loaded_on_every_pass",
        "wait_for_a_flag",
        &[("ld.acquire.gpu.global", 1), ("st.release.gpu.global", 1), ("bra", 1)],
    ),
    ("shared_memory_is_allocated_once", "helper_called_twice", &[(".shared .align", 1)]),
    (
        "buffers_are_known_to_be_global",
        "buffers_in_a_struct",
        &[("ld.global", 2), ("st.global", 1)],
    ),
    (
        "shared_and_constant_accesses_are_direct",
        "every_kind_of_index",
        &[("st.shared", 2), ("ld.shared", 3), ("ld.const", 2), ("cvta.shared", 0)],
    ),
    (
        "a_product_and_a_sum_are_fused",
        "buffers_in_a_struct",
        &[("fma.rn.f32", 1), ("mul.rn.f32", 0), ("mul.f32", 0)],
    ),
    (
        "a_loop_is_unrolled_into_registers",
        "unrolled",
        &[("bar.sync", 50), ("bra", 0), (".local", 0)],
    ),
    (
        "four_floats_move_at_once",
        "unrolled",
        &[("ld.global.v", 50), ("st.global.v", 50), ("ld.global.b", 0)],
    ),
    ("launch_bounds_reach_the_entry", "unrolled", &[(")\n.maxntid 128\n.minnctapersm 3\n{", 1)]),
    ("sine_and_cosine_exist", "sines", &[("sin.approx", 1), (".maxnreg 40", 1)]),
    (
        "a_struct_moves_by_its_alignment",
        "whole_structs",
        &[("ld.global", 4), ("st.shared", 1), ("ld.shared", 1), ("st.global", 1), (".local", 0)],
    ),
    (
        "a_field_moves_alone",
        "single_fields",
        &[
            ("ld.global", 1),
            ("st.shared", 1),
            ("ld.shared", 1),
            ("st.global", 1),
            ("st.global.b8", 1),
            (".local", 0),
        ],
    ),
];

pub fn tests(lab: &'static Lab) -> Vec<Test> {
    let counted = TRAPS.map(|(name, kernel, counts)| {
        on_ptx(lab, name, TIMED, move |ptx| {
            let entry = entry(ptx, kernel)?;
            for &(text, expected) in counts {
                let found = entry.matches(text).count();
                ensure!(
                    found == expected,
                    "`{text}` occurs {found} times, not {expected}, in\n{entry}"
                );
            }
            // An access that names no memory space is a generic one, at half the speed.
            let is_generic = |line: &&str| {
                ["ld.b", "ld.v", "st.b", "st.v"].iter().any(|start| line.trim().starts_with(start))
            };
            // The accurate cosine has a few on the thread's own stack.
            ensure!(
                entry.lines().filter(is_generic).all(|line| line.contains("[%SP")),
                "a generic access in\n{entry}"
            );
            Ok(())
        })
    });
    let others = [
        on_ptx(lab, "plain_loops_keep_arrays_in_registers", "arrays.rs/fast.ptx", |ptx| {
            for kernel in [
                "by_index",
                "by_iterator",
                "flattened",
                "in_chunks",
                "with_barriers",
                "left_early",
                "triangular",
                "adapters",
            ] {
                let entry = entry(ptx, kernel)?;
                ensure!(
                    !entry.contains(".local") && !entry.contains("call"),
                    "`{kernel}` has local memory"
                );
            }
            Ok(())
        }),
        on_ptx(lab, "a_loop_over_no_array_is_not_written_out", "arrays.rs/fast.ptx", |ptx| {
            let sines = entry(ptx, "without_an_array")?.matches("sin.approx").count();
            ensure!(sines == 32, "the loop's body stands {} times", sines / 32);
            Ok(())
        }),
        on_ptx(lab, "debug_info_is_only_line_numbers", TIMED, |ptx| {
            ensure!(ptx.contains("\"selftest/src/traps/kernels.rs\"") && ptx.contains("\t.loc\t"));
            ensure!(
                ptx.contains(".target sm_70\n") && !ptx.contains(".debug_info"),
                "ptxas rejects full debug info"
            );
            Ok(())
        }),
        on_ptx(lab, "an_entry_starts_on_its_signatures_line", TIMED, |ptx| {
            let kernel = "barrier_between_two_guards(";
            let line = include_str!("kernels.rs").lines().position(|line| line.contains(kernel));
            let (_, code) = ptx.split_once(&format!(".entry {kernel}")).context("no such entry")?;
            let first =
                code.lines().find(|line| line.trim().starts_with(".loc")).context("no lines")?;
            let found = first.split_whitespace().nth(2).and_then(|number| number.parse().ok());
            ensure!(found == line.map(|line| line + 1), "{first}");
            Ok(())
        }),
        on_ptx(lab, "the_timed_build_checks_no_bounds", TIMED, |ptx| {
            ensure!(!ptx.contains("__assertfail"));
            Ok(())
        }),
        on_ptx(lab, "the_checked_build_checks_bounds", "kernels.rs/checked.ptx", |ptx| {
            ensure!(entry(ptx, "buffers_in_a_struct")?.contains("__assertfail"));
            ensure!(entry(ptx, "barrier_between_two_guards")?.matches("bar.sync").count() == 1);
            Ok(())
        }),
    ];
    let counters = Test::new("ptx::the_emulator_counts_the_accesses_to_structs", || {
        // Each of these accesses is one request of the one warp, as the traps above find in the PTX.
        let whole = requests(|launch| {
            kernels::whole_structs(
                launch,
                &DeviceBuffer::zeroed(32)?,
                &mut DeviceBuffer::zeroed(32)?,
            )
        })?;
        ensure!(whole == [(4, 64), (1, 4), (1, 4), (1, 16)], "{whole:?}");
        let fields =
            requests(|launch| kernels::single_fields(launch, &mut DeviceBuffer::zeroed(32)?, 1))?;
        ensure!(fields == [(1, 16), (1, 4), (1, 4), (1, 16)], "{fields:?}");
        Ok(())
    });
    counted.into_iter().chain(others).chain([counters]).collect()
}

/// The requests and the cost of one warp's global loads, shared stores, shared loads and global stores.
fn requests(run: fn(Launch<'_>) -> warplab::Result<()>) -> anyhow::Result<[(u64, u64); 4]> {
    let session = Session::emulated(Config::default()).map_err(Error::into_anyhow)?;
    run(Launch::new(1, 32)).map_err(Error::into_anyhow)?;
    let Report { findings, counters, .. } = session.finish();
    ensure!(findings.is_empty(), "{findings:#?}");
    let traffic = [
        counters.global_loads,
        counters.shared_stores,
        counters.shared_loads,
        counters.global_stores,
    ];
    Ok(traffic.map(|traffic| (traffic.requests, traffic.cost)))
}

fn on_ptx(
    lab: &'static Lab,
    name: &str,
    file: &'static str,
    check: impl FnOnce(&str) -> anyhow::Result<()> + Send + 'static,
) -> Test {
    Test::skippable(format!("ptx::{name}"), move || {
        let out_dir = match ptx_of(lab) {
            Ok(RustPtx::Built(folder)) => folder,
            Ok(RustPtx::Embedded) => env!("OUT_DIR").into(),
            Err(skipped) => return Ok(Some(skipped)),
        };
        check(&fs::read_to_string(out_dir.join("kernels/src/traps").join(file))?).map(|()| None)
    })
}

/// A kernel's PTX, without its comments and line numbers.
fn entry(ptx: &str, kernel: &str) -> anyhow::Result<String> {
    let (_, rest) = ptx
        .split_once(&format!(".entry {kernel}("))
        .with_context(|| format!("no entry `{kernel}`"))?;
    let lines = rest
        .lines()
        .take_while(|line| *line != "}")
        .filter(|line| !line.trim().starts_with(".loc") || line.contains(".local"));
    Ok(lines
        .map(|line| line.split("//").next().unwrap_or("").trim_end())
        .collect::<Vec<_>>()
        .join("\n"))
}
