//! Reads and writes the user's PNG and JPEG files.

use std::fs;
use std::io::Cursor;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use image::{DynamicImage, GrayImage, ImageDecoder, ImageFormat, ImageReader, RgbImage};
use indicatif::HumanBytes;

/// A few kilobytes of PNG can describe gigabytes of pixels.
const MAX_PIXELS: u64 = 1 << 27;
const MAX_FILE_BYTES: u64 = 1 << 29;

/// The picture, upright, with 8 bits for each channel. Transparency is dropped.
pub fn read(path: &Path) -> Result<RgbImage> {
    decode(path).with_context(|| format!("cannot read {}", path.display()))
}

fn decode(path: &Path) -> Result<RgbImage> {
    // The runner and its worker each read it, which a pipe would not survive.
    let file = path.metadata()?;
    ensure!(file.is_file(), "it is not a plain file");
    ensure!(file.len() <= MAX_FILE_BYTES, "it is over the limit of {}", HumanBytes(MAX_FILE_BYTES));
    let bytes = fs::read(path)?;
    // The content decides the format, whatever the file is called.
    let reader = ImageReader::new(Cursor::new(&bytes)).with_guessed_format()?;
    match reader.format() {
        Some(ImageFormat::Png) => {}
        Some(ImageFormat::Jpeg) => ensure!(!is_cut_short(&bytes), "the JPEG is cut short"),
        _ => bail!("it is neither a PNG nor a JPEG file"),
    }
    let mut decoder = reader.into_decoder()?;
    let (width, height) = decoder.dimensions();
    ensure!(
        u64::from(width) * u64::from(height) <= MAX_PIXELS,
        "it has {width}×{height} pixels, and the limit is {MAX_PIXELS} in all"
    );
    let orientation = decoder.orientation()?;
    let mut picture = DynamicImage::from_decoder(decoder)?;
    picture.apply_orientation(orientation);
    Ok(picture.into_rgb8())
}

/// Whether a JPEG lacks its end marker. The decoder would fill the rest in without a word.
fn is_cut_short(jpeg: &[u8]) -> bool {
    const START_OF_SCAN: u8 = 0xDA;
    const END_OF_IMAGE: [u8; 2] = [0xFF, 0xD9];
    // The segments before the pixels may hold a thumbnail, with an end marker of its own.
    let mut rest = jpeg.get(2..).unwrap_or_default();
    while let [0xFF, marker, high, low, ..] = *rest
        && !matches!(marker, START_OF_SCAN | 0xFF)
    {
        rest = rest.get(2 + usize::from(u16::from_be_bytes([high, low]))..).unwrap_or_default();
    }
    !rest.windows(2).any(|pair| pair == END_OF_IMAGE)
}

/// A grey picture, in the format that the end of `path` names.
pub fn encode(grey: Vec<u8>, [height, width]: [usize; 2], path: &Path) -> Result<Vec<u8>> {
    let Ok(format @ (ImageFormat::Png | ImageFormat::Jpeg)) = ImageFormat::from_path(path) else {
        bail!("cannot write {}: its name must end in .png, .jpg or .jpeg", path.display());
    };
    let picture = GrayImage::from_raw(width.try_into()?, height.try_into()?, grey)
        .context("the answer has too few pixels")?;
    let mut bytes = Cursor::new(Vec::new());
    picture
        .write_to(&mut bytes, format)
        .with_context(|| format!("cannot write {}", path.display()))?;
    Ok(bytes.into_inner())
}
