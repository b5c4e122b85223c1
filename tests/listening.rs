//! The coordinator among other programs: HTTP clients, limits on files, and a read-only disk.
#![cfg(unix)]

mod solve_support;

use std::{
    fs::{self, File, Permissions},
    io::{Read, Write},
    net::TcpStream,
    os::unix::{
        fs::{MetadataExt, PermissionsExt},
        process::CommandExt,
    },
    process::{Child, Command},
    sync::Arc,
    time::Duration,
};

use solve_support::{assert_has, wait_until};
use tempfile::TempDir;
use tokio_rustls::rustls::{
    ClientConfig, ClientConnection, RootCertStore, StreamOwned,
    pki_types::{CertificateDer, pem::PemObject},
};

const BINARY: &str = env!("CARGO_BIN_EXE_deepmate");
const SAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cluster/samples");

struct Coordinator {
    process: Child,
    folder: TempDir,
}

impl Coordinator {
    fn spawn(command: &mut Command, folder: TempDir) -> Coordinator {
        command.args(["coordinator", "--listen", "127.0.0.1:0", "--state", "state"]);
        let log = File::create(folder.path().join("log")).unwrap();
        let process = command.current_dir(&folder).stderr(log).spawn().unwrap();
        let coordinator = Coordinator { process, folder };
        wait_until(|| coordinator.log().ends_with('\n'));
        coordinator
    }

    /// `setup` is run by a shell first.
    fn start(setup: &str) -> Coordinator {
        let mut command = Command::new("/bin/sh");
        command.env_clear().args(["-c", &format!("{setup} && exec \"$@\""), "sh", BINARY]);
        Coordinator::spawn(command.env("SAMPLES", SAMPLES), TempDir::new().unwrap())
    }

    fn log(&self) -> String {
        fs::read_to_string(self.folder.path().join("log")).unwrap()
    }

    fn connect(&self) -> TcpStream {
        let log = self.log();
        let address = log.split_once("://").expect(&log).1.lines().next().unwrap();
        let stream = TcpStream::connect(address).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
        stream
    }
}

impl Drop for Coordinator {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

fn get(mut stream: impl Read + Write, path: &str) -> String {
    write!(stream, "GET {path} HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n").unwrap();
    let mut response = String::new();
    stream.read_to_string(&mut response).unwrap();
    response
}

#[test]
fn http_1_clients_get_through_tls() {
    let coordinator = Coordinator::start(
        r#"export DEEPMATE_TLS_CERT="$SAMPLES/loopback.crt" DEEPMATE_TLS_KEY="$SAMPLES/loopback.key""#,
    );
    let _silent = coordinator.connect();
    let mut roots = RootCertStore::empty();
    roots.add(CertificateDer::from_pem_file(format!("{SAMPLES}/loopback.crt")).unwrap()).unwrap();
    #[allow(deprecated, reason = "there is only one provider to choose from")]
    let mut config = ClientConfig::builder().with_root_certificates(roots).with_no_client_auth();
    for offer in [vec![b"http/1.1".to_vec()], Vec::new()] {
        config.alpn_protocols = offer;
        for (path, part) in [("/healthz", "ok"), ("/metrics", "deepmate_workers"), ("/", "<html")] {
            let name = "127.0.0.1".try_into().unwrap();
            let tls = ClientConnection::new(Arc::new(config.clone()), name).unwrap();
            let response = get(StreamOwned::new(tls, coordinator.connect()), path);
            assert_has(&response, "200 OK");
            assert_has(&response, part);
        }
    }
}

#[test]
fn the_soft_limit_on_files_is_raised() {
    let coordinator = Coordinator::start("ulimit -Sn 32");
    let _idle: Vec<_> = (0..60).map(|_| coordinator.connect()).collect();
    assert_has(&get(coordinator.connect(), "/healthz"), "200 OK");
}

#[test]
fn out_of_file_descriptors_it_says_so_and_recovers() {
    let coordinator = Coordinator::start("ulimit -n 32");
    let idle: Vec<_> = (0..60).map(|_| coordinator.connect()).collect();
    wait_until(|| coordinator.log().contains("file descriptor"));
    drop(idle);
    assert_has(&get(coordinator.connect(), "/healthz"), "200 OK");
    assert!(coordinator.log().lines().count() < 10, "{}", coordinator.log());
}

#[test]
fn a_read_only_state_is_called_so() {
    const NOBODY: u32 = 65534;
    for (folder_mode, file_mode) in [(0o555, None), (0o555, Some(0o666)), (0o777, Some(0o444))] {
        let folder = TempDir::new().unwrap();
        let (state, store) = (folder.path().join("state"), folder.path().join("state/jobs.sqlite"));
        fs::create_dir(&state).unwrap();
        if let Some(mode) = file_mode {
            fs::copy(format!("{SAMPLES}/format-1.sqlite"), &store).unwrap();
            fs::set_permissions(&store, Permissions::from_mode(mode)).unwrap();
        }
        fs::set_permissions(&state, Permissions::from_mode(folder_mode)).unwrap();
        let mut command = Command::new(BINARY);
        // Root may write anywhere, and another user may not reach the binary where it is.
        if state.metadata().unwrap().uid() == 0 {
            assert!(Command::new("cp").arg(BINARY).arg(folder.path()).status().unwrap().success());
            for path in [folder.path(), &folder.path().join("deepmate")] {
                fs::set_permissions(path, Permissions::from_mode(0o755)).unwrap();
            }
            command = Command::new(folder.path().join("deepmate"));
            command.uid(NOBODY).gid(NOBODY);
        }
        let mut coordinator = Coordinator::spawn(command.env_clear(), folder);
        assert_has(&coordinator.log(), "is read-only");
        assert_eq!(coordinator.process.wait().unwrap().code(), Some(1));
        fs::set_permissions(&state, Permissions::from_mode(0o755)).unwrap();
    }
}
