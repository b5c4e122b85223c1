//! The UCI engine. This thread only reads commands, so that `stop` and `isready` never wait;
//! the session's thread carries them out in order.

mod command;
mod go;
mod options;
mod output;
mod session;
mod setup;
mod signals;

use std::{
    io::{self, BufRead, BufReader, Read},
    sync::{Arc, mpsc},
    thread,
};

use anyhow::Context;
use deepmate_formats::read::Encoding;
use deepmate_search::STACK_BYTES;

pub use self::options::Memory;
use self::{
    command::{Command, Order},
    session::Session,
    signals::Signals,
};

/// Ten times the longest game that the seventy-five-move rule allows.
const LONGEST_LINE: u64 = 1 << 20;

/// Obeys the standard input until it ends.
pub fn run(memory: Memory) -> anyhow::Result<()> {
    let mut session = Session::new(memory)?;
    let (orders, inbox) = mpsc::channel();
    let worker = thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
        inbox.into_iter().for_each(|order| session.obey(order));
    })?;
    let mut searches: Vec<Arc<Signals>> = Vec::new();
    let mut input = BufReader::new(Encoding::default().decode(io::stdin()));
    while let Some(command) = read_command(&mut input).context("cannot read the standard input")? {
        searches.retain(|search| !search.is_over());
        match command {
            Command::Nothing => {}
            Command::Stop => searches.iter().for_each(|search| search.stop()),
            Command::PonderHit => searches.iter().for_each(|search| search.ponder_hit()),
            Command::Quit => {
                searches.iter().for_each(|search| search.stop());
                break;
            }
            Command::Order(Order::IsReady) if !searches.is_empty() => output::say("readyok"),
            Command::Order(order) => {
                if let Order::Go(_, signals) = &order {
                    searches.push(Arc::clone(signals));
                }
                if orders.send(order).is_err() {
                    break;
                }
            }
        }
        // The session parks while a search is held.
        worker.thread().unpark();
    }
    // A script's searches run to their limits, but nobody is left to end an endless one.
    searches.iter().filter(|search| search.is_held()).for_each(|search| search.stop());
    worker.thread().unpark();
    drop(orders);
    worker.join().map_err(|_| anyhow::anyhow!("the search failed"))
}

/// `None` at the end of the input.
fn read_command(input: &mut impl BufRead) -> io::Result<Option<Command>> {
    let mut line = Vec::new();
    let length = input.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut line)?;
    if length as u64 == LONGEST_LINE && !line.ends_with(b"\n") {
        input.skip_until(b'\n')?;
        return Ok(Some(Command::Order(Order::Position(Err("the line is over 1 MB long".into())))));
    }
    Ok((length > 0).then(|| Command::parse(&String::from_utf8_lossy(&line))))
}
