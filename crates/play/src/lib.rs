//! The playing engine: an alpha-beta search that picks moves, with the mate solver beside it.
//! The search only guesses, so every mate that is announced is the solver's, with its line.
//!
//! ```
//! use deepmate_board::{Board, Game, Position, Rules};
//! use deepmate_play::{Engine, Request, Unwatched};
//!
//! let game = Game::from(Position::from_fen("q3k3/8/8/3N4/8/8/7P/4K3 w - - 0 1", Board::Standard)?);
//! let request = Request { depth: Some(6), ..Request::new(&game, Rules::Game) };
//! let decision = Engine::new(1, 1, 1, None)?.think(&request, &Unwatched);
//! assert_eq!(game.position().san(decision.line.moves[0]), "Nc7+");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod claims;
mod clock;
mod engine;
mod eval;
mod lines;
mod request;
mod search;
pub mod terminal;
mod thought;
pub mod uci;

pub use claims::{Claim, Ground, Refusal};
pub use clock::Time;
pub use engine::{Decision, Engine};
pub use lines::{Line, Score};
pub use request::{Approach, Info, Request, Unwatched, Watcher};

/// For the trainer in `lab/`; no stable interface.
pub mod training {
    pub use crate::{
        eval::{FULL_PHASE, Tally, Weights, is_linear, phase, tally},
        search::Searcher,
    };
}
