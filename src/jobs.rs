//! `deepmate jobs`.

use std::{
    collections::BTreeMap,
    fs,
    io::{self, Write},
    path::PathBuf,
    process::ExitCode,
};

use anyhow::{Context, Result, bail};
use deepmate_formats::facts::headline;
use deepmate_proto::pb;
use serde_json::json;

use crate::{
    api::{case::Solved, cluster::client::Client},
    remote::{
        self,
        access::{Access, DEFAULT_URL},
    },
    report::{self, tell},
};

const EXAMPLES: &str = "\
Examples:
  deepmate solve problems.epd --cluster http://127.0.0.1:7878 --detach
  deepmate jobs list
  deepmate jobs watch 1
  deepmate jobs result 1 --json";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
    /// The coordinator to ask
    #[arg(long, value_name = "URL", env = "DEEPMATE_COORDINATOR", default_value = DEFAULT_URL, global = true)]
    cluster: String,
    /// Print one JSON object for each job or answer
    #[arg(long, global = true)]
    json: bool,
    #[command(flatten)]
    access: Access,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Show the jobs and the workers
    List,
    /// Follow a job to its end, and print its answers as they come
    Watch { job: u64 },
    /// Stop a job; each position keeps its best answer so far
    Cancel { job: u64 },
    /// Print the answers that a job has; the exit status is 1 if some are missing
    Result {
        job: u64,
        /// Write the proof of one position to this file; the job must have asked for proofs
        #[arg(long, value_name = "FILE")]
        proof: Option<PathBuf>,
        /// The position whose proof is wanted, counted from 1
        #[arg(long, value_name = "N", requires = "proof", default_value_t = 1)]
        #[arg(value_parser = clap::value_parser!(u32).range(1..))]
        position: u32,
    },
    /// Remove a finished job with its answers
    Delete { job: u64 },
}

pub fn run(Args { action, cluster, json, access }: Args) -> Result<ExitCode> {
    let cluster = remote::connect(&cluster, &access)?;
    match action {
        Action::List => list(&cluster, json)?,
        Action::Watch { job } => print_answers(&cluster, job, false, json)?,
        Action::Cancel { job } => print_jobs(&[cluster.cancel(job)?], json)?,
        Action::Result { job, proof, position } => {
            if let Some(path) = proof {
                let bytes = cluster.proof(job, position - 1)?;
                fs::write(&path, bytes)
                    .with_context(|| format!("cannot write {}", path.display()))?;
            }
            print_answers(&cluster, job, true, json)?;
        }
        Action::Delete { job } => {
            cluster.call(async |client| client.delete(pb::JobRequest { job }).await)?;
            tell(format_args!("deleted job {job}"));
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn list(cluster: &Client, json: bool) -> Result<()> {
    let pb::ListReply { jobs, workers } =
        cluster.call(async |client| client.list(pb::ListRequest {}).await)?;
    print_jobs(&jobs, json)?;
    if !json {
        let mut out = io::stdout().lock();
        writeln!(out, "\n{:<24} {:>7} {:>6} {:>8}", "worker", "threads", "tasks", "nodes")?;
        for pb::Worker { name, threads, tasks, nodes, draining } in workers {
            let (nodes, note) = (report::count(nodes), if draining { "  draining" } else { "" });
            writeln!(out, "{name:<24} {threads:>7} {tasks:>6} {nodes:>8}{note}")?;
        }
    }
    Ok(())
}

fn print_jobs(jobs: &[pb::Job], json: bool) -> io::Result<()> {
    let mut out = io::stdout().lock();
    if !json {
        writeln!(
            out,
            "{:>5}  {:<9} {:>11} {:>8}  first position",
            "job", "state", "answered", "nodes"
        )?;
    }
    for job in jobs {
        let pb::Job { id, submitted, positions, finished, failed, nodes, fen, .. } = job;
        let state = match (finished == positions, job.cancelled) {
            (false, false) => "running",
            (false, true) => "stopping",
            (true, _) if *failed > 0 => "failed",
            (true, true) => "cancelled",
            (true, false) => "done",
        };
        if json {
            let job = json!({
                "job": id, "state": state, "submitted": submitted, "positions": positions,
                "finished": finished, "failed": failed, "nodes": nodes, "fen": fen,
            });
            writeln!(out, "{job}")?;
        } else {
            let (answered, nodes) = (format!("{finished}/{positions}"), report::count(*nodes));
            writeln!(out, "{id:>5}  {state:<9} {answered:>11} {nodes:>8}  {fen}")?;
        }
    }
    Ok(())
}

/// Prints the answers in input order, and to stderr how the others are coming on.
fn print_answers(cluster: &Client, job: u64, no_wait: bool, json: bool) -> Result<()> {
    let (mut answered, mut positions) = (0, 0);
    let mut shown = BTreeMap::new();
    let request = pb::WatchRequest { job, from: 0, no_wait };
    cluster.follow::<anyhow::Error>(request, &|| false, &mut |update| {
        positions = update.job.as_ref().map_or(0, |job| job.positions);
        for result in &update.results {
            match Solved::read(result) {
                Ok((problem, Solved { answer, elapsed, warning, .. })) => {
                    if answered > 0 && !json {
                        writeln!(io::stdout())?;
                    }
                    answered += 1;
                    report::print_answer(&problem, &answer, elapsed, json)?;
                    warning
                        .into_iter()
                        .for_each(|warning| tell(format_args!("warning: {warning}")));
                }
                Err(error) => tell(format_args!("error: position {}: {error:#}", result.index + 1)),
            }
        }
        for running in &update.running {
            let (problem, Solved { answer, elapsed, .. }) = Solved::read(running)?;
            if shown.insert(running.index, answer.interval) != Some(answer.interval) {
                let (news, effort) =
                    (headline(&problem, &answer), report::effort(answer.nodes, elapsed));
                tell(format_args!("position {} so far: {news} ({effort})", running.index + 1));
            }
        }
        Ok(())
    })?;
    if answered < positions {
        bail!("job {job} has answers for {answered} of its {positions} positions");
    }
    Ok(())
}
