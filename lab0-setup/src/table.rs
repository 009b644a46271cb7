//! How each exercise is judged.

use common::Exercise;

use crate::{goals, tasks};

pub fn exercises() -> Vec<Exercise> {
    let levels = [
        #[cfg(any(test, level = "basic"))]
        basic(),
        #[cfg(any(test, level = "intermediate"))]
        intermediate(),
        #[cfg(any(test, level = "advanced"))]
        advanced(),
    ];
    levels.into_iter().flatten().collect()
}

#[cfg(any(test, level = "basic"))]
fn basic() -> Vec<Exercise> {
    use tasks::device_query::DeviceQuery;
    use tasks::elementwise::Elementwise;
    use tasks::global_index::GlobalIndex;
    use tasks::hello::Hello;

    use super::basic::*;

    vec![
        Exercise::new("hello", Hello { hello: hello::hello, promises: hello::promises }),
        Exercise::new("global-index", GlobalIndex(global_index::indices))
            .with_goal(goals::thread_for_each_element()),
        Exercise::new("vector-add", Elementwise::Add(vector_add::add))
            .with_goal(goals::thread_for_each_element()),
        Exercise::new("saxpy", Elementwise::Saxpy(saxpy::saxpy))
            .with_goal(goals::thread_for_each_element()),
        Exercise::new("device-query", DeviceQuery(device_query::query)),
    ]
}

#[cfg(any(test, level = "intermediate"))]
fn intermediate() -> Vec<Exercise> {
    use tasks::clamp::Clamp;
    use tasks::elementwise::Elementwise;
    use tasks::grey::Grey;

    use super::intermediate::*;

    let clamp = Clamp { clamp: clamp::clamp, on_cpu: clamp::on_cpu, on_gpu: clamp::on_gpu };
    vec![
        Exercise::new("grid-stride", Elementwise::Add(grid_stride::add))
            .with_goal(goals::grid_sized_for_the_device()),
        Exercise::new("elementwise-product", Elementwise::Product(elementwise_product::multiply))
            .with_goal(goals::two_dimensions()),
        Exercise::new("grey", Grey(grey::to_grey)).with_goal(goals::thread_for_each_pixel()),
        Exercise::new("clamp", clamp).with_goal(goals::thread_for_each_element()),
    ]
}

#[cfg(any(test, level = "advanced"))]
fn advanced() -> Vec<Exercise> {
    use tasks::bad_pointer::BadPointer;
    use tasks::crossover::Crossover;
    use tasks::stopwatch::Stopwatch;
    use tasks::too_many_threads::TooManyThreads;
    use tasks::wrong_size_copy::WrongSizeCopy;

    use super::advanced::*;

    let copy =
        WrongSizeCopy { overflow: wrong_size_copy::overflow, upload: wrong_size_copy::upload };
    let pointer = BadPointer { provoke: bad_pointer::provoke, can_go_on: bad_pointer::can_go_on };
    let crossover = Crossover {
        on_cpu: crossover::on_cpu,
        on_gpu: crossover::on_gpu,
        with_transfers: crossover::with_transfers,
        median_time: stopwatch::median_time,
    };
    vec![
        Exercise::new("too-many-threads", TooManyThreads(too_many_threads::double)),
        Exercise::new("wrong-size-copy", copy),
        Exercise::new("bad-pointer", pointer),
        Exercise::new("stopwatch", Stopwatch(stopwatch::median_time)),
        Exercise::new("crossover", crossover).with_goal(goals::fair_timing()),
    ]
}
