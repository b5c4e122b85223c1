//! A cluster's connection over the standard streams of a process.

use std::{io, time::Duration};

use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, DuplexStream},
    time::timeout,
};

/// A worker pings every few seconds and is answered, so this much silence is a link that was cut.
const LONGEST_SILENCE: Duration = Duration::from_secs(15);
const BUFFER_BYTES: usize = 1 << 16;

/// Carries bytes both ways until either side ends, or `input` falls silent.
pub async fn join(
    connection: DuplexStream,
    mut input: impl AsyncRead + Unpin,
    mut output: impl AsyncWrite + Unpin,
) -> io::Result<()> {
    let (mut outgoing, mut incoming) = tokio::io::split(connection);
    let receive = async {
        let mut buffer = vec![0; BUFFER_BYTES];
        loop {
            match timeout(LONGEST_SILENCE, input.read(&mut buffer)).await?? {
                0 => return Ok(()),
                count => incoming.write_all(&buffer[..count]).await?,
            }
        }
    };
    tokio::select! {
        ended = receive => ended,
        ended = tokio::io::copy(&mut outgoing, &mut output) => ended.map(drop),
    }
}
