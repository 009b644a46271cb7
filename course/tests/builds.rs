//! The student's commands on a lab that they really build.

#![cfg(unix)]

mod support;

use std::process::Command;
use std::{fs, thread};

use course_copy::Course;
use lab_schema::Status;
use lab_schema::progress::Progress;
use support::{FIRST_LAB, Folder, finish, origin};

/// One test, so that its parts share a copy.
#[test]
fn a_student_works_on_one_exercise_at_a_time() {
    let home = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let options = format!("--labs {FIRST_LAB} --with-solutions");
    let student = &origin().hand_out(&home.path().join("warplab"), &options);
    student.leave_unoptimised(FIRST_LAB);
    student.borrow_builds("target");
    a_moved_course_compiles_only_its_lab(student);
    the_course_goes_on_in_cpp(student);
    an_added_exercise_is_sound(student);
    if cfg!(all(target_os = "linux", target_env = "gnu")) {
        a_killed_compiler_stops_verify(student);
    }
    a_pass_through_cargo_run_counts(student);
    a_broken_file_holds_up_only_itself(student);
    a_broken_need_is_not_recorded_against_its_user(student);
    commands_at_once_run_their_own_programs(student);
}

fn solve(student: &Folder, file: &str) {
    let solution = student.read(&format!("{FIRST_LAB}/src/solutions/{file}"));
    student.write(&format!("{FIRST_LAB}/src/{file}"), solution);
}

fn recorded(student: &Folder, name: &str) -> Option<Status> {
    Progress::read(&student.0).unwrap().exercises.get(&format!("{FIRST_LAB}/{name}"))?.status
}

fn a_moved_course_compiles_only_its_lab(student: &Folder) {
    let compiled = |copy: &Folder| {
        let mut cargo = course_copy::cargo::command(&copy.0);
        cargo.args(["build", "--color=never", "-p", FIRST_LAB]).env_remove("CARGO_TARGET_DIR");
        let (status, said) = finish(&mut cargo);
        assert_eq!(status, 0, "{said}");
        let words = said.lines().filter_map(|line| line.trim().strip_prefix("Compiling "));
        Vec::from_iter(words.filter_map(|rest| rest.split(' ').next()).map(str::to_owned))
    };
    compiled(student);
    // The old folder is still there, so only the variable tells the lab's build script of the new one.
    let moved = Folder(student.0.with_file_name("moved"));
    assert_eq!(finish(Command::new("cp").arg("-a").args([&student.0, &moved.0])).0, 0);
    assert_eq!(compiled(&moved), [FIRST_LAB]);
}

fn the_course_goes_on_in_cpp(student: &Folder) {
    let _ = fs::remove_file(student.0.join(FIRST_LAB).join("src/basic/global_index.cu"));
    student.lab("language cuda");
    let (status, said) = student.try_lab("run global-index");
    if status == 2 && said.contains("NVRTC or clang") {
        println!("skipped: {said}");
    } else {
        assert!(said.contains("`#error TODO` at lab0-setup/src/basic/global_index.cu:"), "{said}");
        assert!(student.lab("list").contains("todo    global-index"));
        solve(student, "basic/global_index.cu");
        assert!(student.lab("list").contains("edited  global-index"));
        student.lab("run lab0-setup/src/basic/global_index.cu -- --strict");
        assert!(student.lab("list").contains("passed  global-index"));
        assert_eq!(recorded(student, "global-index"), None, "that is the verdict on the Rust");
    }
    student.lab("language rust");
}

fn a_killed_compiler_stops_verify(instructor: &Folder) {
    let course = Course::open(&instructor.0).unwrap();
    let starter = course.exercise("vector-add").unwrap().cuda_starter_path();
    instructor.write(&starter, origin().read(&starter));
    instructor.write_script("toolkit/bin/nvcc", "#!/bin/sh\nkill -9 $$\n");
    let (status, said) = finish(instructor.command("verify").env("CUDA_PATH", "toolkit"));
    assert!(status == 2 && said.contains("the system ended nvcc"), "{said}");
    fs::remove_file(instructor.0.join(starter)).unwrap();
}

fn an_added_exercise_is_sound(instructor: &Folder) {
    // The lab's own tests check its C++, and each file with host code takes nvcc seconds.
    for exercise in &Course::open(&instructor.0).unwrap().exercises {
        for path in [exercise.cuda_starter_path(), exercise.cuda_solution_path()] {
            let _ = fs::remove_file(instructor.0.join(path));
        }
    }
    assert_eq!(instructor.lab("add lab0/square-all").matches(" lab0-setup/").count(), 7);
    instructor.lab("run square-all --solution -- --strict");
    let in_cpp = format!("{FIRST_LAB}/src/solutions/basic/square_all.cu");
    instructor.replace(&in_cpp, "y[i] = value * value", "y[i + 1] = value * value");
    // Whoever runs these tests may have solved other starters.
    let (status, said) = instructor.try_lab("verify");
    let is_caught = said.contains("the solution of `square-all` in C++ is failed");
    assert!(is_caught || said.contains("square_all.cu is not checked"), "{said}");
    let others = said.lines().filter(|line| line.contains(" of `square-all`"));
    assert_eq!(others.count(), usize::from(is_caught), "{said}");
    assert!(
        status < 2 && !said.contains("`square-all` has") && !said.contains("not compile"),
        "{said}"
    );

    let catalog = instructor.read(&format!("{FIRST_LAB}/exercises.toml"));
    for (name, cause) in [
        ("lab0/square-all", "has an exercise `square-all` already"),
        ("lab0/sizes", "judge/sizes.rs exists already"),
        ("lab0/match", "keyword"),
        ("lab0/../up", "only small letters"),
        ("scan", "name the lab and the exercise"),
    ] {
        let (status, said) = instructor.try_lab(&format!("add {name}"));
        assert!(status == 2 && said.contains(cause), "{name}: {said}");
    }
    assert_eq!(instructor.read(&format!("{FIRST_LAB}/exercises.toml")), catalog);
}

fn a_pass_through_cargo_run_counts(student: &Folder) {
    solve(student, "basic/global_index.rs");
    let run = |option: &str| {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args([
            "run",
            "-p",
            FIRST_LAB,
            "--",
            "--backend=emulator",
            "--exercise=global-index",
            option,
        ]);
        let (status, said) = finish(cargo.current_dir(&student.0).env_remove("CARGO_TARGET_DIR"));
        assert_eq!(status, 0, "{said}");
        recorded(student, "global-index")
    };
    for some_cases in ["--small", "--size=5"] {
        assert_ne!(run(some_cases), Some(Status::Passed), "{some_cases}");
    }
    assert_eq!(run("--seed=2"), Some(Status::Passed));
    let list = student.lab("list");
    assert!(list.contains("passed  global-index") && list.contains("\n1 of "), "{list}");
}

fn a_broken_file_holds_up_only_itself(student: &Folder) {
    student.write(&format!("{FIRST_LAB}/src/basic/saxpy.rs"), "fn (");
    let (status, said) = student.try_lab("run saxpy");
    assert!(status == 1 && said.contains("saxpy.rs:1"), "{said}");
    solve(student, "basic/hello.rs");
    student.lab("run lab0-setup/hello -- --exercise hello");
    assert_eq!(
        ["saxpy", "hello"].map(|name| recorded(student, name)),
        [Some(Status::Failed), Some(Status::Passed)]
    );
}

fn a_broken_need_is_not_recorded_against_its_user(student: &Folder) {
    student.write(&format!("{FIRST_LAB}/src/advanced/stopwatch.rs"), "fn (");
    let (status, said) = student.try_lab("run crossover");
    assert!(status == 1 && said.contains("stopwatch.rs:1"), "{said}");
    assert_ne!(recorded(student, "crossover"), Some(Status::Failed));

    solve(student, "advanced/stopwatch.rs");
    student.write(&format!("{FIRST_LAB}/src/advanced/crossover.rs"), "fn (");
    assert_eq!(student.try_lab("run crossover").0, 1);
    assert_eq!(recorded(student, "crossover"), Some(Status::Failed));
}

/// Each program has only its own exercise, and would refuse the other's.
fn commands_at_once_run_their_own_programs(student: &Folder) {
    thread::scope(|scope| {
        for name in ["hello", "global-index"] {
            scope.spawn(move || student.lab(&format!("run {name} -- --strict")));
        }
    });
    let running = student.0.join("target/debug/running").join(FIRST_LAB);
    assert_eq!(fs::read_dir(running).unwrap().count(), 0);
}
