//! Fetches one file, from where an earlier try stopped.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use indicatif::{ProgressBar, ProgressStyle};
use ring::digest;

use crate::folder::cannot_write;
use crate::http::{Client, check_status};
use crate::packages::Package;
use crate::sources::Place;

/// How many tries in a row may get no further.
const MAX_FUTILE_TRIES: u32 = 3;
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const CHUNK: usize = 1 << 16;

/// Whether `file` is the package, byte for byte.
pub fn is_complete(package: &Package, file: &Path) -> bool {
    length(file) == package.bytes && sha256(file).is_ok_and(|sum| sum == package.sha256)
}

/// Makes `file` the package. What it holds already is taken to be the package's start.
pub fn fetch(package: &Package, place: &Place, file: &Path, client: &Client) -> Result<()> {
    let was_started = length(file) > 0;
    fill(package, place, file, client)?;
    let sum = sha256(file)?;
    if sum == package.sha256 {
        return Ok(());
    }
    fs::remove_file(file).with_context(|| cannot_write(file))?;
    if was_started {
        // The old part may be what was damaged.
        return fetch(package, place, file, client);
    }
    bail!(
        "the file from {place} has the wrong checksum, so it was deleted: its SHA-256 is {sum}, and \
         should be {}",
        package.sha256
    )
}

fn fill(package: &Package, place: &Place, file: &Path, client: &Client) -> Result<()> {
    let style = ProgressStyle::with_template(
        "{wide_bar} {decimal_bytes} of {decimal_total_bytes}, {eta} left",
    )?;
    let bar = ProgressBar::new(package.bytes).with_style(style);
    let (mut furthest, mut futile_tries) = (length(file), 0);
    while length(file) < package.bytes {
        let Some(break_off) = go_on(package, place, file, client, &bar)? else { break };
        futile_tries = if length(file) > furthest { 0 } else { futile_tries + 1 };
        furthest = furthest.max(length(file));
        if futile_tries == MAX_FUTILE_TRIES {
            return Err(anyhow!("{break_off:#}\nRun the command again to go on from there"));
        }
        thread::sleep(FIRST_PAUSE * futile_tries.pow(2));
    }
    bar.finish_and_clear();
    Ok(())
}

/// One try. It returns why it broke off, if another try may get further.
fn go_on(
    package: &Package,
    place: &Place,
    file: &Path,
    client: &Client,
    bar: &ProgressBar,
) -> Result<Option<anyhow::Error>> {
    let (start, source): (u64, Box<dyn Read>) = match place {
        Place::Local(path) => {
            (0, Box::new(File::open(path).with_context(|| format!("cannot read {place}"))?))
        }
        Place::Remote(url) => {
            let have = length(file);
            let (url, response) = match client.get(url, ("Range", &format!("bytes={have}-"))) {
                Ok(answer) => answer,
                Err(error) => return Ok(Some(error)),
            };
            match (response.status().as_u16(), check_status(&url, &response)) {
                // The server's file ends here, which the checksum will show to be wrong.
                (416, _) => return Ok(None),
                (408 | 429 | 500.., Err(error)) => return Ok(Some(error)),
                (_, Err(error)) => return Err(error),
                (206, Ok(())) => (have, Box::new(response.into_body().into_reader())),
                // A server need not heed a range.
                (_, Ok(())) => (0, Box::new(response.into_body().into_reader())),
            }
        }
    };
    let mut options = File::options();
    options.create(true).write(true).append(start > 0).truncate(start == 0);
    let mut output = options.open(file).with_context(|| cannot_write(file))?;
    bar.set_position(start);
    bar.reset_eta();
    // One byte too many is enough to spoil the checksum, and no server can fill the disk.
    let (mut source, mut chunk) = (source.take(package.bytes - start + 1), vec![0; CHUNK]);
    loop {
        match source.read(&mut chunk) {
            Ok(0) => return Ok(None),
            Ok(count) => {
                output.write_all(&chunk[..count]).with_context(|| cannot_write(file))?;
                bar.inc(count as u64);
            }
            Err(error) => return Ok(Some(anyhow!("{place} broke off: {error}"))),
        }
    }
}

fn length(file: &Path) -> u64 {
    fs::metadata(file).map_or(0, |metadata| metadata.len())
}

fn sha256(file: &Path) -> io::Result<String> {
    let (mut file, mut chunk) = (File::open(file)?, vec![0; CHUNK]);
    let mut sum = digest::Context::new(&digest::SHA256);
    loop {
        match file.read(&mut chunk)? {
            0 => {
                return Ok(sum
                    .finish()
                    .as_ref()
                    .iter()
                    .map(|byte| format!("{byte:02x}"))
                    .collect());
            }
            count => sum.update(&chunk[..count]),
        }
    }
}
