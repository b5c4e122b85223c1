//! The memory that a container, Slurm or systemd allows. The kernel grants a larger hash table,
//! and kills the process once the search has filled it.

use std::{fs, path::Path, sync::LazyLock};

const USUAL_HASH_MB: usize = 256;
const WORKER_MB_PER_THREAD: usize = 512;
/// For the program itself, its threads and its buffers.
const RESERVE_MB: usize = 32;

pub(crate) static LIMIT_MB: LazyLock<Option<usize>> =
    LazyLock::new(|| cgroup_limit_mb(Path::new("/")));

/// What the system has free, within the limit.
pub(crate) fn free_mb() -> Option<usize> {
    let available = fs::read_to_string("/proc/meminfo").ok().and_then(|text| available_mb(&text));
    available.into_iter().chain(*LIMIT_MB).min()
}

fn available_mb(meminfo: &str) -> Option<usize> {
    let line = meminfo.lines().find_map(|line| line.strip_prefix("MemAvailable:"))?;
    Some(line.split_whitespace().next()?.parse::<usize>().ok()? >> 10)
}

/// A worker has its machine to itself, and its jobs are long.
pub(crate) fn worker_within(threads: usize, free_mb: Option<usize>) -> usize {
    free_mb.map_or(USUAL_HASH_MB, |free| (free / 2).min(threads * WORKER_MB_PER_THREAD).max(1))
}

pub(crate) fn default_within(limit_mb: Option<usize>) -> usize {
    limit_mb.map_or(USUAL_HASH_MB, |limit| (limit / 2).clamp(1, USUAL_HASH_MB))
}

/// The same size, or why it does not fit.
pub(crate) fn check_within(hash_mb: usize, limit_mb: Option<usize>) -> Result<usize, String> {
    let Some(limit) = limit_mb else { return Ok(hash_mb) };
    let most = limit.saturating_sub(RESERVE_MB).max(default_within(limit_mb));
    if hash_mb <= most {
        return Ok(hash_mb);
    }
    Err(format!(
        "a hash of {hash_mb} MB does not fit this process's memory limit (its cgroup's) of \
         {limit} MB: use at most {most}"
    ))
}

/// The lowest limit on the process's cgroup and those above it, in version 1 or 2. A container
/// may see its own group as the top one, under whatever name.
fn cgroup_limit_mb(root: &Path) -> Option<usize> {
    let groups = fs::read_to_string(root.join("proc/self/cgroup")).ok()?;
    let limit_of = |line: &str| {
        let (controllers, group) = line.split_once(':')?.1.split_once(":/")?;
        let name = match controllers {
            "" => "memory.max",
            _ if controllers.split(',').any(|name| name == "memory") => "memory.limit_in_bytes",
            _ => return None,
        };
        let top = root.join("sys/fs/cgroup").join(controllers);
        let read = |group| fs::read_to_string(top.join(group).join(name)).ok();
        let texts = Path::new(group).ancestors().filter_map(read);
        texts.filter_map(|text| text.trim().parse::<u64>().ok()).min()
    };
    usize::try_from(groups.lines().filter_map(limit_of).min()? >> 20).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn limit(groups: &str, files: &[(&str, &str)]) -> Option<usize> {
        let root = tempfile::tempdir().unwrap();
        let files = files.iter().map(|(name, text)| (format!("sys/fs/cgroup/{name}"), *text));
        for (name, text) in files.chain([("proc/self/cgroup".into(), groups)]) {
            let path = root.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, format!("{text}\n")).unwrap();
        }
        cgroup_limit_mb(root.path())
    }

    #[test]
    fn the_lowest_limit_above_the_process_counts() {
        const GIGABYTE: &str = "1073741824";
        assert_eq!(limit("0::/", &[("memory.max", GIGABYTE)]), Some(1024));
        assert_eq!(limit("0::/user", &[("user/memory.max", "max")]), None);
        let slurm = [
            ("job/memory.max", GIGABYTE),
            ("job/step/memory.max", "2147483648"),
            ("job/step/task/memory.max", "max"),
            ("other/memory.max", "1048576"),
        ];
        assert_eq!(limit("0::/job/step/task", &slurm), Some(1024));
        let old_docker = "5:cpu,cpuacct:/docker/1f\n4:memory:/docker/1f\n0::/";
        assert_eq!(limit(old_docker, &[("memory/memory.limit_in_bytes", GIGABYTE)]), Some(1024));
    }

    #[test]
    fn a_workers_default_grows_with_its_threads_up_to_half_of_what_is_free() {
        let free =
            available_mb("MemTotal: 33554432 kB\nMemFree: 1024 kB\nMemAvailable:   16777216 kB\n");
        assert_eq!(
            [1, 8, 16, 64].map(|threads| worker_within(threads, free)),
            [512, 4096, 8192, 8192]
        );
        assert_eq!([Some(300), None].map(|free| worker_within(8, free)), [150, 256]);
    }

    #[test]
    fn a_given_hash_is_refused_and_the_default_shrinks() {
        assert_eq!(check_within(4096, None), Ok(4096));
        assert_eq!(check_within(992, Some(1024)), Ok(992));
        assert!(check_within(1024, Some(1024)).unwrap_err().ends_with("use at most 992"));
        for (limit, default) in [(None, 256), (Some(1024), 256), (Some(128), 64), (Some(20), 10)] {
            assert_eq!(check_within(default_within(limit), limit), Ok(default));
        }
    }
}
