//! The oracle against other people's results. The files are not part of the course; see the manual.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::Result;
use common::harness::{Skipped, Test};

use crate::formats::parboil;
use crate::judge::reference::Reference;

pub fn all() -> Vec<Test> {
    vec![Test::skippable("real_data::the_oracle_agrees_with_parboil", || {
        match env::var_os("WARPLAB_DATA").map(PathBuf::from) {
            Some(folder) => the_oracle_agrees_with_parboil(&folder.join("parboil")).map(|()| None),
            None => Ok(Some(Skipped("WARPLAB_DATA names no folder of real data".to_owned()))),
        }
    })]
}

fn the_oracle_agrees_with_parboil(folder: &Path) -> Result<()> {
    let input = parboil::read(&folder.join("32_32_32_dataset.bin"))?;
    let output = fs::read(folder.join("32_32_32_dataset.out"))?;
    let image: Vec<_> =
        output[4..].as_chunks().0.iter().map(|&word| f32::from_le_bytes(word)).collect();
    assert_eq!(parboil::encode_image(&image), output);
    let error = Reference::new(&input, 1).relative_error(&image);
    assert!(error < 1e-5, "{error}");
    Ok(())
}
