//! Reads a data file into a value that a template can use.

use anyhow::{Result, bail};
use minijinja::Value;

pub fn has_known_format(path: &str) -> bool {
    matches!(extension(path), "toml" | "json" | "csv")
}

pub fn parse(path: &str, text: &str) -> Result<Value> {
    match extension(path) {
        "toml" => Ok(toml::from_str(text)?),
        "json" => Ok(serde_json::from_str(text)?),
        "csv" => rows(text),
        _ => bail!("a data file must be TOML, JSON or CSV"),
    }
}

fn extension(path: &str) -> &str {
    path.rsplit('.').next().unwrap_or_default()
}

/// For each line, a map from the headings to its cells.
fn rows(text: &str) -> Result<Value> {
    let mut reader = (csv::ReaderBuilder::new().comment(Some(b'#')).trim(csv::Trim::All))
        .from_reader(text.as_bytes());
    let headings = reader.headers()?.clone();
    let mut rows = Vec::new();
    for record in reader.records() {
        rows.push(Value::from_pairs(headings.iter().zip(record?.iter().map(cell))));
    }
    Ok(rows.into())
}

fn cell(text: &str) -> Value {
    (text.parse::<i64>().map(Value::from))
        .or_else(|_| text.parse::<f64>().map(Value::from))
        .unwrap_or_else(|_| text.into())
}
