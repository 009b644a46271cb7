//! The download, as a user runs it, against an index on loopback with tiny made-up wheels.

#![cfg(target_os = "linux")]

mod configuration;
mod mishaps;
mod server;
mod user;

use std::fs;
use std::os::unix::fs::PermissionsExt;

use warplab_compilers::CHOICE;

use crate::user::{LIBRARY, User, wheels};

#[test]
fn it_says_the_size_first_and_unpacks_a_toolkit() {
    let user = User::new();
    let said = user.installs(&mut user.command());
    let kilobytes = wheels().values().map(Vec::len).sum::<usize>() as f64 / 1000.0;
    let sizes =
        format!("NVIDIA's compilers are a download of {kilobytes:.2} kB, and take 16.00 kB");
    assert!(said.starts_with(&sizes), "{said}");
    assert!(said.contains("[2/2] made-up-nvcc 1.0"), "{said}");

    let mode = |name| fs::metadata(user.file("toolkit").join(name)).unwrap().permissions().mode();
    assert_eq!([mode("bin/nvcc") & 0o100, mode(LIBRARY) & 0o100], [0o100, 0]);
    assert!(user.file("toolkit/licences/made-up-nvrtc/License.txt").is_file());
    assert!(!user.file("downloads").exists());
}

#[test]
fn a_second_run_asks_for_nothing_unless_a_file_was_lost() {
    let user = User::new();
    user.installs(&mut user.command());
    let before = user.server.count("get ");
    assert!(user.installs(&mut user.command()).contains("already"));
    assert!(user.installs(user.command().arg("--kernels-only")).contains("already"));
    assert_eq!(user.server.count("get "), before);

    fs::remove_file(user.file("toolkit").join(LIBRARY)).unwrap();
    user.installs(&mut user.command());
}

#[test]
fn the_small_download_has_no_nvcc_and_can_be_completed() {
    let user = User::new();
    user.installs(user.command().arg("--kernels-only"));
    assert_eq!((user.server.count("nvcc"), user.file("toolkit/bin").exists()), (0, false));

    // A failure leaves the toolkit that was there.
    user.server.with(|it| it.login = Some("unknown"));
    assert_eq!(user::finish(&mut user.command()).0, Some(2));
    assert!(user.file("toolkit").join(LIBRARY).is_file());

    user.server.with(|it| it.login = None);
    user.installs(&mut user.command());
    assert!(user.file("toolkit/bin/nvcc").is_file());
}

#[test]
fn an_installed_toolkit_is_used() {
    let headers = warplab_system::toolkit::headers();
    let Some(headers) = headers.filter(|_| warplab_system::libraries::NVRTC.is_present()) else {
        return println!("skipped: this machine has no toolkit");
    };
    let user = User::new();
    let mut command = user.command_with(&["--kernels-only"]);
    let (status, said) = user::finish(command.env("CUDA_PATH", headers.parent().unwrap()));
    assert!(status == Some(0) && said.contains("yes  kernels in the emulator: NVRTC"), "{said}");
    // This user has no `PATH`.
    assert!(said.contains("no  whole programs") && said.contains("g++ was not found"), "{said}");
    assert_eq!(user.server.count("get "), 0);
}

#[test]
fn a_system_without_packages_gets_clang_from_the_first_installer_that_works() {
    let user = User::new();
    user.write("list.toml", "");
    let set_up = || {
        let mut command = user.command_with(&[]);
        user::finish(command.env("PATH", user.home.path().join("bin")).env(CHOICE, "clang"))
    };
    let (status, said) = set_up();
    if status == Some(0) {
        return println!("skipped: this machine has Homebrew's clang");
    }
    assert!(said.contains("so clang is used") && said.contains("no clang here"), "{said}");

    let Some(clang) = warplab_system::clang::find() else {
        return println!("skipped: this machine has no clang that emits PTX");
    };
    let link = format!("[ \"$*\" = 'install llvm' ] && /bin/ln -s {clang:?} bin/clang");
    for (name, script) in [("bin/micromamba", "echo \"$@\"; exit 1"), ("bin/brew", &link)] {
        let file = user.write(name, format!("#!/bin/sh\n{script}\n"));
        fs::set_permissions(file, fs::Permissions::from_mode(0o755)).unwrap();
    }
    let (status, said) = set_up();
    assert!(said.contains(&format!("--prefix {} clang>=", user.file("clang").display())), "{said}");
    assert!(status == Some(0) && said.contains("yes  kernels in the emulator: clang"), "{said}");
    assert!(!set_up().1.contains("Fetching"));
}
