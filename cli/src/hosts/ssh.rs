//! One ssh connection: it brings the program to a host, and then is the link to the worker there.

use std::{
    io::{self, ErrorKind},
    process::{ExitStatus, Stdio},
    time::Duration,
};

use deepmate_api::{Link, one_line};
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    process::{Child, ChildStderr, ChildStdin, ChildStdout, Command},
    time::timeout,
};

use crate::{pipe, worker::GREETING};

/// For logging in, for each piece of the program, and for its start.
const PATIENCE: Duration = Duration::from_secs(30);
const PIECE_BYTES: usize = 1 << 16;
/// For ssh to end by itself, which shows that the worker has.
const CLOSING_TIME: Duration = Duration::from_secs(5);

/// What is the same for all hosts.
pub struct Launch {
    command: Vec<String>,
    script: String,
    program: Vec<u8>,
}

/// Why a connection has ended.
pub struct Failure {
    pub cause: String,
    /// Another try would end the same way.
    pub is_lasting: bool,
}

impl Launch {
    /// `command` is not empty. The worker's `flags` become shell text, so no user's text may be among them.
    pub fn new(command: Vec<String>, program: Vec<u8>, flags: &str) -> Launch {
        let (version, size) = (env!("CARGO_PKG_VERSION"), program.len());
        let name = format!("deepmate-{version}-{size}-{:08x}", crc32fast::hash(&program));
        let script =
            format!("name={name} size={size} flags='{flags}'\n{}", include_str!("start.sh"));
        Launch { command, script: script.replace('\r', ""), program }
    }

    /// Works for the coordinator behind `link` until the connection ends, or `end` is ready.
    /// `on_start` is called once the worker runs.
    pub async fn serve(
        &self,
        host: &str,
        link: &Link,
        on_start: impl FnOnce(),
        end: impl Future<Output = ()>,
    ) -> Failure {
        let mut ssh = match self.spawn(host) {
            Ok(ssh) => ssh,
            Err(error) => {
                let is_lasting =
                    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::PermissionDenied);
                let cause = format!("cannot run {}: {error}", self.command[0]);
                return Failure { cause, is_lasting };
            }
        };
        let piped = "its streams are piped";
        let (mut input, mut output) =
            (ssh.stdin.take().expect(piped), BufReader::new(ssh.stdout.take().expect(piped)));
        let complaint = tokio::spawn(complaint(ssh.stderr.take().expect(piped)));
        let (mut system, mut has_started) = (None, false);
        let work = async {
            self.start(&mut input, &mut output, &mut system).await?;
            has_started = true;
            on_start();
            pipe::join(link.pipe()?, &mut output, &mut input).await
        };
        let is_silent = tokio::select! {
            ended = work => ended.is_err_and(|error| error.kind() == ErrorKind::TimedOut),
            () = end => false,
        };
        // The worker ends with its input.
        drop(input);
        let grace = if is_silent || system.is_none() { CLOSING_TIME / 10 } else { CLOSING_TIME };
        let code = close(ssh, output, grace).await.and_then(|status| status.code());
        let said = timeout(CLOSING_TIME / 10, complaint).await.ok().and_then(Result::ok).flatten();
        let cause = match (said, code) {
            _ if is_silent => "it does not answer".into(),
            (Some(said), _) => said,
            (None, Some(code @ ..=254)) if !has_started || code > 0 => {
                format!("the exit status was {code}")
            }
            (None, _) if system.is_none() => "it has not answered".into(),
            (None, _) => "the connection was closed".into(),
        };
        // Higher codes are those of signals, and ssh's own.
        let has_failed = code.is_some_and(|code| (i32::from(has_started)..128).contains(&code));
        match system.filter(|_| has_failed && !is_silent) {
            Some(system) if !has_started => {
                let cause =
                    format!("it cannot run the program, so give a --binary for {system}: {cause}");
                Failure { cause, is_lasting: true }
            }
            system => Failure { cause, is_lasting: system.is_some() },
        }
    }

    fn spawn(&self, host: &str) -> io::Result<Child> {
        let mut command = Command::new(&self.command[0]);
        // Every login shell can start `sh`, whatever its own syntax.
        command.args(&self.command[1..]).args([host, "sh"]).kill_on_drop(true);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        // Away from the terminal, ssh outlives Ctrl-C until the last proof is in, and cannot prompt.
        #[cfg(unix)]
        // SAFETY: `setsid` takes no pointer, and is safe between `fork` and `exec`.
        unsafe {
            command.pre_exec(|| Ok(_ = libc::setsid()));
        }
        command.spawn()
    }

    /// Reads up to the worker's greeting. A login script may print lines of its own.
    async fn start(
        &self,
        input: &mut ChildStdin,
        output: &mut BufReader<ChildStdout>,
        system: &mut Option<String>,
    ) -> io::Result<()> {
        input.write_all(self.script.as_bytes()).await?;
        loop {
            let mut line = Vec::new();
            if timeout(PATIENCE, output.read_until(b'\n', &mut line)).await?? == 0 {
                return Err(ErrorKind::UnexpectedEof.into());
            }
            let line = String::from_utf8_lossy(line.trim_ascii_end());
            if let Some((_, name)) = line.split_once("deepmate: host ") {
                *system = Some(one_line(name).into());
            } else if line == "deepmate: send the program" {
                for piece in self.program.chunks(PIECE_BYTES) {
                    timeout(PATIENCE, input.write_all(piece)).await??;
                }
            } else if line == GREETING {
                return Ok(());
            }
        }
    }
}

/// `None` if it had to be killed.
async fn close(
    mut ssh: Child,
    mut output: BufReader<ChildStdout>,
    grace: Duration,
) -> Option<ExitStatus> {
    let ended = async {
        _ = tokio::io::copy(&mut output, &mut tokio::io::sink()).await;
        ssh.wait().await
    };
    let status = timeout(grace, ended).await.ok().and_then(Result::ok);
    _ = ssh.kill().await;
    status
}

/// deepmate's own error, or else the last line.
async fn complaint(stream: ChildStderr) -> Option<String> {
    let (mut lines, mut error, mut last) = (BufReader::new(stream).split(b'\n'), None, None);
    while let Ok(Some(line)) = lines.next_segment().await {
        let line = one_line(&String::from_utf8_lossy(line.trim_ascii())).to_string();
        if let Some(cause) = line.strip_prefix("error: ") {
            error = Some(cause.to_owned());
        } else if !line.is_empty() && !line.starts_with("Warning: Permanently added") {
            last = Some(line);
        }
    }
    error.or(last)
}
