//! How often the forecast holds. Each problem of a suite is searched for a mate one move shorter than
//! its own, on one thread and with the thread's CPU time as the clock. The forecast after a twentieth
//! of that time is held against the rest.

use std::{path::PathBuf, sync::Mutex, thread, time::Duration};

use anyhow::Result;
use clap::Parser;
use cpu_time::ThreadTime;
use deepmate_board::Rules;
use deepmate_lab::suite::{self, KnownMate};
use deepmate_model::{
    Answer, Control, Distance, Problem,
    forecast::{Estimate, History, Load, Sample},
};
use deepmate_search::{STACK_BYTES, Solver, sample_branching};

/// Polls are this far apart before the clock is read again.
const NODES_PER_READING: u64 = 50_000;

#[derive(Parser)]
struct Args {
    suite: PathBuf,
    /// Take the mates of these lengths
    #[arg(long, num_args = 2, default_values_t = [9, 13])]
    lengths: Vec<Distance>,
    /// Count the proofs that take this long
    #[arg(long, num_args = 2, default_values_t = [10.0, 600.0])]
    seconds: Vec<f64>,
    /// Stop after so many proofs
    #[arg(long, default_value_t = 30)]
    count: usize,
}

#[derive(Default)]
struct Record {
    samples: Vec<Sample>,
    loads: Vec<(Duration, Load)>,
    next_reading: u64,
    is_late: bool,
}

struct Recorder {
    start: Duration,
    most: Duration,
    limit: Distance,
    record: Mutex<Record>,
}

impl Recorder {
    fn elapsed(&self) -> Duration {
        ThreadTime::now().as_duration() - self.start
    }
}

impl Control for Recorder {
    fn should_stop(&self, nodes: u64) -> bool {
        let mut record = self.record.lock().expect("nothing panics");
        if nodes >= record.next_reading {
            (record.next_reading, record.is_late) =
                (nodes + NODES_PER_READING, self.elapsed() > self.most);
        }
        // Whether the other side mates is no part of the proof.
        record.is_late || record.samples.last().is_some_and(|it| it.interval.at_least > self.limit)
    }

    fn report_load(&self, threads: usize, provers_share: f64) {
        let (mut record, now) = (self.record.lock().expect("nothing panics"), self.elapsed());
        record
            .loads
            .push((now, Load { threads, proving: now.mul_f64(provers_share), provers_share }));
    }

    fn report(&self, answer: &Answer) {
        let mut record = self.record.lock().expect("nothing panics");
        let (elapsed, Load { proving, .. }) = record.loads.last().copied().unwrap_or_default();
        record.samples.push(Sample {
            elapsed,
            nodes: answer.nodes,
            interval: answer.interval,
            proving,
        });
    }
}

/// The seconds that the proof took and those that were left at the forecast, unless it took too long.
fn measure(
    solver: &mut Solver,
    known: &KnownMate,
    most: Duration,
) -> Option<(f64, f64, Option<Estimate>)> {
    let limit = Some(known.mate - 1);
    let problem = Problem { limit, ..Problem::new(known.position, Rules::Problem) };
    solver.warm_up();
    let recorder = Recorder {
        start: ThreadTime::now().as_duration(),
        most,
        limit: known.mate - 1,
        record: Mutex::default(),
    };
    solver.solve(&problem, &recorder);
    let Record { samples, loads, .. } = recorder.record.into_inner().ok()?;
    let total = samples.last().filter(|last| last.interval.at_least >= known.mate)?.elapsed;
    let &(now, load) = loads.iter().rfind(|(time, _)| *time <= total / 20)?;
    let history: History = samples.into_iter().filter(|sample| sample.elapsed <= now).collect();
    let forecast = history.forecast(limit, load, &sample_branching(&known.root(), known.mate - 1));
    let (total, left) = (total.as_secs_f64(), (total - now).as_secs_f64());
    Some((total, left, forecast.and_then(|it| it.end)))
}

fn run(args: Args) -> Result<()> {
    let (mut solver, most) = (Solver::new(256, 1)?, Duration::from_secs_f64(args.seconds[1]));
    let is_wanted =
        |it: &KnownMate| !it.is_lost && (args.lengths[0]..=args.lengths[1]).contains(&it.mate);
    let suite = suite::read(&args.suite)?.into_iter().filter(is_wanted);
    let proofs = suite.filter_map(|known| measure(&mut solver, &known, most));
    let (mut count, mut near, mut held) = (0, 0, 0);
    for (total, left, end) in proofs.filter(|it| it.0 >= args.seconds[0]).take(args.count) {
        println!("{total:6.1} s, {left:6.1} s left: {end:.1?}");
        count += 1;
        near += usize::from(end.is_some_and(|it| (left / 3.0..=left * 3.0).contains(&it.likely)));
        held += usize::from(end.is_some_and(|it| (it.least..=it.most).contains(&left)));
    }
    println!(
        "of {count} forecasts, {near} are within a factor of 3, and the range of {held} holds"
    );
    Ok(())
}

fn main() -> Result<()> {
    let search = thread::Builder::new().stack_size(STACK_BYTES).spawn(|| run(Args::parse()))?;
    search.join().expect("the search does not panic")
}
