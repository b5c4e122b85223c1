//! Exact endgame tables of up to five men: generator, files and probing.
//!
//! ```
//! use std::ops::ControlFlow;
//!
//! use deepmate_board::{Board, Position};
//! use deepmate_endgames::{Material, Tables, Value};
//!
//! let position = Position::from_fen("k7/8/1K6/8/8/8/8/7R w - - 0 1", Board::Standard)?;
//! let tables = Tables::new(None);
//! assert_eq!(tables.probe(&position), None);
//! tables.build(Material::of(&position).unwrap(), 1, &|_| ControlFlow::Continue(()))?;
//! assert_eq!(tables.probe(&position), Some(Value::Win(1)));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod en_passant;
mod entry;
mod estimate;
mod file;
mod folder;
mod generator;
mod layout;
mod location;
mod material;
mod progress;
mod symmetry;
mod table;
mod tables;
mod value;

pub use {
    folder::{Listed, list, remove},
    location::Location,
    material::{Material, MaterialError},
    progress::{BuildError, BuildProgress},
    tables::Tables,
    value::Value,
};
