//! Runs generated programs, which try each supported instruction on edge cases and random operands, and
//! compares their results with those that an H100 gave.
//!
//! On such a card, this records them in the folder `h100`, or only the topic that the variable `TOPIC` names:
//!
//! ```sh
//! cargo test -p warplab-ptx --test recorded -- --ignored record
//! ```

mod approximate;
mod arithmetic;
mod emulated;
mod gpu;
mod library;
mod memory;
mod operands;
mod program;
mod summary;
mod tensor;
mod warps;

use std::fs;

use program::Program;
use summary::Summary;

type Topic = (&'static str, fn() -> Vec<Program>);

const ARITHMETIC: Topic = ("arithmetic", arithmetic::programs);
const MEMORY: Topic = ("memory", memory::programs);
const TENSOR: Topic = ("tensor", tensor::programs);
const TRANSPOSED: Topic = ("transposed", tensor::transposed_products);
const WARPS: Topic = ("warps", warps::programs);

const FOLDER: &str = "tests/recorded/h100";

fn path_of(topic: &str) -> String {
    format!("{FOLDER}/{topic}.txt")
}

fn compare((topic, programs): Topic) {
    let ours = Summary::of(&programs(), emulated::run);
    let recorded = fs::read_to_string(path_of(topic)).unwrap();
    let differences = ours.differences_from(&Summary::parse(&recorded));
    assert!(
        differences.is_empty(),
        "the emulator and the H100 differ:\n{}",
        differences.join("\n")
    );
}

/// Its programs follow the list of supported opcodes, so a new one fails here until it is recorded.
#[test]
fn arithmetic_is_as_on_an_h100() {
    compare(ARITHMETIC);
}

#[test]
fn memory_is_as_on_an_h100() {
    compare(MEMORY);
}

#[test]
fn tensor_cores_are_as_on_an_h100() {
    compare(TENSOR);
}

#[test]
fn transposed_operands_are_as_on_an_h100() {
    compare(TRANSPOSED);
}

#[test]
fn warps_are_as_on_an_h100() {
    compare(WARPS);
}

#[test]
#[ignore = "it needs an H100, and replaces the recording"]
fn record() {
    let card = gpu::open();
    fs::create_dir_all(FOLDER).unwrap();
    let wanted = std::env::var("TOPIC").unwrap_or_default();
    let topics = [ARITHMETIC, MEMORY, TENSOR, TRANSPOSED, WARPS].into_iter();
    for (topic, programs) in topics.filter(|(topic, _)| topic.contains(&wanted)) {
        let summary = Summary::of(&programs(), |program| gpu::run(program).unwrap());
        fs::write(path_of(topic), format!("# {card}\n{summary}")).unwrap();
    }
}
