//! The `accuracy` command: how far is each product from the `f64` oracle's?

use std::process::ExitCode;

use anyhow::Result;
use common::check::{Inputs, Outcome, Place, Plan, Trials};
use common::matmul::accuracy::{Errors, plain_loop};
use common::matmul::cublas::Cublas;
use common::matmul::oracle;
use common::matmul::tuned::{self, PLAIN, SPREAD};
use common::{Case, Context, Exercise, Size, Values, compare, render};
use serde::Serialize;
use serde_json::json;
use warplab::prelude::{DeviceBuffer, Error};

const SORTS: [(&str, Values, &str); 3] = [
    ("signed", Values::Random, PLAIN),
    ("positive", Values::Positive, PLAIN),
    ("spread", Values::Random, SPREAD),
];
/// The plain loop is slow, so it does about this many elements.
const LOOP_SAMPLES: usize = 1 << 14;

#[derive(Serialize)]
struct Row {
    name: &'static str,
    size: String,
    values: &'static str,
    code: Errors,
    plain_loop: Errors,
    /// `None` without a GPU, or without cuBLAS.
    cublas: Option<Errors>,
}

pub fn run(context: &Context<'_>) -> Result<ExitCode> {
    let (mut rows, mut stopped) = (Vec::new(), Vec::new());
    for &exercise in &context.exercises {
        stopped.extend(measure(context, exercise, &mut rows)?);
    }
    if context.json {
        let stopped: Vec<_> =
            stopped.iter().map(|outcome| render::json::exercise(context.lab, outcome)).collect();
        let fields = [("errors", json!(rows)), ("stopped", json!(stopped))];
        render::print(&render::json::object(&context.heading, context.settings.seed, fields));
    } else {
        render::print(&context.heading.text());
        if !rows.is_empty() {
            render::print(&table(&rows));
        }
        stopped
            .iter()
            .for_each(|outcome| render::print(&render::text::outcome(context.lab, outcome)));
    }
    Ok(context.exit_code(stopped.iter().map(|outcome| outcome.status)))
}

/// Adds a row for each size and sort that the code answers. Returns its first run that did not pass.
fn measure<'a>(
    context: &Context<'_>,
    exercise: &'a Exercise,
    rows: &mut Vec<Row>,
) -> Result<Option<Outcome<'a>>> {
    let settings = &context.settings;
    let on_gpu = settings.gpu.is_some() && settings.unfit_gpu(&*exercise.task).is_none();
    let sizes = match (&context.inputs.sizes[..], on_gpu) {
        ([], true) => vec![Size::from([1024, 1024, 512]), [1024, 1024, 8192].into()],
        ([], false) => vec![Size::from([64, 64, 512])],
        (given, _) => given.to_vec(),
    };
    let plan = Plan::new(exercise, &Inputs { sizes, ..Inputs::default() }, settings)?;
    let (cases, place) =
        if on_gpu { (plan.on_gpu, Place::FastGpu) } else { (plan.emulated, Place::Emulator) };
    // Only the levels on tensor cores are given spread values.
    let sorts = SORTS.iter().filter(|sort| sort.2 == PLAIN || !exercise.task.variants().is_empty());

    let (mut trials, mut stopped) = (Trials::new(exercise, settings), None);
    for Case { size, seed, .. } in &cases {
        for &(sort, values, variant) in sorts.clone() {
            let case = Case::new(size.clone(), values, *seed).in_variant(Some(variant.to_owned()));
            let trial = trials.run(&case, place)?;
            if let Some(answer) = &trial.answer {
                rows.push(compare(context, exercise.name, sort, &case, answer.values())?);
            }
            if !trial.passed() {
                stopped.get_or_insert_with(|| Outcome::of_stopped(exercise, trial));
            }
        }
    }
    Ok(stopped)
}

fn compare(
    context: &Context<'_>,
    name: &'static str,
    values: &'static str,
    case: &Case,
    c: Vec<f32>,
) -> Result<Row> {
    let (size @ [m, n, k], [a, b]) = (case.size.extents(), tuned::inputs(case)?);
    let truth = oracle::product(&a, &b, m, n, k);
    let of_all = |c: Vec<f32>| Errors::of(c.into_iter().enumerate(), &truth);
    let samples = (0..m * n).step_by((m * n / LOOP_SAMPLES) | 1);
    let plain_loop = Errors::of(samples.map(|at| (at, plain_loop([&a, &b], size, at))), &truth);
    let mut cublas = None;
    if context.settings.gpu.is_some() {
        let _session = context.session()?;
        cublas = by_cublas(&a, &b, size).map_err(Error::into_anyhow)?.map(of_all);
    }
    Ok(Row { name, size: case.size.to_string(), values, code: of_all(c), plain_loop, cublas })
}

fn by_cublas(a: &[f32], b: &[f32], [m, n, k]: [usize; 3]) -> warplab::Result<Option<Vec<f32>>> {
    let Some(cublas) = Cublas::load()? else { return Ok(None) };
    let (a, b) = (DeviceBuffer::from_slice(a)?, DeviceBuffer::from_slice(b)?);
    let mut c = DeviceBuffer::zeroed(m * n)?;
    cublas.multiply(&a, &b, &mut c, m, n, k)?;
    Ok(Some(c.as_host_vec()?))
}

fn table(rows: &[Row]) -> String {
    let cell = |Errors { typical, worst }| {
        let [typical, worst] =
            [typical, worst].map(|error| render::figure(error / compare::UNIT_ROUNDOFF));
        format!("{typical} ({worst})")
    };
    let mut table =
        vec![Vec::from(["", "size", "values", "this code", "f32 loop"].map(str::to_owned))];
    table[0].extend(rows[0].cublas.map(|_| "cuBLAS fp32".to_owned()));
    for Row { name, size, values, code, plain_loop, cublas } in rows {
        let labels = [name, size.as_str(), values].map(str::to_owned);
        let errors = [*code, *plain_loop].into_iter().chain(*cublas).map(cell);
        table.push(labels.into_iter().chain(errors).collect());
    }
    let body: String = render::columns(&table).iter().map(|line| format!("\n  {line}")).collect();
    format!("\nThe typical error of an element, and the worst, in units of 2⁻²⁴·Σ|aᵢbᵢ|:{body}")
}
