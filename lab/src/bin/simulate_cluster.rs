//! Measures how the cluster scales, under a simulated clock, and prints a line of CSV for each run.

use std::{path::PathBuf, time::Duration};

use anyhow::{Result, anyhow, ensure};
use clap::Parser;
use deepmate_lab::{
    cluster::{Run, Setup, simulate},
    suite::{self, KnownMate},
};
use deepmate_model::{Goal, effort::NODES_PER_SECOND};
use deepmate_scheduler::Settings;

/// The tables of one worker.
const MOST_HASH_MB: usize = 256;

#[derive(Parser)]
struct Args {
    suite: PathBuf,
    /// The suite's lines to solve, counted from 1
    #[arg(long, value_delimiter = ',', required = true)]
    lines: Vec<usize>,
    #[arg(long, value_delimiter = ',', default_value = "1,4,16,64,256")]
    workers: Vec<usize>,
    /// Each way, in milliseconds
    #[arg(long, value_delimiter = ',', default_value = "1")]
    latency: Vec<u64>,
    /// Find the known mate, instead of ruling out a shorter one with the prover alone
    #[arg(long)]
    find: bool,
    /// With --find: do not tell the search the length, and take any mate
    #[arg(long, requires = "find")]
    blind: bool,
    /// Give a run up when its workers together could have searched this many nodes
    #[arg(long, default_value_t = 1e12)]
    most_nodes: f64,
    /// The megabytes of all the workers' tables
    #[arg(long, default_value_t = 8192)]
    total_hash: usize,
}

fn main() -> Result<()> {
    let args = Args::parse();
    let suite = suite::read(&args.suite)?;
    println!(
        "goal,line,latency_ms,workers,solved,seconds,busy_seconds,tasks,bounds,scheduler_seconds,nodes,bytes"
    );
    let goal = match (args.find, args.blind) {
        (true, true) => "blind",
        (true, false) => "find",
        _ => "prove",
    };
    for &line in &args.lines {
        let known =
            suite.get(line.wrapping_sub(1)).ok_or_else(|| anyhow!("there is no line {line}"))?;
        for &latency in &args.latency {
            for &workers in &args.workers {
                let figures = measure(&args, known, latency, workers)?;
                println!("{goal},{line},{latency},{workers},{figures}");
            }
        }
    }
    Ok(())
}

fn measure(args: &Args, known: &KnownMate, latency: u64, workers: usize) -> Result<String> {
    let limit = Some(if args.find { known.mate } else { known.mate.saturating_sub(1) });
    let problem = known.problem(Goal::Any, limit.filter(|_| !args.blind));
    let setup = Setup {
        workers,
        hash_mb: (args.total_hash / workers).clamp(1, MOST_HASH_MB),
        latency: Duration::from_millis(latency),
        settings: Settings { prover_only: !args.find, ..Settings::default() },
        patience: Duration::from_secs_f64(args.most_nodes / NODES_PER_SECOND / workers as f64),
        faults: None,
    };
    let run = simulate(&[vec![problem]], setup);
    let mut nodes = 0;
    for (_, conclusion) in &run.conclusions {
        let (answer, _) = conclusion.outcome.as_ref().map_err(|error| anyhow!("{error}"))?;
        ensure!(answer.mate().is_some() == args.find, "the suite says otherwise: {answer:?}");
        nodes += answer.nodes;
    }
    let [time, busy, scheduling] =
        [run.time, run.busy, run.scheduling].map(|time| time.as_secs_f64());
    let is_solved = !run.conclusions.is_empty();
    let Run { tasks, bounds, bytes, .. } = run;
    Ok(format!("{is_solved},{time:.4},{busy:.4},{tasks},{bounds},{scheduling:.4},{nodes},{bytes}"))
}
