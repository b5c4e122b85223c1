//! The state between commands.

use std::{sync::Arc, thread};

use deepmate_board::{Game, Position};
use deepmate_endgames::{Location, Tables};
use deepmate_search::HashError;

use super::{
    command::Order,
    go,
    options::{Memory, Options},
    output::{remark, say},
};
use crate::engine::Engine;

pub struct Session {
    options: Options,
    engine: Engine,
    tables: Option<Arc<Tables>>,
    /// `None` after a bad `position`, so that no move for an older one is given.
    game: Option<Game>,
}

fn engine(options: &Options, tables: &Option<Arc<Tables>>) -> Result<Engine, HashError> {
    let (solver_mb, playing_mb) = options.tables_mb();
    Engine::new(solver_mb, playing_mb, options.threads, tables.clone())
}

impl Session {
    pub fn new(memory: Memory) -> Result<Session, HashError> {
        let (options, tables) = (Options::new(memory), Location::Default.open());
        let game = Some(Position::initial().into());
        Ok(Session { engine: engine(&options, &tables)?, options, tables, game })
    }

    pub fn obey(&mut self, order: Order) {
        match order {
            Order::Uci => say(format_args!(
                "id name deepmate {}\nid author the deepmate project\n{}\nuciok",
                env!("CARGO_PKG_VERSION"),
                self.options.announcement()
            )),
            Order::IsReady => {
                self.engine.warm_up();
                say("readyok");
            }
            Order::NewGame => self.engine.clear(),
            Order::SetOption { name, value } => {
                if let Err(error) = self.set_option(&name, &value) {
                    remark(format_args!("bad option: {error}"));
                }
            }
            Order::Position(Ok(setup)) if setup.needs_chess960 && self.options.chess960 => {
                remark("bad position: Chess960 castling is not supported");
                self.game = None;
            }
            Order::Position(Ok(setup)) => {
                setup.warnings.iter().for_each(remark);
                self.game = Some(setup.game);
            }
            Order::Position(Err(error)) => {
                remark(format_args!("bad position: {error}"));
                self.game = None;
            }
            Order::Go(limits, signals) => {
                signals.start_clock();
                let game = self.game.as_ref().ok_or("there is no valid position".to_owned());
                let searched = limits.and_then(|limits| {
                    limits.warnings.iter().for_each(remark);
                    go::search(&mut self.engine, &self.options, game?, &limits, &signals)
                });
                let best = searched.unwrap_or_else(|error| {
                    remark(format_args!("bad go: {error}"));
                    "(none)".into()
                });
                self.engine.take_notes().into_iter().for_each(remark);
                while signals.is_held() {
                    thread::park();
                }
                signals.stop();
                say(format_args!("bestmove {best}"));
            }
            Order::Complain(text) => remark(text),
        }
    }

    fn set_option(&mut self, name: &str, value: &str) -> Result<(), String> {
        let size = |options: &Options| (options.tables_mb(), options.threads);
        let is_tables = name.eq_ignore_ascii_case("Tables");
        let options = if is_tables { self.options } else { self.options.with(name, value)? };
        if is_tables {
            self.tables = Location::named(if value == "<empty>" { "" } else { value }).open();
        }
        if is_tables || size(&options) != size(&self.options) {
            self.engine = engine(&options, &self.tables).map_err(|error| error.to_string())?;
        }
        self.options = options;
        Ok(())
    }
}
