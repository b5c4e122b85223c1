//! EPD, PGN, CSV and Popeye files, encodings and exports.

pub mod certificate;
pub mod facts;
pub mod forecast;
pub mod hint;
pub mod input;
pub mod results;
pub mod solution;
pub mod stated;
