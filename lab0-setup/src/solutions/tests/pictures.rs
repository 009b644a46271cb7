//! Tests of `--input` and `--output`, with the solution of `grey`.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use common::check::{Inputs, Plan, check};
use common::harness::{self, Test};
use common::{Code, Exercise};
use image::codecs::png::PngEncoder;
use image::{
    ExtendedColorType, GrayImage, ImageEncoder, ImageFormat, Rgb, RgbImage, Rgba, RgbaImage,
};

pub fn all() -> Vec<Test> {
    vec![
        Test::new("pictures::a_png_turns_grey_pixel_for_pixel", a_png_turns_grey_pixel_for_pixel),
        Test::new("pictures::a_jpeg_is_known_by_its_content", a_jpeg_is_known_by_its_content),
        Test::new("pictures::a_turned_photo_comes_out_upright", a_turned_photo_comes_out_upright),
        Test::new(
            "pictures::a_bad_file_is_refused_with_its_cause",
            a_bad_file_is_refused_with_its_cause,
        ),
    ]
}

fn grey() -> Result<Exercise> {
    let found =
        crate::solutions::table::exercises().into_iter().find(|exercise| exercise.name == "grey");
    let mut exercise = found.context("the table has no `grey`")?;
    exercise.code = Code::Solution;
    Ok(exercise)
}

/// What the runner does with a file of these bytes, and an output of this name.
fn convert(input: &[u8], output: &str) -> Result<GrayImage> {
    let file = tempfile::NamedTempFile::new()?;
    fs::write(&file, input)?;
    let (exercise, settings) = (grey()?, harness::settings()?);
    let inputs = Inputs { files: vec![file.path().to_owned()], ..Inputs::default() };
    let outcome = check(&exercise, &Plan::new(&exercise, &inputs, &settings)?, &settings)?;
    let (case, answer) = outcome.answer().context("the solution gave no right answer")?;
    let bytes = exercise.task.encode(case, answer, Path::new(output))?;
    Ok(image::load_from_memory_with_format(&bytes, ImageFormat::from_path(output)?)?.into_luma8())
}

fn encoded(picture: impl Into<image::DynamicImage>, format: ImageFormat) -> Result<Vec<u8>> {
    let mut bytes = std::io::Cursor::new(Vec::new());
    picture.into().write_to(&mut bytes, format)?;
    Ok(bytes.into_inner())
}

fn a_png_turns_grey_pixel_for_pixel() -> Result<()> {
    let colours = [
        [255, 0, 0, 255],
        [0, 255, 0, 255],
        [0, 0, 255, 9],
        [255; 4],
        [0, 0, 0, 255],
        [10, 20, 30, 255],
    ];
    let picture = RgbaImage::from_fn(3, 2, |x, y| Rgba(colours[(3 * y + x) as usize]));
    let grey = convert(&encoded(picture, ImageFormat::Png)?, "grey.png")?;
    ensure!(grey.dimensions() == (3, 2) && *grey == [76, 150, 29, 255, 0, 18], "{grey:?}");
    Ok(())
}

fn a_jpeg_is_known_by_its_content() -> Result<()> {
    let picture = RgbImage::from_pixel(37, 21, Rgb([200, 100, 50]));
    let grey = convert(&encoded(picture, ImageFormat::Jpeg)?, "grey.JPG")?;
    ensure!(
        grey.dimensions() == (37, 21) && grey.iter().all(|value| value.abs_diff(124) <= 2),
        "{grey:?}"
    );
    Ok(())
}

fn a_turned_photo_comes_out_upright() -> Result<()> {
    // Exif data with one entry: the orientation (0x112) is 6, a quarter turn clockwise.
    let exif = b"MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0";
    let mut png = Vec::new();
    let mut encoder = PngEncoder::new(&mut png);
    encoder.set_exif_metadata(exif.to_vec())?;
    encoder.write_image(&[1, 2, 3, 4, 5, 6], 3, 2, ExtendedColorType::L8)?;
    let grey = convert(&png, "grey.png")?;
    ensure!(grey.dimensions() == (2, 3) && *grey == [4, 1, 5, 2, 6, 3], "{grey:?}");
    Ok(())
}

fn a_bad_file_is_refused_with_its_cause() -> Result<()> {
    let picture = RgbImage::from_fn(64, 64, |x, y| Rgb([(x * y) as u8, x as u8, y as u8]));
    let png = encoded(picture.clone(), ImageFormat::Png)?;
    let jpeg = encoded(picture, ImageFormat::Jpeg)?;
    // A frame header has its marker, its length and the bit depth, and then the height and width.
    let mut huge = jpeg.clone();
    let frame = huge.windows(2).position(|pair| pair == [0xFF, 0xC0]).context("no frame header")?;
    huge[frame + 5..frame + 9].fill(0x3F);

    let cases: [(&[u8], _, _); 6] = [
        (b"", "grey.png", "neither a PNG nor a JPEG"),
        (b"GIF89a", "grey.png", "neither a PNG nor a JPEG"),
        (&png[..png.len() / 2], "grey.png", "cannot read"),
        (&jpeg[..jpeg.len() - 50], "grey.png", "cut short"),
        (&huge, "grey.png", "16191×16191 pixels, and the limit"),
        (&png, "grey.bmp", "must end in .png"),
    ];
    for (input, output, cause) in cases {
        let error = format!("{:#}", convert(input, output).err().context(cause)?);
        ensure!(error.contains(cause), "`{error}` does not say `{cause}`");
    }
    Ok(())
}
