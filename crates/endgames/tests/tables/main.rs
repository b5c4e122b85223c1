//! The tables through their public interface.

mod building;
mod files;
mod material;
mod successors;
mod values;

use std::ops::ControlFlow;

use deepmate_board::{Board, Position};
use deepmate_endgames::{Material, Tables, Value};

fn material(name: &str) -> Material {
    name.parse().unwrap()
}

fn position(fen: &str) -> Position {
    Position::from_fen(fen, Board::Standard).unwrap()
}

fn probe(tables: &Tables, fen: &str) -> Option<Value> {
    tables.probe(&position(fen))
}

fn build(tables: &Tables, name: &str) {
    tables.build(material(name), 2, &|_| ControlFlow::Continue(())).unwrap();
}

/// Mate in 16, the longest with a rook.
const ROOK: &str = "8/8/8/8/8/2k5/1R6/K7 w - - 0 1";
