use std::process::Command;

#[test]
fn the_node_count_is_the_same_on_every_run() {
    let nodes = || -> u64 {
        let output = Command::new(env!("CARGO_BIN_EXE_deepmate"))
            .args(["bench", "--positions", "8"])
            .output()
            .unwrap();
        let text = String::from_utf8(output.stdout).unwrap();
        text.lines().find_map(|line| line.strip_prefix("nodes: ")).unwrap().parse().unwrap()
    };
    let first = nodes();
    assert!(first > 500_000, "{first}");
    assert_eq!(nodes(), first);
}
