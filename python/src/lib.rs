//! `deepmate._native`: the library's calls, without the GIL. `python/deepmate` gives them their
//! signatures and their documentation.

#![cfg(feature = "module")]

#[cfg(panic = "abort")]
compile_error!("a panic would end the interpreter: build with `--profile wheel`, not `--release`");

mod answer;
mod arguments;
mod engine;
mod error;
mod positions;
mod stream;

#[pyo3::pymodule]
mod _native {
    use std::{ffi::OsString, panic, process};

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{
        answer::{Answer, verify},
        arguments::Question,
        engine::Engine,
        stream::Stream,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// Runs the command line, and ends the process.
    #[pyfunction]
    fn main(py: Python, arguments: Vec<OsString>) {
        // As in the binary: a command that has lost a thread must not wait for it.
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            report(panic);
            process::abort();
        }));
        let status = py.detach(|| deepmate_cli::main(arguments));
        process::exit((0..=u8::MAX).find(|&code| status == code.into()).unwrap_or(1).into());
    }
}
