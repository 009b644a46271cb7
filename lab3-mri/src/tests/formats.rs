//! The two readers, on good, bad and randomly damaged files.

use std::fs;
use std::path::Path;

use anyhow::Result;
use common::harness::Test;
use common::{Case, Values};
use fastrand::Rng;
use rustfft::num_complex::Complex32;

use crate::formats::bart::{self, Array};
use crate::formats::parboil;
use crate::judge::cases::input_of;
use crate::recon::acquisition::BartScan;

const FUZZ_CASES: u64 = 1500;

pub fn all() -> Vec<Test> {
    super::tests![
        parboil_files_have_the_published_layout,
        a_bad_parboil_file_is_refused_with_its_cause,
        a_damaged_parboil_file_is_refused_or_read_faithfully,
        bart_arrays_have_the_published_layout,
        a_bad_bart_array_is_refused_with_its_cause,
        a_damaged_bart_array_is_refused_or_read_faithfully,
        a_trajectory_and_its_data_must_agree,
    ]
}

fn bytes_of(counts: &[i32], values: &[f32]) -> Vec<u8> {
    let counts = counts.iter().flat_map(|count| count.to_le_bytes());
    counts.chain(values.iter().flat_map(|value| value.to_le_bytes())).collect()
}

#[track_caller]
fn assert_refused<T>(result: Result<T>, cause: &str) {
    let message = result.err().map(|error| format!("{error:#}")).unwrap_or_default();
    assert!(message.contains(cause), "`{cause}` is not in `{message}`");
}

/// Overwrites, inserts or deletes a few bytes, mostly near the start, or cuts the file short.
fn damage(bytes: &mut Vec<u8>, random: &mut Rng) {
    const TELLING: &[u8] = b"\x00\x01\x7F\x80\xFF0199 \n#-";
    for _ in 0..random.usize(1..4) {
        let reach = if random.bool() { bytes.len().min(24) } else { bytes.len() };
        let at = random.usize(..=reach);
        let byte =
            if random.bool() { random.u8(..) } else { TELLING[random.usize(..TELLING.len())] };
        match random.u8(..8) {
            0 => bytes.truncate(at),
            1 => drop(bytes.splice(at..at, vec![byte; random.usize(1..24)])),
            2 if at < bytes.len() => drop(bytes.remove(at)),
            _ if at < bytes.len() => bytes[at] = byte,
            _ => bytes.push(byte),
        }
    }
}

fn parboil_files_have_the_published_layout() -> Result<()> {
    let file = tempfile::NamedTempFile::new()?;
    let numbers: Vec<_> = (0..13u8).map(f32::from).collect();
    fs::write(&file, bytes_of(&[1, 2], &numbers))?;
    let input = parboil::read(file.path())?;
    assert_eq!(
        [&input.k, &input.phi, &input.data],
        [&numbers[..3], &numbers[9..11], &numbers[11..]]
    );
    assert_eq!(input.voxels.positions(), numbers[3..9]);
    assert_eq!(parboil::encode_image(&numbers[..4]), bytes_of(&[2], &numbers[..4]));
    Ok(())
}

fn a_bad_parboil_file_is_refused_with_its_cause() -> Result<()> {
    let file = tempfile::NamedTempFile::new()?;
    let mut with_nan = [0.0; 8];
    with_nan[4] = f32::NAN;
    for (bytes, cause) in [
        (vec![1; 7], "the header alone"),
        (bytes_of(&[-1, 1], &[]), "negative"),
        (bytes_of(&[1, 1], &[0.0; 7]), "cut short"),
        (bytes_of(&[1, 1], &[0.0; 9]), "cut short"),
        (bytes_of(&[1, 1], &[0.0; 11]), "too long"),
        (bytes_of(&[i32::MAX, i32::MAX], &[0.0; 8]), "claims 2147483647 samples"),
        (bytes_of(&[1, 1], &with_nan), "number 1 of x, y, z is NaN"),
    ] {
        fs::write(&file, bytes)?;
        assert_refused(parboil::read(file.path()), cause);
    }
    assert_refused(parboil::read(Path::new(".")), "not a plain file");
    Ok(())
}

fn a_damaged_parboil_file_is_refused_or_read_faithfully() -> Result<()> {
    let (file, mut accepted) = (tempfile::NamedTempFile::new()?, 0);
    for seed in 0..FUZZ_CASES {
        let mut random = Rng::with_seed(seed);
        let case = Case::new([random.usize(..4), random.usize(..4)].into(), Values::Random, seed);
        let case = case.in_variant(random.bool().then(|| "fhd".to_owned()));
        let mut bytes = parboil::encode_input(&input_of(&case)?);
        damage(&mut bytes, &mut random);
        fs::write(&file, &bytes)?;
        if let Ok(input) = parboil::read(file.path()) {
            assert_eq!(parboil::encode_input(&input), bytes, "seed {seed}");
            accepted += 1;
        }
    }
    assert!((100..FUZZ_CASES - 100).contains(&accepted), "{accepted} were accepted");
    Ok(())
}

fn bart_arrays_have_the_published_layout() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let (name, values) =
        (folder.path().join("a.1"), [Complex32::new(1.0, 2.0), Complex32::new(3.0, 4.0)]);
    bart::write(&name, &[1, 2], &values)?;
    let [header, data] = ["a.1.hdr", "a.1.cfl"].map(|file| folder.path().join(file));
    assert_eq!(fs::read_to_string(&header)?, "# Dimensions\n1 2 1 1 1 1 1 1 1 1 1 1 1 1 1 1\n");
    assert_eq!(fs::read(&data)?, bytes_of(&[], &[1.0, 2.0, 3.0, 4.0]));

    fs::write(&header, b"# Command\ntraj \xFF\r\n# Dimensions\r\n1 2 \r\n# Creator\nBART\n")?;
    for spelling in [name, header, data] {
        let array = Array::open(&spelling)?;
        assert_eq!((array.describe(), array.read()?), ("[1, 2]".to_owned(), values.to_vec()));
    }
    Ok(())
}

fn a_bad_bart_array_is_refused_with_its_cause() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let name = folder.path().join("a");
    assert_refused(Array::open(&name), "a.hdr");
    let [header, data] = bart::paths(&name);
    fs::write(data, bytes_of(&[], &[0.0, 0.0, 0.0, f32::INFINITY]))?;
    for (text, cause) in [
        ("2\n", "no line `# Dimensions`"),
        ("# Dimensions\n", "has 0 extents"),
        (&format!("# Dimensions\n{}", "1 ".repeat(17)), "has 17 extents"),
        ("# Dimensions\n2 -1\n", "\"-1\" is not"),
        ("# Dimensions\n2 0\n", "\"0\" is not"),
        ("# Dimensions\n1\n", "too long"),
        ("# Dimensions\n3 1000000 1000000\n", "cut short"),
        ("# Dimensions\n4294967296 4294967296\n", "no file could hold"),
        ("# Dimensions\n2\n", "number 3 of its real and imaginary parts is inf"),
    ] {
        fs::write(&header, text)?;
        assert_refused(Array::open(&name).and_then(|array| array.read()), cause);
    }
    Ok(())
}

fn a_damaged_bart_array_is_refused_or_read_faithfully() -> Result<()> {
    let (folder, mut accepted) = (tempfile::tempdir()?, 0);
    let name = folder.path().join("a");
    for seed in 0..FUZZ_CASES {
        let mut random = Rng::with_seed(seed);
        let samples = random.usize(1..4);
        let values: Vec<_> = (0..6 * samples).map(|_| random.f32()).collect();
        let mut files =
            [format!("# Dimensions\n3 {samples} 1\n").into_bytes(), bytes_of(&[], &values)];
        damage(&mut files[random.usize(..2)], &mut random);
        for (path, bytes) in bart::paths(&name).iter().zip(&files) {
            fs::write(path, bytes)?;
        }
        if let Ok(values) = Array::open(&name).and_then(|array| array.read()) {
            let parts: Vec<_> = values.iter().flat_map(|value| [value.re, value.im]).collect();
            assert_eq!(bytes_of(&[], &parts), files[1], "seed {seed}");
            accepted += 1;
        }
    }
    assert!((100..FUZZ_CASES - 100).contains(&accepted), "{accepted} were accepted");
    Ok(())
}

fn a_trajectory_and_its_data_must_agree() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let read = |shapes: [&[usize]; 2], value: Complex32| {
        let names = ["traj", "kspace"].map(|name| folder.path().join(name));
        for (name, shape) in names.iter().zip(shapes) {
            bart::write(name, shape, &vec![value; shape.iter().product()])?;
        }
        BartScan::open(&names[0], &names[1])?.read(None, |_, _| Ok(()))
    };
    let (good, k): ([&[usize]; 2], _) = ([&[3, 4, 5], &[1, 4, 5, 2]], Complex32::from(3.5));
    let scan = read(good, k)?;
    assert_eq!((scan.shape, scan.k.len(), scan.coils.len()), ([8; 3], 20, 2));
    assert_refused(read([&[2, 4, 5], &[1, 4, 5]], k), "a trajectory is [3,");
    assert_refused(read([&[3, 4, 5], &[1, 4, 5, 1, 2]], k), "data are [1,");
    assert_refused(read([&[3, 4, 5], &[1, 5, 4]], k), "must agree");
    assert_refused(read(good, Complex32::new(3.5, 1.0)), "imaginary");
    assert_refused(read(good, 0.5.into()), "cycles per field of view");
    assert_refused(read(good, 1e30.into()), "voxels along each axis");
    Ok(())
}
