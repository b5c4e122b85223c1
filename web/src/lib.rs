//! The web page, and the answers to its requests. The page itself knows no chess.
//!
//! Natively, `router` serves the page and sends its jobs to a cluster. As WebAssembly, the crate is what
//! the page's Web Workers run. All that needs no job is answered by the same code in both.

#[cfg(target_family = "wasm")]
mod browser;
mod download;
mod explore;
mod file;
mod form;
#[cfg(not(target_family = "wasm"))]
mod jobs;
mod line;
mod local;
mod proof;
mod refusal;
mod repair;
#[cfg(not(target_family = "wasm"))]
mod routes;
mod scan;
#[cfg(not(target_family = "wasm"))]
mod server;
mod view;

#[cfg(not(target_family = "wasm"))]
pub use server::router;
