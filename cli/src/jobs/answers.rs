//! A job's answers, with what its file said of each position.

use std::{
    collections::HashMap,
    io::{self, Write},
    process::ExitCode,
};

use anyhow::{Result, ensure};
use deepmate_api::{
    Answer, Cluster, Error, Event, Format, NOT_SEARCHED, one_line, results::Layout,
};

use crate::{
    exports::Exports,
    render::{self, Style},
    report::{effort, tell},
    tally::Tally,
};

#[derive(clap::Args)]
#[group(id = "answers")]
pub struct Args {
    pub job: u64,
    /// Exit with status 3 if a puzzle is wrong or cooked, or a stated mate is wrong
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    exports: Exports,
}

/// Prints the answers in input order, and to stderr how the others are coming on. If it does not
/// `wait` for them, their mates so far are printed too.
pub fn print(cluster: &Cluster, args: Args, wait: bool, json: bool) -> Result<ExitCode> {
    let Args { job, strict, mut exports } = args;
    let format = json.then_some(Format::Json);
    exports.warn_of_unused(format);
    exports.is_single = true;
    if exports.wants_test() {
        exports.is_single = cluster.position(job, 0)?.job.positions == 1;
        exports.check_apart(None, &[])?;
        exports.prepare()?;
    }
    let layout = format.map(|format| Layout::new(format, None));
    let style = Style { layout, exports, is_brief: false };
    let (mut tally, mut shown, mut answered) = (Tally::default(), HashMap::new(), 0);
    let take = |event| {
        match event {
            Event::Running(index, best) => {
                let (news, effort) = (best.headline(), effort(best.nodes, best.elapsed));
                if shown.insert(index, news.clone()).as_ref() != Some(&news) {
                    tell(format_args!("position {} so far: {news} ({effort})", index + 1));
                }
            }
            Event::Record { index: Some(index), answer: Err(error), .. } => {
                tell(format_args!("error: position {}: {error}", index + 1))
            }
            Event::Record { index, mut answer, is_finished } => {
                answered += u32::from(index.is_some() && is_finished);
                if let Some(best) = answer.as_mut().ok().filter(|_| !is_finished) {
                    best.add_field("finished", false);
                    best.notes.push("this is the best so far, and the search is not over".into());
                }
                print_answer(answer, &style, &mut tally)?;
            }
        }
        anyhow::Ok(())
    };
    let all = cluster.watch(job, wait, take)?.positions;
    ensure!(answered >= all, "job {job} has answers for {answered} of its {all} positions");
    Ok(tally.status(strict))
}

fn print_answer(answer: Result<Answer, Error>, style: &Style, tally: &mut Tally) -> io::Result<()> {
    let (id, known, above, rendered) = match answer {
        Err(error) => {
            let above = format!("error: {}\n", one_line(error.cause()));
            (error.id().map(String::from), 0, above, style.bad_input(&error))
        }
        Ok(answer) => {
            let problem = answer.problem.clone();
            if tally.positions == 0 {
                style.exports.warn_of_unused_for(&problem, style.layout.is_none());
            }
            let mut rendered = style.answer(answer);
            let is_bare = problem.is_skipped() && style.layout.is_none();
            rendered.bytes.retain(|_| !is_bare);
            let above =
                if is_bare { format!("{NOT_SEARCHED}\n") } else { render::heading(&problem) };
            (problem.id().map(String::from), problem.warnings().len(), above, rendered)
        }
    };
    let mut out = io::stdout().lock();
    if style.layout.is_none() {
        let gap = if tally.positions > 0 { "\n" } else { "" };
        let label = rendered.line.map(|line| render::label(Some(line), id.as_deref()) + ":\n");
        write!(out, "{gap}{}{above}", label.unwrap_or_default())?;
    }
    out.write_all(&rendered.bytes)?;
    // Those of the input were told when it was submitted.
    rendered.warnings[known..].iter().for_each(|text| tell(format_args!("warning: {text}")));
    rendered.failures.iter().for_each(|failure| tell(format_args!("error: {failure}")));
    tally.has_failure |= !rendered.failures.is_empty();
    tally.add(rendered.marks);
    Ok(())
}
