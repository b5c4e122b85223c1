//! Builds, checks and probes tables, for the figures in `docs/endgame-design.md`. Times are processor time.

#[path = "../tests/tables/successors.rs"]
mod successors;

use std::{
    hint::black_box,
    io::{self, BufRead, Write},
    ops::ControlFlow,
    path::PathBuf,
    sync::Mutex,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use clap::{Parser, Subcommand};
use cpu_time::ProcessTime;
use deepmate_board::{Board, Position};
use deepmate_endgames::{Material, Tables, Value};

#[derive(Parser)]
struct Args {
    folder: PathBuf,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Build what is missing on one thread, and time each table
    Build { materials: Vec<Material> },
    /// Check every position of these tables against its successors
    Check { materials: Vec<Material> },
    /// Print the value of each FEN on stdin, as `#N`, `#-N`, `draw` or `none`, and time the probes
    Probe,
}

fn main() -> Result<()> {
    let args = Args::parse();
    let open = || Tables::new(Some(args.folder.clone()));
    match &args.command {
        Command::Build { materials } => materials.iter().try_for_each(|&each| build(&open(), each)),
        Command::Check { materials } => materials.iter().try_for_each(|&material| {
            let start = ProcessTime::now();
            let checked = successors::check_successors(&open().with_cache(usize::MAX), material)
                .with_context(|| {
                    format!("{material} or one of its sub-tables is missing or damaged")
                })?;
            println!("{material}: {checked:?}, {:.1?}", start.elapsed());
            Ok(())
        }),
        Command::Probe => probe(&open()),
    }
}

fn build(tables: &Tables, material: Material) -> Result<()> {
    for material in tables.missing(material) {
        let (start, polls) = (ProcessTime::now(), Mutex::new((Instant::now(), Duration::ZERO)));
        tables.build(material, 1, &|_| {
            let (last, longest) = &mut *polls.lock().expect("no poll panics");
            (*last, *longest) = (Instant::now(), last.elapsed().max(*longest));
            ControlFlow::Continue(())
        })?;
        let (seconds, estimate) = (start.elapsed().as_secs_f64(), material.build_cost());
        let gap = polls.into_inner()?.1;
        println!("{material:7} {seconds:7.3} s, estimated {estimate:.1?}, polls within {gap:.1?}");
    }
    Ok(())
}

fn probe(tables: &Tables) -> Result<()> {
    let read = |line: io::Result<String>| Ok(Position::from_fen(&line?, Board::Standard)?);
    let positions: Vec<Position> = io::stdin().lock().lines().map(read).collect::<Result<_>>()?;
    for round in ["first", "second"] {
        let start = ProcessTime::now();
        positions.iter().for_each(|position| _ = black_box(tables.probe(position)));
        let each = start.elapsed().as_nanos() / positions.len().max(1) as u128;
        eprintln!("{round} round: {each} ns a probe");
    }
    let mut out = io::BufWriter::new(io::stdout().lock());
    for position in &positions {
        match tables.probe(position) {
            Some(Value::Win(moves)) => writeln!(out, "#{moves}")?,
            Some(Value::Loss(moves)) => writeln!(out, "#-{moves}")?,
            Some(Value::Draw) => writeln!(out, "draw")?,
            None => writeln!(out, "none")?,
        }
    }
    Ok(out.flush()?)
}
