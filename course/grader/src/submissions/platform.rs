//! The names that learning platforms give the files of a bulk download.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use course_copy::archive;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Platform {
    /// `Full Name_123_assignsubmission_file`, or `Participant_123_…` when marking is blind.
    Moodle,
    /// `Title_username_attempt_2026-01-31-10-00-00_file`.
    Blackboard,
    /// `lastfirst_[LATE_]userid_fileid_file`, or `[LATE_]anon_code_fileid_file`.
    Canvas,
}

/// In the order in which a name that fits several is read.
const ALL: [Platform; 3] = [Platform::Moodle, Platform::Blackboard, Platform::Canvas];

/// Who handed a file in.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Sender {
    /// The same for the files of one submission, and for no others. Later attempts sort later.
    pub key: String,
    /// Stands for the student where there is no roster.
    pub id: String,
    /// The ids that a roster may have for the student, the surest first.
    pub labels: Vec<String>,
    /// The student's name.
    pub person: Option<String>,
    pub is_late: bool,
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether any platform could have made this name.
pub fn could_have_made(name: &str) -> bool {
    ALL.iter().any(|platform| platform.sender(name, &[]).is_some())
}

impl Platform {
    /// The one that made the names in a folder. Each name ends as its student chose, so none decides alone.
    pub fn of(names: &[&str]) -> Option<Self> {
        let senders = |platform: Self| {
            names.iter().filter_map(move |name| Some((platform.sender(name, &[])?.id, *name)))
        };
        let best = ALL.into_iter().min_by_key(|&platform| Reverse(senders(platform).count()))?;
        let ids: BTreeSet<_> = senders(best).map(|(id, _)| id).collect();
        // `lab_2_20260017_ann.zip` and `lab_2_20260018_bo.zip` are not two files of Canvas's user 2.
        let bundles = senders(best)
            .filter(|(_, name)| archive::stem_of(name).is_some() || !name.contains('.'));
        let is_lookalike = best == Self::Canvas && ids.len() == 1 && bundles.count() > 1;
        (!ids.is_empty() && !is_lookalike).then_some(best)
    }

    /// `siblings` are the other names in the same download.
    pub fn sender(self, name: &str, siblings: &[&str]) -> Option<Sender> {
        match self {
            Self::Moodle => from_moodle(name),
            Self::Blackboard => from_blackboard(name, siblings),
            Self::Canvas => from_canvas(name),
        }
    }
}

fn from_moodle(name: &str) -> Option<Sender> {
    let (key, _) = name.split_once("_assignsubmission_")?;
    // Namesakes differ only in the number, which the grading worksheet calls `Participant 123`.
    let (label, person) = match key.rsplit_once('_').filter(|(_, number)| is_number(number)) {
        Some((person, number)) => (format!("Participant {number}"), person),
        None => (key.to_owned(), key),
    };
    let (key, person) = (key.to_owned(), Some(person.to_owned()));
    Some(Sender { id: key.clone(), key, labels: vec![label], person, is_late: false })
}

/// `Title_username`, and the time.
fn attempt_of(name: &str) -> Option<(&str, &str)> {
    name.match_indices("_attempt_").find_map(|(position, mark)| {
        let time = name[position + mark.len()..].get(.."2026-01-31-10-00-00".len())?;
        let is_time = time.split('-').filter(|part| is_number(part)).count() == 6;
        is_time.then_some((&name[..position], time))
    })
}

fn from_blackboard(name: &str, siblings: &[&str]) -> Option<Sender> {
    let (start, time) = attempt_of(name)?;
    // Title and username may both have underscores. The title is no longer than what all names share.
    let could_be_title = |title: &str| {
        let mut others = siblings.iter().filter_map(|other| attempt_of(other));
        others.all(|(other, _)| other.starts_with(title))
    };
    let labels: Vec<_> =
        (start.match_indices('_').map(|(position, _)| start.split_at(position + 1)))
            .enumerate()
            .take_while(|(count, (title, _))| *count == 0 || could_be_title(title))
            .map(|(_, (_, username))| username.to_owned())
            .collect();
    let id = labels.first()?.clone();
    Some(Sender {
        key: format!("{start}_attempt_{time}"),
        id,
        labels,
        person: None,
        is_late: false,
    })
}

fn from_canvas(name: &str) -> Option<Sender> {
    let mut parts: Vec<_> = name.split('_').collect();
    let late = parts.iter().take(2).position(|part| *part == "LATE");
    let is_late = late.map(|position| parts.remove(position)).is_some();
    let [student, user, file, ref rest @ ..] = parts[..] else { return None };
    let is_upload = is_number(file) && file.len() > 3 && !rest.is_empty();
    let is_canvas = (is_number(user) || student == "anon")
        && (is_upload || ["text.html", "link.html"].contains(&file));
    is_canvas.then(|| Sender {
        key: format!("{student}_{user}"),
        id: user.to_owned(),
        labels: vec![user.to_owned()],
        person: Some(student.to_owned()),
        is_late,
    })
}
