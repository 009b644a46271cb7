//! What templates need beyond Jinja's own filters. `README.md` lists them, with examples.

use minijinja::value::Kwargs;
use minijinja::{Environment, Error, ErrorKind, Value};

type Result<T> = std::result::Result<T, Error>;

pub fn add_to(environment: &mut Environment<'_>) {
    environment.add_filter("fixed", fixed);
    environment.add_filter("sig", sig);
    environment.add_filter("times", times);
    environment.add_filter("percent", percent);
    environment.add_filter("sci", sci);
    environment.add_filter("power", power);
    environment.add_filter("shape", shape);
    environment.add_filter("card", card);
    environment.add_filter("row", row);
    environment.add_filter("ratios", ratios);
    environment.add_filter("geomean", geomean);
    environment.add_filter("median", median);
}

pub fn invalid(why: impl Into<String>) -> Error {
    Error::new(ErrorKind::InvalidOperation, why.into())
}

/// With this many decimals, and commas between the thousands.
fn fixed(number: f64, decimals: Option<usize>) -> Result<String> {
    if !number.is_finite() {
        return Err(invalid(format!("a figure is {number}")));
    }
    let mut text = format!("{number:.*}", decimals.unwrap_or(0));
    let first_digit = usize::from(text.starts_with('-'));
    let point = text.find('.').unwrap_or(text.len());
    for place in (first_digit + 1..=point).rev().step_by(3).skip(1) {
        text.insert(place, ',');
    }
    Ok(text)
}

/// With this many significant digits, or with all those before the point.
fn sig(number: f64, digits: Option<usize>) -> Result<String> {
    let after_first = digits.unwrap_or(3).saturating_sub(1);
    // Rounding comes first, since it may carry into a new digit: 9.996 is 10.0.
    let rounded = format!("{number:.after_first$e}");
    let exponent = rounded.split_once('e').and_then(|(_, exponent)| exponent.parse().ok());
    fixed(number, Some(after_first.saturating_sub_signed(exponent.unwrap_or(0))))
}

fn times(ratio: f64, decimals: Option<usize>) -> Result<String> {
    Ok(fixed(ratio, decimals.or(Some(2)))? + "×")
}

fn percent(share: f64, decimals: Option<usize>) -> Result<String> {
    Ok(fixed(100.0 * share, decimals)? + "%")
}

fn sci(number: f64) -> String {
    format!("{number:.1e}")
}

/// A power of two, as in 2²⁰.
fn power(number: u64) -> Result<String> {
    const RAISED: [char; 10] = ['⁰', '¹', '²', '³', '⁴', '⁵', '⁶', '⁷', '⁸', '⁹'];
    if !number.is_power_of_two() {
        return Err(invalid(format!("{number} is no power of two")));
    }
    let exponent = number.ilog2().to_string();
    let raised = exponent.bytes().map(|digit| RAISED[usize::from(digit - b'0')]);
    Ok(format!("2{}", String::from_iter(raised)))
}

/// Sides, as in 256², 128³ or 16×8192×8192.
fn shape(sides: Vec<u64>) -> String {
    match sides[..] {
        [x, y] if x == y => format!("{x}²"),
        [x, y, z] if x == y && y == z => format!("{x}³"),
        _ => Vec::from_iter(sides.iter().map(u64::to_string)).join("×"),
    }
}

/// The short name of a card that the driver calls, for example, "NVIDIA H100 80GB HBM3".
fn card(name: &str) -> String {
    let words = name.split(' ').filter(|word| *word != "NVIDIA");
    Vec::from_iter(words.take_while(|word| !word.ends_with("GB"))).join(" ")
}

/// The one row that has these values.
fn row(rows: Vec<Value>, wanted: Kwargs) -> Result<Value> {
    let mut found = rows;
    for key in wanted.args() {
        let value: Value = wanted.get(key)?;
        found.retain(|row| row.get_attr(key).is_ok_and(|cell| cell == value));
    }
    match &found[..] {
        [row] => Ok(row.clone()),
        _ => Err(invalid(format!("{} rows have {}", found.len(), Value::from(wanted)))),
    }
}

/// For each row, one column divided by another.
fn ratios(rows: Vec<Value>, above: &str, below: &str) -> Result<Vec<f64>> {
    let cell = |row: &Value, key| f64::try_from(row.get_attr(key)?);
    rows.iter().map(|row| Ok(cell(row, above)? / cell(row, below)?)).collect()
}

fn geomean(numbers: Vec<f64>) -> f64 {
    (numbers.iter().map(|number| number.ln()).sum::<f64>() / numbers.len() as f64).exp()
}

fn median(mut numbers: Vec<f64>) -> Result<f64> {
    numbers.sort_by(f64::total_cmp);
    let last = numbers.len().checked_sub(1).ok_or_else(|| invalid("there are no numbers"))?;
    Ok(numbers[last / 2].midpoint(numbers[last.div_ceil(2)]))
}
