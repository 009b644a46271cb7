//! Signs in, and fetches the handout.

use std::io::{self, IsTerminal};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use course_copy::Course;
use course_protocol::Identity;
use lab_schema::stored::{self, Format};
use lab_schema::terminal::{print, printable};

use crate::connection::{Connection, PATIENCE, Refused};
use crate::membership::Membership;

/// A mistyped address is likelier here than a server that is restarting.
const PATIENCE_AT_FIRST: Duration = Duration::from_secs(5);

pub fn run(
    course: &Course,
    address: Option<&str>,
    new_pincode: bool,
    handout: &Path,
) -> Result<()> {
    let known = Membership::read(course)?;
    let address = match address.map(str::trim) {
        Some(address) if address.contains("://") => address.to_owned(),
        Some(host) => format!("https://{host}"),
        None => known
            .as_ref()
            .map(|known| known.address.clone())
            .context("name the server that your instructor gave you: `cargo lab join URL`")?,
    };
    // An address that is copied from a browser has the path of a page. No server lives under a path.
    let address = address.match_indices('/').nth(2).map_or(&*address, |(path, _)| &address[..path]);
    let sign_in = |pincode| -> Result<(Identity, Membership)> {
        let member = Membership { format: Format::default(), address: address.to_owned(), pincode };
        Ok((Connection::new(&member, PATIENCE_AT_FIRST)?.json("/api/me", None)?, member))
    };
    // A pincode is never shown to another server than its own.
    let known = known.filter(|known| known.address == address && !new_pincode);
    let (identity, membership) = match known.map(|known| sign_in(known.pincode)) {
        None => sign_in(ask_for_pincode()?)?,
        Some(Err(why)) if why.is::<Refused>() => {
            eprintln!("The pincode that was saved is refused: {why}");
            sign_in(ask_for_pincode()?)?
        }
        Some(signed_in) => signed_in?,
    };
    membership.save(course)?;
    print(&printable(&format!("You have joined {address} as {}.", identity.name)));
    if identity.open_labs.is_empty() {
        print("No lab is open yet. Run `cargo lab join` again once one is.");
        return Ok(());
    }
    print(&printable(&format!("The open labs are {}.", identity.open_labs.join(", "))));
    stored::write(handout, &Connection::new(&membership, PATIENCE)?.bytes("/handout.tar.gz", None)?)
}

fn ask_for_pincode() -> Result<String> {
    let typed = match io::stdin().is_terminal() {
        true => rpassword::prompt_password("Your pincode (it is not shown): ")?,
        false => io::stdin().lines().next().transpose()?.unwrap_or_default(),
    };
    // A mail program may have changed its dashes and spaces.
    let pincode = typed.replace(|c: char| !c.is_ascii_alphanumeric(), "");
    ensure!(!pincode.is_empty(), "no pincode was given");
    Ok(pincode)
}
