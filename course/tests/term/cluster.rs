//! Jobs on the real Slurm and sshd that `.ci/cluster` starts.

use std::io::{BufRead, BufReader, Read};
use std::process::{Child, Command, Stdio};
use std::time::Duration;
use std::{env, thread};

use crate::class::gradebook;
use crate::support::{Folder, LAB, finish, solved};

fn configure(copy: &Folder, more: &str) {
    let cluster = env::var("WARPLAB_TEST_CLUSTER").expect("run this under `.ci/cluster`");
    let ssh = format!(
        "[ssh]\nfolder = {:?}\noptions = ['-F', '{cluster}/ssh_config']",
        copy.0.with_file_name("remote")
    );
    copy.write(
        "course.toml",
        format!("format = 1\n{ssh}\n[jobs]\nbackend = 'emulator'\npartition = 'teach'\n{more}"),
    );
}

/// Starts a command, and reads on until it has queued its job. Returns that job's number.
fn queue(copy: &Folder, arguments: &str) -> (Child, String) {
    let mut child =
        copy.command(arguments).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // Byte by byte, so that the rest stays in the pipe.
    let lines = BufReader::with_capacity(1, child.stderr.as_mut().unwrap().by_ref())
        .lines()
        .map(Result::unwrap);
    let line = lines
        .inspect(|line| eprintln!("{line}"))
        .find(|line| line.contains(" is queued"))
        .expect("no job was queued");
    (child, line.split(' ').nth(1).unwrap().to_owned())
}

fn assert_ends(child: Child, status: i32, words: &str) {
    let output = child.wait_with_output().unwrap();
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(
        output.status.code() == Some(status) && said.contains(words),
        "{}, without {words:?}:\n{said}",
        output.status
    );
}

fn interrupt(child: &Child) {
    assert_eq!(finish(Command::new("kill").args(["-INT", &child.id().to_string()])).0, 0);
}

fn assert_cancelled(job: &str) {
    let is_cancelled = || {
        finish(Command::new("squeue").args(["-h", "-t", "all", "-o", "%T", "-j", job]))
            .1
            .contains("CANCELLED")
    };
    let waits = (0..100).map(|_| thread::sleep(Duration::from_millis(200)));
    assert!(waits.into_iter().any(|()| is_cancelled()), "job {job} was not cancelled");
}

const ENDLESS: &str = "pub fn matmul(_: &[f32], _: &[f32], _: usize, _: usize, _: usize) -> warplab::Result<Vec<f32>> {
    loop { std::thread::park(); }
}";

pub fn dispatches(student: &Folder) {
    let intermediate = format!("{LAB}/src/intermediate.rs");
    configure(student, "time = '1'");
    student.write(&intermediate, ENDLESS);
    let endless = "dispatch any-size -- --timeout 1000";
    // Slurm counts in minutes, so this one runs beside the rest.
    let (timing_out, _) = queue(student, endless);

    let (child, job) = queue(student, endless);
    interrupt(&child);
    assert_ends(child, 130, "was cancelled");
    assert_cancelled(&job);
    let (child, job) = queue(student, endless);
    finish(Command::new("scancel").arg(job));
    assert_ends(child, 130, "was cancelled");

    assert_ends(queue(student, "dispatch tile-loop").0, 0, "tile-loop (basic): passed");
    student.write(&intermediate, solved("intermediate").replace("sum +=", "sum -="));
    assert_ends(queue(student, "dispatch any-size").0, 1, "failed, with exit status 1");

    // The far end shares this copy's builds, to save time.
    let remote = Folder(student.0.with_file_name("remote"));
    remote.write(".sent", "");
    // Cargo takes those builds only if the shared crates' sources have their old times.
    let shared = ["common", "course", "gpu"].map(|folder| student.0.join(folder));
    assert_eq!(finish(Command::new("cp").arg("-a").args(shared).arg(&remote.0)).0, 0);
    finish(
        Command::new("ln").arg("-sfn").arg(student.0.join("target")).arg(remote.0.join("target")),
    );
    assert_ends(queue(student, "dispatch any-size --ssh cluster").0, 1, "error[wrong-result]");
    student.write(&intermediate, ENDLESS);
    let (mut child, job) = queue(student, "dispatch any-size --ssh cluster -- --timeout 1000");
    interrupt(&child);
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert_cancelled(&job);

    assert_ends(timing_out, 2, "timed out");

    configure(student, "account = 'a'\ngpu = 'a100'");
    student.replace("course.toml", "backend = 'emulator'", "");
    assert!(student.lab("dispatch tile --dry-run").contains("#SBATCH --gres=gpu:a100:1"));
    let (status, said) = finish(student.command("dispatch tile").env("RUST_SRC_PATH", "/absent"));
    assert!(status == 2 && said.contains("nothing was queued"), "{said}");
}

pub fn grades_in_an_array(instructor: &Folder) {
    let grade = "grade class/s1 class/s2 class/s4 --rubric rubric.toml --out array --slurm=2";
    configure(instructor, "modules = ['absent']");
    assert_ends(queue(instructor, grade).0, 1, "failed, with exit status 2");
    configure(instructor, "options = ['--hold']");
    let (child, job) = queue(instructor, grade);
    interrupt(&child);
    assert_ends(child, 1, "was cancelled");
    assert_cancelled(&job);
    assert_eq!(gradebook(instructor, "array")["s2"]["status"], "not marked yet");

    configure(instructor, "");
    // This cluster has no GPU, so Slurm would refuse the job if the option did not overrule the file.
    instructor.replace("course.toml", "'emulator'", "'gpu'");
    assert_ends(queue(instructor, &format!("{grade} --backend emulator")).0, 0, "Marked: 3");
    let book = gradebook(instructor, "array");
    assert_eq!(["s1", "s2", "s4"].map(|id| book[id]["total"].as_str()), ["0", "6", "3"]);

    configure(instructor, "time = '1'");
    instructor.write(&format!("late/s5/{LAB}/src/intermediate.rs"), ENDLESS);
    let mut slowly =
        instructor.command("grade late/s5 --rubric rubric.toml --out array --slurm --time 900");
    let (status, said) = finish(slowly.env("WARPLAB_TIMEOUT", "900"));
    assert!(
        status == 1
            && said.contains("timed out")
            && said.contains("Marked: 3")
            && said.contains("Not marked yet: s5"),
        "{said}"
    );
}
