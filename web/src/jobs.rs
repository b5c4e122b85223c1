//! What the page asks of the cluster.

use std::time::Duration;

use deepmate_api::{Answer, Check, Cluster, Event, JobPosition, Limits, Problem};
use serde_json::{Value, json};

use crate::{
    download,
    form::MOST_POSITIONS,
    refusal::Refusal,
    view::{self, Standing},
};

/// Each problem gets the time of the first. Gives the first job, if they fill several.
pub(crate) fn submit(
    cluster: &Cluster,
    forms: Vec<(Problem, Option<Duration>)>,
) -> Result<Value, Refusal> {
    let limits = Limits::none().time(forms.first().and_then(|&(_, time)| time));
    let mut problems = forms.into_iter().map(|(problem, _)| Ok(problem));
    let first = cluster.submit(&mut problems, &limits)?;
    let first = first.ok_or_else(|| "there is no position to solve".to_owned())?;
    while cluster.submit(&mut problems, &limits)?.is_some() {}
    Ok(json!(first))
}

pub(crate) fn overview(cluster: &Cluster) -> Result<Value, Refusal> {
    let all = cluster.overview()?;
    let jobs = Vec::from_iter(all.jobs.iter().rev());
    Ok(json!({ "jobs": jobs, "workers": all.workers, "faults": all.faults }))
}

/// A line for each of the first positions that are finished.
pub(crate) fn results(cluster: &Cluster, job: u64) -> Result<Value, Refusal> {
    let mut rows = Vec::new();
    let listed = cluster.watch(job, false, |event| {
        if let Event::Record { index: Some(index), answer, is_finished: true } = event {
            let fen = answer.as_ref().map(|answer| answer.problem.fen()).unwrap_or_default();
            let headline =
                answer.map_or_else(|error| format!("Failed: {error}"), |answer| answer.headline());
            rows.push(json!({ "number": index + 1, "fen": fen, "headline": headline }));
        }
        if rows.len() < MOST_POSITIONS { Ok(()) } else { Err(None) }
    });
    match listed {
        Err(Some::<deepmate_api::Error>(error)) => Err(error.into()),
        _ => Ok(rows.into()),
    }
}

/// The page counts from 1.
pub(crate) fn position(cluster: &Cluster, job: u64, number: &str) -> Result<JobPosition, Refusal> {
    let first = cluster.position(job, 0)?;
    match number.parse() {
        Ok(1) => Ok(first),
        Ok(number @ 2..) if number <= first.job.positions => Ok(cluster.position(job, number - 1)?),
        _ => Err(Refusal::missing(format!("position {number} in job {job}"))),
    }
}

pub(crate) fn view(position: &JobPosition) -> Value {
    let JobPosition { ref job, ref problem, is_finished, is_open, has_proof, .. } = *position;
    let (answer, pace) = (position.answer.iter().flatten().next(), Some(&position.pace));
    let check = match answer.map_or(Check::None, Answer::check) {
        Check::Passed => view::CONFIRMED,
        Check::ProofTooLarge => "Not checked: the proof is too large.",
        Check::ProofTooLate => "Not checked: no worker sent the proof in time.",
        Check::None => "Not checked: some defences were left out.",
    };
    let standing = Standing { problem, answer, pace, is_finished, is_open, has_proof, check };
    let mut view = view::position(&standing);
    view["job"] = json!(job);
    view["cost"] = job.cost().into();
    view["may_resume"] = (job.state == "paused" || is_finished && is_open).into();
    view["may_pause"] = (job.state == "running").into();
    view["error"] = json!(position.answer.as_ref().err().map(ToString::to_string));
    view["activity"] = json!(position.activity.map(|activity| activity.to_string()));
    view["trouble"] = json!(position.trouble);
    view["first_moves"] = json!(position.first_moves);
    view
}

/// The position's file with this extension.
pub(crate) fn download(
    cluster: &Cluster,
    position: &JobPosition,
    kind: &str,
) -> Result<Vec<u8>, Refusal> {
    let job = position.job.id;
    match &position.answer {
        Ok(Some(answer)) if download::kinds(answer).contains(&kind) => {
            Ok(download::file(answer, kind))
        }
        _ if kind == "proof" && position.has_proof => {
            Ok(cluster.proof(job, position.index)?.into())
        }
        _ => Err(Refusal::missing(format!("{kind} file of that position of job {job}"))),
    }
}
