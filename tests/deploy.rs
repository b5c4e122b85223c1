//! The cloud-init script, and a mock of the VM that its user data would set up.
#![cfg(target_os = "linux")]

mod solve_support;

use std::{
    fs,
    io::{BufRead, BufReader},
    process::{Command, Stdio},
};

use solve_support::{Run, assert_has};

const CERTIFICATE: &str = "tests/cluster/samples/loopback.crt";
const KEY: &str = "tests/cluster/samples/loopback.key";

/// Stand-ins for the VM's programs. The "binary" to download is the licence.
const MOCKS: &str = r#"
    curl() { while [ "$1" != --output ]; do shift; done; cp "$DOWNLOAD" "$2"; }
    systemctl() { echo "systemctl $*"; }
    dnf() { exit 1; }
"#;

/// `settings` are `NAME=value` without `DEEPMATE_`, parted by spaces.
fn user_data(role: &str, settings: &str) -> Run {
    let mut command = Command::new("deploy/cloud-init.sh");
    command.env_clear().env("PATH", env!("PATH")).env("DEEPMATE_TOKEN", "secret");
    for (name, value) in settings.split(' ').filter_map(|setting| setting.split_once('=')) {
        command.env(format!("DEEPMATE_{name}"), value);
    }
    command.args([role, "LICENSE", "http://127.0.0.1/deepmate"]);
    Run::of(command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap())
}

/// The permissions and the content of a file of the user data.
fn file<'a>(data: &'a str, path: &str) -> (&'a str, String) {
    let mut lines = data.split_once(&format!("  - path: {path}\n")).expect(data).1.lines();
    let permissions = lines.next().unwrap().split('"').nth(1).unwrap();
    let content = lines.skip(1).map_while(|line| line.strip_prefix("      "));
    (permissions, content.map(|line| format!("{line}\n")).collect())
}

#[test]
fn a_coordinator_gets_its_settings_and_serves_tls() {
    let settings = format!("TLS_CERT={CERTIFICATE} TLS_KEY={KEY} SHARE_RATE=7 LISTEN=127.0.0.1:0");
    let data = user_data("coordinator", &settings).stdout;
    let (permissions, environment) = file(&data, "/etc/deepmate/env");
    assert_has(&environment, "DEEPMATE_SHARE_RATE='7'\n");
    assert_eq!([permissions, file(&data, "/etc/deepmate/tls.key").0], ["0600"; 2]);

    // What systemd does with the drop-in.
    let folder = tempfile::tempdir().unwrap();
    let unit = file(&data, "/etc/systemd/system/deepmate-coordinator.service.d/tls.conf").1;
    for credential in unit.lines().filter_map(|line| line.strip_prefix("LoadCredential=")) {
        let (name, path) = credential.split_once(':').unwrap();
        fs::write(folder.path().join(name), file(&data, path).1).unwrap();
    }
    let arguments = unit.rsplit_once("ExecStart=/usr/local/bin/deepmate").unwrap().1;
    let script = format!("set -a\n{environment}exec \"$0\"{arguments}");
    let mut service = Command::new("/bin/sh");
    service.args(["-c", &script, env!("CARGO_BIN_EXE_deepmate")]).current_dir(&folder);
    service.env_clear().env("CREDENTIALS_DIRECTORY", folder.path());
    let mut service = service.stderr(Stdio::piped()).spawn().unwrap();
    let said = BufReader::new(service.stderr.take().unwrap()).lines().next();
    service.kill().unwrap();
    service.wait().unwrap();
    assert_has(&said.unwrap().unwrap(), "listening on https://127.0.0.1:");
}

#[test]
fn a_worker_gets_the_certificate_to_trust_and_never_the_key() {
    let tls = format!("TLS_CERT={CERTIFICATE} TLS_KEY={KEY} TLS_CA={CERTIFICATE}");
    let data = user_data("worker", &format!("{tls} COORDINATOR=https://127.0.0.1 HASH=64")).stdout;
    let trusted = fs::read_to_string(CERTIFICATE).unwrap();
    assert_eq!(file(&data, "/etc/deepmate/ca.crt"), ("0644", trusted));
    let environment = file(&data, "/etc/deepmate/env").1;
    assert_has(&environment, "DEEPMATE_TLS_CA='/etc/deepmate/ca.crt'\n");
    assert_has(&environment, "DEEPMATE_HASH='64'\n");
    assert!(!data.contains("PRIVATE KEY"));
}

#[test]
fn only_a_worker_that_leaves_when_idle_powers_its_vm_off() {
    let data = |idle| {
        user_data("worker", &format!("COORDINATOR=http://127.0.0.1 IDLE_EXIT={idle}")).stdout
    };
    let drop_in = "/etc/systemd/system/deepmate-worker.service.d/power-off.conf";
    assert_has(&file(&data("10m"), drop_in).1, "SuccessAction=poweroff");
    assert_has(&file(&data("10m"), "/etc/deepmate/env").1, "DEEPMATE_IDLE_EXIT='10m'");
    assert!(!data("").contains("poweroff") && !data("none").contains("poweroff"));
}

#[test]
fn no_setting_is_dropped_without_a_word() {
    for (role, settings, status, word) in [
        ("coordinator", String::new(), 0, "will serve plain text on 0.0.0.0:7878"),
        ("coordinator", "STATE=here".into(), 0, "DEEPMATE_STATE is left out"),
        ("coordinator", format!("TLS_CERT={CERTIFICATE}"), 2, "set DEEPMATE_TLS_KEY too"),
        ("coordinator", format!("TLS_CERT={KEY} TLS_KEY={KEY}"), 2, "holds no CERTIFICATE"),
        ("coordinator", format!("TLS_CERT=missing TLS_KEY={KEY}"), 2, "cannot read missing"),
        ("coordinator", "LOG=it's".into(), 2, "no single quote"),
        ("worker", format!("TLS_CA={CERTIFICATE} COORDINATOR=http://127.0.0.1"), 2, "https://"),
    ] {
        let run = user_data(role, &settings);
        assert_has(&run.stderr, word);
        assert_eq!((run.status, run.stdout.is_empty()), (status, status != 0), "{settings}");
    }
}

#[test]
fn the_vm_installs_no_second_curl_and_only_the_right_binary() {
    let data = user_data("coordinator", "").stdout;
    assert!(!data.contains("packages:"));
    for (download, is_right) in [("LICENSE", true), ("README.md", false)] {
        let folder = tempfile::tempdir().unwrap();
        let root = format!(" {}/", folder.path().display());
        let script = data.split_once("runcmd:\n  - |\n").unwrap().1;
        let script = script.replace(" /run/", &root).replace(" /usr/local/bin/", &root);
        let mut boot = Command::new("/bin/sh");
        let boot = boot.args(["-c", &format!("{MOCKS}{script}")]).env("DOWNLOAD", download);
        let said = String::from_utf8(boot.output().unwrap().stdout).unwrap();
        assert_eq!(folder.path().join("deepmate").exists(), is_right, "{said}");
        assert_eq!(said.contains("systemctl enable"), is_right, "{said}");
    }
}
