//! Compiles the .proto files without protoc, and keeps their descriptors for reflection.

use std::{env, error::Error, fs, path::Path};

use prost::Message;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=deepmate");
    let names = ["problems", "jobs", "workers"].map(|name| format!("deepmate/v1/{name}.proto"));
    let files = protox::compile(names, ["."])?;
    fs::write(Path::new(&env::var("OUT_DIR")?).join("descriptors.bin"), files.encode_to_vec())?;
    let builder = tonic_prost_build::configure().build_transport(false);
    Ok(builder.bytes(".deepmate.v1.Bounds").bytes(".deepmate.v1.BoundRun").compile_fds(files)?)
}
