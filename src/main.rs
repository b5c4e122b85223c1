//! The `deepmate` command.

fn main() -> std::process::ExitCode {
    deepmate::cli::main(std::env::args_os())
}
