use proptest::collection::vec;
use proptest::prelude::*;

use super::*;
use lab_task::strategy;

/// A file of this version, with the header that NumPy would write.
fn file(version: u8, descr: &str, is_fortran: bool, shape: &str, data: &[u8]) -> Vec<u8> {
    let order = if is_fortran { "True" } else { "False" };
    let text = format!("{{'descr': {descr}, 'fortran_order': {order}, 'shape': {shape}, }}\n");
    let length = (text.len() as u32).to_le_bytes();
    let length = &length[..if version == 1 { 2 } else { 4 }];
    [b"\x93NUMPY", &[version, 0][..], length, text.as_bytes(), data].concat()
}

fn with_file<T>(bytes: &[u8], use_it: impl FnOnce(&Path) -> T) -> T {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("data.npy");
    std::fs::write(&path, bytes).unwrap();
    use_it(&path)
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: Result<T>, cause: &str) {
    let message = format!("{:#}", result.unwrap_err());
    assert!(message.contains("data.npy") && message.contains(cause), "{message}");
}

#[test]
fn each_type_is_read_in_each_byte_order_and_version() {
    let types: [(&str, &[u8], f32); 15] = [
        ("b1", &[1], 1.0),
        ("i1", &(-128i8).to_le_bytes(), -128.0),
        ("i2", &(-300i16).to_le_bytes(), -300.0),
        ("i4", &(-70_000i32).to_le_bytes(), -70_000.0),
        ("i8", &i64::MIN.to_le_bytes(), i64::MIN as f32),
        ("u1", &[255], 255.0),
        ("u2", &65_534u16.to_le_bytes(), 65_534.0),
        ("u4", &4_000_000_000u32.to_le_bytes(), 4e9),
        ("u8", &(u64::MAX - 1).to_le_bytes(), u64::MAX as f32),
        ("f2", &0xC100u16.to_le_bytes(), -2.5),
        ("f2", &0x7BFFu16.to_le_bytes(), 65_504.0),
        ("f2", &1u16.to_le_bytes(), 1.0 / 16_777_216.0),
        ("f4", &f32::MAX.to_le_bytes(), f32::MAX),
        ("f8", &0.1f64.to_le_bytes(), 0.1),
        ("f8", &1e-300f64.to_le_bytes(), 0.0),
    ];
    for (name, little, expected) in types {
        let big: Vec<_> = little.iter().rev().copied().collect();
        for (order, data) in [('<', little), ('>', &big)] {
            for version in 1..=3 {
                let bytes = file(version, &format!("'{order}{name}'"), false, "()", data);
                assert_eq!(with_file(&bytes, read).unwrap().values, [expected], "{order}{name}");
            }
        }
    }
}

#[test]
fn column_major_data_comes_back_row_major() {
    let bytes = file(1, "'|u1'", true, "(2, 3, 2)", &[0, 6, 2, 8, 4, 10, 1, 7, 3, 9, 5, 11]);
    let expected = Array { shape: vec![2, 3, 2], values: (0..12u8).map(f32::from).collect() };
    assert_eq!(with_file(&bytes, read).unwrap(), expected);
}

#[test]
fn what_is_encoded_is_read_back() {
    let round_trip = |shape: Vec<usize>| {
        let values: Vec<_> = (0..shape.iter().product()).map(|i: usize| i as f32 - 0.3).collect();
        let bytes = encode(&shape, &values);
        assert_eq!(with_file(&bytes, super::shape).unwrap(), shape);
        assert_eq!(with_file(&bytes, read).unwrap(), Array { shape, values });
        Ok(())
    };
    round_trip(vec![2 * CHUNK + 1]).unwrap();
    strategy::runner(1).run(&vec(0..5usize, 0..4), round_trip).unwrap();
}

#[test]
fn a_bad_file_is_refused_by_its_header() {
    let floats = |shape, data: &[u8]| file(1, "'<f4'", false, shape, data);
    let typed = |descr| file(1, descr, false, "(1,)", &[0; 8]);
    for (bytes, cause) in [
        (Vec::new(), "empty"),
        (b"1,2\n3,4\n".to_vec(), "not a .npy file"),
        (b"PK\x03\x04".to_vec(), ".npz"),
        (file(4, "'<f4'", false, "()", &[0; 4]), "version 4.0"),
        (b"\x93NUMPY\x02\x00\xFF\xFF\xFF\xFF{".to_vec(), "claims 4294967295 bytes"),
        (floats("(2,)", &[0; 7]), "cut short"),
        (floats("(2,)", &[0; 9]), "goes on after its array"),
        (floats("(1000000, 1000000)", &[0; 4]), "cut short"),
        (floats("(4294967296, 4294967296)", &[]), "impossibly large"),
        (floats("(0, 4294967296, 4294967296)", &[]), "impossibly large"),
        (floats("(-1,)", &[]), "negative"),
        (floats("(2,", &[0; 8]), "not a Python dictionary"),
        (floats(&"(".repeat(5000), &[]), "too many brackets"),
        (typed("'<c8'"), "complex"),
        (typed("'|O'"), "Python objects"),
        (typed("'<U2'"), "text"),
        (typed("'<M8[s]'"), "dates"),
        (typed("'<f16'"), "long doubles"),
        (typed("[('x', '<f4'), ('y', '<f4')]"), "structured"),
    ] {
        assert_refused(with_file(&bytes, shape), cause);
        assert_refused(with_file(&bytes, read), cause);
    }
}

#[test]
fn a_folder_and_a_missing_file_are_named() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("data.npy");
    assert_refused(shape(&path), "os error 2");
    std::fs::create_dir(&path).unwrap();
    assert_refused(shape(&path), "it is a folder");
}

#[test]
fn a_value_that_is_no_finite_f32_is_named_by_its_index() {
    for (value, cause) in [(f64::NAN, "NaN"), (f64::NEG_INFINITY, "-inf"), (1e39, "1e39")] {
        let data = [0.0, 0.0, 0.0, 0.0, value, 0.0].map(f64::to_le_bytes).concat();
        for (is_fortran, index) in [(false, "[1, 1]"), (true, "[0, 2]")] {
            let bytes = file(1, "'<f8'", is_fortran, "(2, 3)", &data);
            assert_refused(with_file(&bytes, read), &format!("element {index}: it is {cause}"));
        }
    }
    assert_refused(with_file(&file(1, "'>f2'", false, "()", &[0x7C, 0]), read), "it is inf");
}

#[test]
fn a_file_cut_anywhere_is_refused() {
    let bytes = encode(&[2, 3], &[1.0f32; 6]);
    for len in 1..bytes.len() {
        assert_refused(with_file(&bytes[..len], shape), "cut short");
    }
}

#[test]
fn a_changed_byte_gives_an_error_or_a_whole_array() {
    let good = encode(&[2, 3], &[1.0f32; 6]);
    let check = |(position, byte): (usize, u8)| {
        let mut bytes = good.clone();
        bytes[position] = byte;
        match with_file(&bytes, read) {
            Ok(Array { shape, values }) => {
                assert_eq!(values.len(), shape.iter().product::<usize>())
            }
            refused => assert_refused(refused, ": "),
        }
        Ok(())
    };
    strategy::runner(1).run(&(0..good.len(), any::<u8>()), check).unwrap();
}

#[test]
fn an_output_of_integers_keeps_all_its_bits() {
    let bytes = encode(&[2], &[u32::MAX - 1, 1]);
    let file = npyz::NpyFile::new(&bytes[..]).unwrap();
    assert_eq!(file.into_vec::<u32>().unwrap(), [u32::MAX - 1, 1]);
}
