//! The server as its users meet it: a process on loopback. Most tests give it a stand-in for the judge.

mod access;
#[cfg(unix)]
mod client;
mod cluster;
mod durability;
mod fairness;
mod marking;
mod routes;
mod staff;
mod support;
#[cfg(unix)]
mod term;
mod workbench;

use libtest_mimic::{Arguments, Trial};

macro_rules! tests {
    ($($test:path),* $(,)?) => {
        [$(Trial::test(stringify!($test), || {
            $test();
            Ok(())
        })),*]
    };
}

fn main() {
    support::stand_in::serve_if_asked();
    // A test that is missing here is reported as dead code.
    let mut tests = Vec::from(tests![
        access::a_pincode_is_stored_hashed_and_forgives_typing,
        access::wrong_pincodes_lock_out_nobody,
        access::a_page_acts_only_for_whom_it_was_made,
        access::sessions_expire_and_can_be_revoked,
        access::a_lab_is_out_of_reach_until_it_opens,
        access::text_stays_text,
        access::what_is_too_large_or_too_often_is_refused,
        cluster::an_outcome_goes_only_to_its_own_order,
        cluster::a_job_has_time_for_its_last_order,
        cluster::no_node_is_asked_for_that_would_be_idle,
        durability::a_lasting_fault_locks_nobody_out,
        durability::twenty_kills_lose_nothing_and_mark_nothing_twice,
        durability::a_fault_is_retried_and_shown_and_is_never_a_zero,
        durability::backup_and_restore_replace_nothing,
        fairness::students_and_lanes_take_turns,
        fairness::an_endless_run_holds_up_nobody,
        marking::answers_add_up_to_one_mark,
        marking::a_retry_submits_once,
        marking::the_time_of_arrival_decides_lateness,
        marking::a_busy_server_makes_nobody_late,
        marking::only_work_that_may_count_is_marked_in_full,
        marking::an_answer_brings_what_it_needs_and_nothing_else,
        marking::a_leaderboard_has_only_volunteers_and_one_sort_of_time,
        routes::each_gives_everybody_only_what_is_theirs,
        staff::do_what_the_commands_do,
        staff::are_warned_of_a_lab_that_opens_before_what_it_gives_away_closes,
        staff::drop_an_answer_from_later_submissions_too,
        staff::mark_again_what_is_still_in_the_queue,
        staff::give_nobody_the_account_of_one_who_has_left,
        staff::change_the_roster_and_a_restart_keeps_it,
        workbench::no_draft_is_lost_or_silently_overwritten,
        workbench::a_run_earns_nothing,
        workbench::the_explorers_link_has_the_source_its_headers_and_the_flags,
    ]);
    #[cfg(unix)]
    {
        tests.extend(tests![
            access::the_server_does_not_start_without_a_sandbox,
            client::joins_and_later_takes_in_new_labs,
            client::tries_again_when_a_connection_stays_silent,
            client::submits_in_both_languages_and_outlasts_a_lost_connection,
        ]);
        // They need bubblewrap, Node.js, Chromium and Slurm, which `.ci/run` sets up.
        let slow = tests![term::in_a_browser_and_a_terminal, term::through_slurm];
        tests.extend(slow.map(|test| test.with_ignored_flag(true)));
    }
    libtest_mimic::run(&Arguments::from_args(), tests).exit()
}
