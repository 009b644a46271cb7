//! Reads and writes the user's PNG and JPEG files.

use std::io::Cursor;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use image::{DynamicImage, GrayImage, ImageDecoder, ImageFormat, ImageReader, RgbImage};

/// A few kilobytes of PNG can describe gigabytes of pixels.
const MAX_PIXELS: u64 = 1 << 27;

/// The picture, upright, with 8 bits for each channel. Transparency is dropped.
pub fn read(path: &Path) -> Result<RgbImage> {
    decode(path).with_context(|| format!("cannot read {}", path.display()))
}

fn decode(path: &Path) -> Result<RgbImage> {
    // The runner and its worker each read it, which a pipe would not survive.
    ensure!(path.metadata()?.is_file(), "it is not a plain file");
    // The content decides the format, whatever the file is called.
    let file = std::io::BufReader::new(std::fs::File::open(path)?);
    let reader = ImageReader::new(file).with_guessed_format()?;
    ensure!(
        matches!(reader.format(), Some(ImageFormat::Png | ImageFormat::Jpeg)),
        "it is neither a PNG nor a JPEG file"
    );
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
