//! Jobs, workers and faults in tables.

use std::io::{self, Write};

use anyhow::Result;
use deepmate_formats::{facts::headline, forecast::Pace, results::one_line};
use deepmate_proto::{pb, searches};
use serde_json::json;

use crate::{
    api::{case::Solved, cluster::client::Client},
    report::{self, tell},
};

pub fn print_all(cluster: &Client, json: bool) -> Result<()> {
    let pb::OverviewReply { jobs, workers, faults } = cluster.overview()?;
    print_jobs(&jobs, json)?;
    if !json {
        let mut out = io::stdout().lock();
        writeln!(out, "\n{:<24} {:>7} {:>6} {:>8}", "worker", "threads", "tasks", "nodes")?;
        for pb::Worker { name, threads, tasks, nodes, draining } in workers {
            let (nodes, note) = (report::count(nodes), if draining { "  draining" } else { "" });
            writeln!(out, "{name:<24} {threads:>7} {tasks:>6} {nodes:>8}{note}")?;
        }
    }
    for pb::Fault { job, index, worker, cause, .. } in faults {
        let worker = if worker.is_empty() { "a worker".into() } else { format!("worker {worker}") };
        let place = format!("position {} of job {job}", u64::from(index) + 1);
        tell(one_line(&format!("warning: {worker} sent a false result for {place}: {cause}")));
    }
    Ok(())
}

pub fn print_jobs(jobs: &[pb::JobState], json: bool) -> Result<()> {
    let mut out = io::stdout().lock();
    if !json {
        let [job, state, answered, nodes] = ["job", "state", "answered", "nodes"];
        writeln!(out, "{job:>5}  {state:<9} {answered:>11} {nodes:>8}  first position")?;
    }
    for pb::JobState { job, paused, position, history } in jobs {
        let job = job.clone().unwrap_or_default();
        let state = searches::state_name(&job, *paused);
        let pb::Job { id, submitted, positions, finished, failed, nodes, fen, .. } = job;
        let (mut object, mut lines) = (
            json!({
                "job": id, "state": state, "submitted": submitted, "positions": positions,
                "finished": finished, "failed": failed, "nodes": nodes, "fen": fen,
            }),
            Vec::new(),
        );
        if let Some(position) = position {
            let (mut problem, Solved { answer, elapsed, .. }) =
                Solved::read(&position.result.clone().unwrap_or_default())?;
            let number = position.result.as_ref().map_or(0, |result| result.index) + 1;
            searches::guidance_from(&mut problem, &position.guidance.clone().unwrap_or_default())?;
            let history = &searches::history_from(history)?;
            let pace = Pace { problem: &problem, history, nodes: answer.nodes, elapsed };
            let (news, effort) =
                (headline(&problem, &answer), report::effort(answer.nodes, elapsed));
            lines.push(format!("position {number}: {news} ({effort}{})", report::speed(&pace)));
            lines.extend([pace.depth_times(), pace.forecast()].into_iter().flatten());
            let facts = deepmate_formats::facts::Facts::new(&problem, &answer, elapsed);
            let progress = &mut object["progress"];
            *progress = pace.json();
            progress["position"] = number.into();
            (progress["mate"], progress["at_least"]) = (facts.mate.into(), facts.at_least.into());
        }
        if json {
            writeln!(out, "{object}")?;
        } else {
            let (answered, nodes) = (format!("{finished}/{positions}"), report::count(nodes));
            writeln!(out, "{id:>5}  {state:<9} {answered:>11} {nodes:>8}  {fen}")?;
            lines.iter().try_for_each(|line| writeln!(out, "{:7}{line}", ""))?;
        }
    }
    Ok(())
}
