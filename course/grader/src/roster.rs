//! The instructor's list of the class, and whom a name on a submission means.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use course_copy::text::text_of;
use csv::StringRecord;
use serde::{Deserialize, Serialize};

/// A student's id is the first of these that is filled in. A submission may bear any of them.
const ID_COLUMNS: [&str; 13] = [
    "id",
    "student id",
    "student number",
    "sid",
    "id number",
    "sis user id",
    "username",
    "netid",
    "login",
    "sis login id",
    "identifier",
    "email",
    "email address",
];
const NAME_COLUMNS: [&str; 4] = ["name", "full name", "student", "student name"];
/// Titles may stand above the heading, on so many rows.
const MAX_TITLE_ROWS: usize = 10;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Member {
    pub id: String,
    pub name: String,
    /// Their ids in all columns.
    ids: Vec<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Roster(pub Vec<Member>);

/// The positions of those of `names` that a row has.
fn columns(heading: &StringRecord, names: &[&str]) -> Vec<usize> {
    let position =
        |name: &&str| heading.iter().position(|cell| words(cell).concat() == words(name).concat());
    names.iter().filter_map(position).collect()
}

/// The rows from the heading on, under whichever separator gives a heading with an id.
fn table(text: &str) -> Option<Vec<StringRecord>> {
    let split_by = |separator| {
        let mut reader = csv::ReaderBuilder::new();
        reader.delimiter(separator).has_headers(false).flexible(true).trim(csv::Trim::All);
        let mut rows: Vec<_> =
            reader.from_reader(text.as_bytes()).into_records().flatten().collect();
        let is_heading = |row| !columns(row, &ID_COLUMNS).is_empty();
        let heading = rows.iter().take(MAX_TITLE_ROWS + 1).position(is_heading)?;
        Some(rows.split_off(heading))
    };
    [b'|', b'\t', b';', b','].into_iter().filter_map(split_by).max_by_key(|rows| rows[0].len())
}

impl Roster {
    pub fn read(path: &Path) -> Result<Self> {
        let parsed = std::fs::read(path).map_err(Into::into).and_then(|bytes| Self::parse(&bytes));
        parsed.with_context(|| format!("cannot use the roster {}", path.display()))
    }

    pub fn parse(bytes: &[u8]) -> Result<Self> {
        ensure!(!bytes.starts_with(b"PK\x03"), "it is a workbook; save it as CSV");
        let text = text_of(bytes).replace('\r', "\n");
        let rows = table(&text).with_context(|| {
            let first = text.trim().lines().next().unwrap_or_default();
            format!("it has no column `id`; its first row is {first:?}")
        })?;
        let id_columns = columns(&rows[0], &ID_COLUMNS);
        let name_columns = match columns(&rows[0], &NAME_COLUMNS).first() {
            Some(&name) => vec![name],
            None => columns(&rows[0], &["first name", "last name", "surname"]),
        };
        let mut members: Vec<Member> = Vec::new();
        for row in rows.iter().filter(|row| **row != rows[0]) {
            let cells = |columns: &[usize]| -> Vec<String> {
                let cells = columns.iter().filter_map(|&column| row.get(column));
                cells.filter(|cell| !cell.is_empty()).map(str::to_owned).collect()
            };
            let (ids, name) = (cells(&id_columns), cells(&name_columns).join(" "));
            let Some(id) = ids.first().cloned() else {
                // Canvas's export has such a row.
                ensure!(["", "Points Possible"].contains(&&*name), "the row of {name:?} has no id");
                continue;
            };
            if members.iter().any(|member| member.id.eq_ignore_ascii_case(&id)) {
                bail!("two rows have the id {id:?}");
            }
            members.push(Member { id, name, ids });
        }
        ensure!(!members.is_empty(), "it lists no student");
        Ok(Self(members))
    }

    /// The one student who has this id.
    pub fn find(&self, id: &str) -> Option<&Member> {
        only(self.with_id(id))
    }

    /// The one student who has this name.
    pub fn find_by_name(&self, name: &str) -> Option<&Member> {
        only(self.with_name(name))
    }

    /// The one student whom a file's name means: an id, a name, or text with an id in it, such as `lab2 s17`.
    pub fn find_within(&self, label: &str) -> Option<&Member> {
        let given = words(label);
        let is_within = |id: &String| {
            let id = words(id);
            !id.is_empty() && given.windows(id.len()).any(|run| run == id)
        };
        let within = self.those(|member| member.ids.iter().any(is_within));
        only(first_of([self.with_id(label), self.with_name(label), within]))
    }

    fn with_id(&self, given: &str) -> Vec<&Member> {
        let is_same_number =
            |id: &String| id.parse::<u128>().is_ok_and(|id| given.parse() == Ok(id));
        first_of([
            self.those(|member| member.id.eq_ignore_ascii_case(given)),
            self.those(|member| member.ids.iter().any(|id| id.eq_ignore_ascii_case(given))),
            self.those(|member| member.ids.iter().any(is_same_number)),
        ])
    }

    fn with_name(&self, given: &str) -> Vec<&Member> {
        let given = words(given);
        self.those(|member| is_same_name(&words(&member.name), &given))
    }

    fn those(&self, test: impl Fn(&Member) -> bool) -> Vec<&Member> {
        self.0.iter().filter(|member| test(member)).collect()
    }
}

/// The surest test that fits anybody decides, even if it fits several.
fn first_of(found: [Vec<&Member>; 3]) -> Vec<&Member> {
    found.into_iter().find(|members| !members.is_empty()).unwrap_or_default()
}

fn only(members: Vec<&Member>) -> Option<&Member> {
    members.first().copied().filter(|_| members.len() == 1)
}

/// The surname may come first or last, and Canvas leaves the spaces out.
fn is_same_name(name: &[String], given: &[String]) -> bool {
    let given = given.concat();
    (0..name.len()).any(|first| name[first..].concat() + &name[..first].concat() == given)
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
            "GPUs, spring term\n\nStudent ID;Name;Username\n;Zoë Ä;007".as_bytes(),
            &utf16,
        ] {
            let members = Roster::parse(bytes).unwrap().0;
            let rows: Vec<_> = members.iter().map(|one| (&*one.id, &*one.name)).collect();
            assert_eq!(rows, [("007", "Zoë Ä")]);
        }
    }

    #[test]
    fn a_bad_roster_is_refused_with_its_cause() {
        for (text, cause) in [
            ("", "no column `id`"),
            ("name\nA", "first row is \"name\""),
            ("id\n", "no student"),
            ("id\na\nA", "two rows"),
            ("id,name\n1,Ann\n,Bo", "\"Bo\" has no id"),
        ] {
            assert!(
                Roster::parse(text.as_bytes()).unwrap_err().to_string().contains(cause),
                "{text:?}"
            );
        }
    }

    #[test]
    fn a_label_finds_one_student_or_none() {
        let roster = "id,name,username\n12,\"Lee, Ann\",a_lee\n123,Bo Lee,lee\ns.3,Twin\ns.4,Twin";
        let roster = Roster::parse(roster.as_bytes()).unwrap();
        let find = |label| roster.find_within(label).map_or("", |member| &member.id);
        assert_eq!(["lab2_00123", "S.3 final", "LEE"].map(find), ["123", "s.3", "123"]);
        assert_eq!(["Ann Lee", "leeann", "a_lee", "012"].map(find), ["12"; 4]);
        assert_eq!(["1234", "twin", "12 123", ""].map(find), [""; 4]);
        assert_eq!(roster.find("c_lee"), None);
    }
}
