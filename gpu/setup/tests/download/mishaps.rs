//! What can go wrong on the way.

use std::fs::{self, Permissions};
use std::io::{BufRead, BufReader};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::thread;
use std::time::{Duration, Instant};

use crate::server::PART;
use crate::user::{KERNELS, PROGRAMS, User, wheel, wheels};

/// Starts a set-up, and returns once it is stuck within its first file.
fn stuck(user: &User) -> Child {
    user.server.with(|it| (it.cuts, it.stalls) = (1, true));
    let child = user.command().spawn().unwrap();
    let (part, start) = (user.file("downloads").join(KERNELS), Instant::now());
    while !fs::metadata(&part).is_ok_and(|part| part.len() == PART as u64) {
        assert!(start.elapsed() < Duration::from_secs(120), "the download does not start");
        thread::sleep(Duration::from_millis(10));
    }
    child
}

#[test]
fn a_set_up_that_is_killed_goes_on_where_it_stopped() {
    let user = User::new();
    let mut child = stuck(&user);
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(!user.file("toolkit").exists());

    user.installs(&mut user.command());
    assert_eq!(user.server.count(&format!("range: bytes={PART}-")), 1);
}

#[test]
fn what_was_half_unpacked_is_dropped_and_whole_files_are_kept() {
    let user = User::new();
    user.write(".cargo/warplab/cuda/staging/lib/half", "");
    for (name, bytes) in wheels() {
        user.write(&format!(".cargo/warplab/cuda/downloads/{name}"), bytes);
    }
    user.installs(&mut user.command());
    assert_eq!((user.server.count("get "), user.file("toolkit/lib/half").exists()), (0, false));
}

#[test]
fn of_two_at_once_the_second_waits_and_downloads_nothing() {
    let user = User::new();
    let mut first = stuck(&user);
    let mut second = user.command().spawn().unwrap();
    let mut said = BufReader::new(second.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert!(said.next().unwrap().starts_with("Waiting"));

    user.server.with(|it| it.stalls = false);
    assert!(said.next().unwrap().contains("already"));
    assert!(first.wait().unwrap().success() && second.wait().unwrap().success());
}

#[test]
fn a_connection_that_breaks_is_taken_up_again() {
    for (ignores_ranges, cuts) in [(false, 5), (true, 1)] {
        let user = User::new();
        user.server.with(|it| (it.cuts, it.ignores_ranges) = (cuts, ignores_ranges));
        user.installs(&mut user.command());
        assert_eq!(user.server.count("get /files"), 2 + cuts as usize);
    }
}

#[test]
fn a_download_that_gets_no_further_is_given_up() {
    let user = User::new();
    user.server.with(|it| (it.cuts, it.ignores_ranges) = (u32::MAX, true));
    user.fails(&mut user.command(), "Run the command again");
}

#[test]
fn a_file_with_the_wrong_checksum_is_refused_and_deleted() {
    let damages: [fn(&mut Vec<u8>); 3] =
        [|bytes| bytes[100] ^= 1, |bytes| bytes.truncate(500), |bytes| bytes.push(0)];
    for damage in damages {
        let user = User::new();
        user.server.with(|it| damage(it.files.get_mut(PROGRAMS).unwrap()));
        let said = user.fails(&mut user.command(), "wrong checksum");
        assert!(said.contains("cannot download made-up-nvcc 1.0"), "{said}");
        let is_kept = [KERNELS, PROGRAMS].map(|name| user.file("downloads").join(name).exists());
        assert_eq!(is_kept, [true, false]);
    }
}

#[test]
fn a_damaged_part_from_an_earlier_run_is_downloaded_again() {
    let user = User::new();
    user.write(&format!(".cargo/warplab/cuda/downloads/{KERNELS}"), [0; 100]);
    user.installs(&mut user.command());
}

#[test]
fn a_missing_package_is_named_before_any_is_downloaded() {
    for other_version in [None, Some(PROGRAMS.replace("1.0", "2.0"))] {
        let user = User::new();
        user.server.with(|it| {
            let bytes = it.files.remove(PROGRAMS).unwrap();
            it.files.extend(other_version.map(|name| (name, bytes)));
        });
        let said = user.fails(&mut user.command(), "cannot find made-up-nvcc 1.0");
        assert!(said.contains(&format!("{} does not have it", user.server.address)), "{said}");
        assert_eq!(user.server.count("/files/"), 0);
    }
}

#[test]
fn a_wheel_writes_nothing_outside_the_toolkit_and_no_more_than_was_said() {
    let cases = [
        (&["nvidia/cu13/../escaped"][..], "leads out of the folder"),
        (&["nvidia/cu13/a", "nvidia/cu13/b", "nvidia/cu13/c"], "holds more than 8000 bytes"),
    ];
    for (names, words) in cases {
        let mut wheels = wheels();
        wheels.insert(PROGRAMS.to_owned(), wheel(names));
        let user = User::wanting(wheels);
        user.fails(&mut user.command(), words);
        assert!(!user.file("escaped").exists());
    }
}

#[test]
fn a_full_disk_is_named_at_once() {
    let user = User::new();
    fs::create_dir_all(user.file("downloads")).unwrap();
    symlink("/dev/full", user.file("downloads").join(KERNELS)).unwrap();
    let said = user.fails(&mut user.command(), "No space left on device");
    assert!(said.contains("WARPLAB_CUDA_DIR names another folder"), "{said}");
    assert_eq!(user.server.count("get /files"), 1);
}

#[test]
fn a_read_only_folder_is_named_and_another_can_be_chosen() {
    const NOBODY: u32 = 65534;
    let user = User::new();
    let other = user.home.path().join("elsewhere");
    for (folder, mode) in [(&user.file(""), 0o555), (&other, 0o777)] {
        fs::create_dir_all(folder).unwrap();
        fs::set_permissions(folder, Permissions::from_mode(mode)).unwrap();
    }
    let mut command = user.command();
    // Root may write anywhere. Another user may not be able to reach the program where it was built.
    if fs::metadata(&other).unwrap().uid() == 0 {
        let copy = user.home.path().join("setup");
        assert!(
            Command::new("cp").arg(command.get_program()).arg(&copy).status().unwrap().success()
        );
        fs::set_permissions(user.home.path(), Permissions::from_mode(0o755)).unwrap();
        let mut unprivileged = Command::new(copy);
        unprivileged.args(command.get_args()).current_dir(user.home.path()).uid(NOBODY).env_clear();
        unprivileged.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
        command = unprivileged;
    }
    let said = user.fails(&mut command, "Permission denied");
    assert!(said.contains("cuda (WARPLAB_CUDA_DIR names another folder)"), "{said}");

    assert_eq!(crate::user::finish(command.env("WARPLAB_CUDA_DIR", "elsewhere")).0, Some(0));
    assert!(other.join("toolkit/bin/nvcc").is_file());
}
