//! PTX that no compiler would emit gets an error or a report, and never a panic of ours.

use libtest_mimic::Trial;
use warplab_emulator::{Config, Device, Kind, Language};
use warplab_ptx::{MAX_BYTES, MAX_NESTING, Module};

/// It has a little of everything that the parser reads.
const SAMPLE: &str = include_str!("sample.ptx");
const DAMAGED_COPIES: usize = 3000;

pub fn trials() -> Vec<Trial> {
    let tests: [(&str, fn()); 5] = [
        ("the_sample_runs_however_its_lines_end", the_sample_runs_however_its_lines_end),
        ("errors_name_their_line_and_cause", errors_name_their_line_and_cause),
        ("limits_are_kept", limits_are_kept),
        ("every_start_of_the_sample", every_start_of_the_sample),
        ("random_damage", random_damage),
    ];
    let trial = |(name, test): (&str, fn())| {
        Trial::test(format!("damaged::{name}"), move || {
            test();
            Ok(())
        })
    };
    tests.map(trial).into()
}

/// What the sample's kernel prints, if `text` is still that much of a module.
fn try_to_run(text: &str) -> Option<String> {
    let module = Module::parse(text)
        .inspect_err(|error| assert!(error.line <= text.lines().count() + 1, "{error}"));
    let (mut device, config) = (
        Device::default(),
        Config { step_limit: 1 << 14, memory_bytes: 1 << 20, ..Config::default() },
    );
    device.start(config.clone());
    let loaded = module.ok()?.load(&mut device, Language::Cpp).ok()?;
    loaded.kernel("sample")?;
    let report = super::run(&mut device, loaded, "sample", &[1, 2, 16], config);
    // The emulator takes a panic within a launch for the kernel's own.
    let ours = report
        .findings
        .iter()
        .find(|found| found.kind == Kind::Panic && found.message.contains("panicked"));
    assert_eq!(ours, None, "{text}");
    Some(report.printed)
}

fn the_sample_runs_however_its_lines_end() {
    for text in [SAMPLE.to_owned(), SAMPLE.replace('\n', "\r\n"), format!("{SAMPLE}\0\0")] {
        assert_eq!(try_to_run(&text).unwrap(), "20\n20\n");
    }
}

fn errors_name_their_line_and_cause() {
    let error = |from, to| Module::parse(&SAMPLE.replacen(from, to, 1)).unwrap_err().to_string();
    let line = |of: &str| SAMPLE.lines().position(|line| line.contains(of)).unwrap() + 1;
    for (from, to, cause) in [
        (".version", "\u{7f}ELF", "expected `.version`, and found `\\u{7f}`"),
        (".address_size 64", ".address_size 32", "expected `64`, and found `32`"),
        ("bra again;", "bra nowhere;", "`nowhere` is not declared"),
        (".align 8 .b8 depot", ".align 6 .b8 depot", "an alignment of 6 is no power of two"),
        ("[4] = {", "[2] = {", "`format` is given more values than it holds"),
    ] {
        assert_eq!(
            error(from, to),
            format!("cannot read the PTX, at its line {}: {cause}", line(from))
        );
    }
}

fn limits_are_kept() {
    let mut device = Device::default();
    device.start(Config { memory_bytes: 1000, ..Config::default() });
    let variables =
        Module::parse(".version 8.0 .global .b8 first[600]; .global .b8 second[600];").unwrap();
    let error = variables.load(&mut device, Language::Cpp).err().unwrap().reason;
    assert!(
        error.contains("`second` has 600 bytes, which is more than the device has left"),
        "{error}"
    );

    let nested =
        |depth| format!(".version 8.0 .entry k() {}{}", "{".repeat(depth), "}".repeat(depth));
    assert!(Module::parse(&nested(MAX_NESTING)).is_ok());
    for depth in [MAX_NESTING + 1, 1_000_000] {
        assert!(
            Module::parse(&nested(depth)).unwrap_err().message.contains("nested more than 64 deep")
        );
    }
    assert!(
        Module::parse(&" ".repeat(MAX_BYTES + 1))
            .unwrap_err()
            .message
            .contains("more than 128 MiB")
    );
}

fn every_start_of_the_sample() {
    let kernel_end = SAMPLE.find("\n}\n.file").unwrap() + 2;
    for len in 0..SAMPLE.len() {
        assert!(try_to_run(&SAMPLE[..len]).is_none() || len >= kernel_end, "{len}");
    }
}

fn random_damage() {
    let is_mark = |c: char| c.is_ascii_punctuation() && !"%_$".contains(c);
    let pieces: Vec<_> =
        SAMPLE.split_inclusive(|c: char| c.is_whitespace() || is_mark(c)).collect();
    let extremes = ["0;", "-1,", "4294967295]", "18446744073709551615;", "{},", "_,", "é", "\0"];
    let mut rng = fastrand::Rng::with_seed(1);
    let mut still_ran = 0;
    for _ in 0..DAMAGED_COPIES {
        let mut copy = pieces.clone();
        let (at, other) = (rng.usize(..copy.len()), rng.usize(..copy.len()));
        // A piece that ends alike often keeps the syntax whole, and so gets past the parser.
        let alike = pieces
            .iter()
            .chain(&extremes)
            .filter(|piece| piece.chars().last() == copy[at].chars().last());
        match rng.u8(..8) {
            0 => copy[at] = "",
            1 => copy.swap(at, other),
            2 => copy[at] = extremes[other % extremes.len()],
            _ => copy[at] = rng.choice(alike.collect::<Vec<_>>()).unwrap(),
        }
        still_ran += usize::from(try_to_run(&copy.concat()).is_some());
    }
    assert!((DAMAGED_COPIES / 10..DAMAGED_COPIES).contains(&still_ran), "{still_ran}");
}
