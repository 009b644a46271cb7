//! The class, and which of its students a submission is from.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

use crate::stored::text_of;

const ID_COLUMNS: [&str; 8] =
    ["id", "student id", "sid", "id number", "sis user id", "username", "netid", "login"];
const NAME_COLUMNS: [&str; 4] = ["name", "full name", "student", "student name"];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Member {
    pub id: String,
    pub name: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Roster(pub Vec<Member>);

impl Roster {
    pub fn read(path: &Path) -> Result<Self> {
        let parsed = std::fs::read(path).map_err(Into::into).and_then(|bytes| Self::parse(&bytes));
        parsed.with_context(|| format!("cannot use the roster {}", path.display()))
    }

    fn parse(bytes: &[u8]) -> Result<Self> {
        ensure!(!bytes.starts_with(b"PK\x03"), "it is a workbook; save it as CSV");
        let text = text_of(bytes).replace('\r', "\n");
        // Excel may put the separator on a line of its own, and uses `;` in much of Europe.
        let text = text.trim_start_matches('\n');
        let text = if text.starts_with("sep=") {
            text.split_once('\n').map_or("", |(_, rest)| rest)
        } else {
            text
        };
        let heading = text.lines().next().unwrap_or_default();
        let separator = [b'\t', b';', b',']
            .into_iter()
            .max_by_key(|&sign| heading.matches(char::from(sign)).count())
            .unwrap_or(b',');
        let mut table = csv::ReaderBuilder::new()
            .delimiter(separator)
            .flexible(true)
            .trim(csv::Trim::All)
            .from_reader(text.as_bytes());

        let columns: Vec<_> =
            table.headers()?.iter().map(|name| name.to_lowercase().replace('_', " ")).collect();
        let column = |names: &[&str]| {
            names.iter().find_map(|name| columns.iter().position(|column| column == name))
        };
        let id = column(&ID_COLUMNS).with_context(|| {
            format!("its first row has no column `id`, only: {}", columns.join(", "))
        })?;
        let name_parts = match column(&NAME_COLUMNS) {
            Some(name) => vec![name],
            None => [column(&["first name"]), column(&["last name", "surname"])]
                .into_iter()
                .flatten()
                .collect(),
        };
        let mut members: Vec<Member> = Vec::new();
        for row in table.records() {
            let row = row?;
            // Exports have rows such as "Points Possible", and empty ones.
            let Some(id) = row.get(id).filter(|id| !id.is_empty()) else { continue };
            if members.iter().any(|member| member.id.eq_ignore_ascii_case(id)) {
                bail!("two rows have the id {id:?}");
            }
            let name: Vec<_> = name_parts.iter().filter_map(|&part| row.get(part)).collect();
            members.push(Member { id: id.to_owned(), name: name.join(" ") });
        }
        ensure!(!members.is_empty(), "it lists no student");
        Ok(Self(members))
    }

    /// The one student whom a file's or folder's name means: by id, or else by name.
    pub fn find(&self, label: &str) -> Option<&Member> {
        let (whole, label) = (label, words(label));
        let has_run = |wanted: &[String]| {
            !wanted.is_empty() && label.windows(wanted.len()).any(|run| run == wanted)
        };
        let by_name = |member: &Member| {
            let (mut name, mut given) = (words(&member.name), label.clone());
            name.sort();
            given.sort();
            !name.is_empty() && name == given
        };
        let tests: [&dyn Fn(&Member) -> bool; 3] = [
            &|member| member.id.eq_ignore_ascii_case(whole),
            &|member| has_run(&words(&member.id)),
            &by_name,
        ];
        let mut matches = tests
            .into_iter()
            .map(|test| self.0.iter().filter(|member| test(member)).collect::<Vec<_>>());
        matches
            .find(|found| !found.is_empty())
            .filter(|found| found.len() == 1)
            .map(|found| found[0])
    }
}

/// A spreadsheet drops the zeros that a number starts with, so they are dropped everywhere.
fn words(text: &str) -> Vec<String> {
    let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.map(|word| word.trim_start_matches('0').to_lowercase()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_roster_is_read_as_spreadsheets_save_it() {
        let utf16: Vec<u8> = "\u{FEFF}Name\tID\r\nZoë Ä\t007\r\n"
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect();
        for bytes in [
            "\u{FEFF}id,name\r\n007,Zoë Ä\r\n,\r\n".as_bytes(),
            b"sep=;\r\nFirst name;Surname;Student_ID\r\nZo\xEB;\xC4; 007 \r\n",
            "Student,ID\r    Points Possible,\r\"Zoë Ä\",007".as_bytes(),
            &utf16,
        ] {
            assert_eq!(
                Roster::parse(bytes).unwrap().0,
                [Member { id: "007".into(), name: "Zoë Ä".into() }]
            );
        }
    }

    #[test]
    fn a_bad_roster_is_refused_with_its_cause() {
        for (text, cause) in [
            ("", "no column `id`"),
            ("name\nA", "only: name"),
            ("id\n", "no student"),
            ("id\na\nA", "two rows"),
        ] {
            assert!(
                Roster::parse(text.as_bytes()).unwrap_err().to_string().contains(cause),
                "{text:?}"
            );
        }
    }

    #[test]
    fn a_label_finds_one_student_or_none() {
        let roster =
            Roster::parse(b"id,name\n12,\"One, Student\"\n123,Student Two\ns.3,Twin\ns.4,Twin")
                .unwrap();
        let find = |label| roster.find(label).map(|member| member.id.as_str());
        assert_eq!(
            ["lab2_00123", "student one", "S.3 final"].map(find),
            [Some("123"), Some("12"), Some("s.3")]
        );
        assert_eq!(["1234", "twin", "12 123"].map(find), [None; 3]);
    }
}
