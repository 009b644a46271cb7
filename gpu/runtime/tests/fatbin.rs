//! The parser of fat binaries, on sound ones and on damaged ones.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use warplab_runtime::fatbin::{Error, length, ptx};

const PTX: u16 = 1;
const MACHINE_CODE: u16 = 2;

fn entry(kind: u16, flags: u64, longer_header: usize, payload: &[u8]) -> Vec<u8> {
    let (header_bytes, padded) = (64 + longer_header, payload.len().next_multiple_of(8));
    let mut entry = vec![0; header_bytes];
    entry[..2].copy_from_slice(&kind.to_le_bytes());
    entry[4..8].copy_from_slice(&(header_bytes as u32).to_le_bytes());
    entry[8..16].copy_from_slice(&(padded as u64).to_le_bytes());
    entry[40..48].copy_from_slice(&flags.to_le_bytes());
    entry.extend(payload);
    entry.resize(header_bytes + padded, 0);
    entry
}

fn fat_binary(entries: &[Vec<u8>]) -> Vec<u8> {
    let entries = entries.concat();
    let header = [0x50, 0xED, 0x55, 0xBA, 1, 0, 16, 0];
    [&header, &(entries.len() as u64).to_le_bytes(), &entries[..]].concat()
}

/// A fat binary with machine code on both sides of its PTX, and that PTX.
fn sound() -> impl Strategy<Value = (Vec<u8>, String)> {
    let code = || vec(any::<u8>(), 0..40).prop_map(|code| entry(MACHINE_CODE, 0x11, 0, &code));
    (vec(code(), 0..3), vec(b' '..=b'~', 0..60), 0..50usize, vec(code(), 0..2)).prop_map(
        |(before, text, longer, after)| {
            let entries = [before, vec![entry(PTX, 0x11, longer, &text)], after].concat();
            (fat_binary(&entries), String::from_utf8(text).unwrap())
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::with_cases(500)
    })]

    #[test]
    fn the_ptx_is_found_whatever_surrounds_it((binary, text) in sound(), tail in vec(any::<u8>(), 0..20)) {
        prop_assert_eq!(length(&binary[..16]), Ok(binary.len()));
        let followed = [binary, tail].concat();
        prop_assert_eq!(ptx(&followed), Ok(&*text));
    }

    #[test]
    fn one_that_is_cut_short_is_refused((binary, _) in sound(), cut: Index) {
        prop_assert!(ptx(&binary[..cut.index(binary.len())]).is_err());
    }

    #[test]
    fn damage_gives_an_error_or_text_from_within(
        (mut binary, _) in sound(),
        damage in vec((any::<Index>(), prop_oneof![Just(0), Just(0xFF), any::<u8>()]), 1..12),
    ) {
        for (place, byte) in damage {
            *place.get_mut(&mut binary) = byte;
        }
        if let Ok(text) = ptx(&binary) {
            let within = binary[..length(&binary).unwrap()].as_ptr_range();
            prop_assert!(text.as_bytes().as_ptr_range().end <= within.end);
        }
    }
}

#[test]
fn each_refusal_names_its_cause() {
    let mut endless = entry(MACHINE_CODE, 0, 0, b"");
    endless[4..8].fill(0);
    let mut overflowing = entry(PTX, 0, 0, b"");
    overflowing[8..16].fill(0xFF);
    for (binary, error) in [
        (b"\x7FELF and more than a header".to_vec(), Error::NotAFatBinary),
        (fat_binary(&[entry(MACHINE_CODE, 0, 0, b"code")]), Error::NoPtx),
        (fat_binary(&[entry(PTX, 0x8011, 0, b"packed")]), Error::Compressed),
        (fat_binary(&[entry(PTX, 0, 0, b"\xFF")]), Error::Damaged),
        (fat_binary(&[endless]), Error::Damaged),
        (fat_binary(&[overflowing]), Error::Damaged),
    ] {
        assert_eq!(ptx(&binary), Err(error));
    }
}
