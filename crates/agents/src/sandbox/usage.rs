//! What a sandbox is using, measured from outside it.

use std::fs;
use std::io::ErrorKind;
use std::path::PathBuf;

/// An empty file takes room too.
const MIN_FILE_BYTES: u64 = 512;

pub(super) struct ProcessInfo {
    pub pid: u32,
    pub parent: u32,
    /// Resident, and not backed by a file on disk.
    pub memory_kib: u64,
}

/// Every process below `root`. Orphans stay there, since the sandbox has its own process 1.
pub(super) fn descendants(root: u32) -> Vec<ProcessInfo> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    let mut others: Vec<_> =
        entries.filter_map(|entry| process(entry.file_name().to_str()?.parse().ok()?)).collect();
    let mut found: Vec<_> = others.extract_if(.., |other| other.parent == root).collect();
    let mut next = 0;
    while let Some(pid) = found.get(next).map(|process| process.pid) {
        found.extend(others.extract_if(.., |other| other.parent == pid));
        next += 1;
    }
    found
}

fn process(pid: u32) -> Option<ProcessInfo> {
    // A process chooses its own name, which need not be UTF-8.
    let status = fs::read(format!("/proc/{pid}/status")).ok()?;
    let status = String::from_utf8_lossy(&status);
    let field = |name: &str| -> Option<u64> {
        let value = status.lines().find_map(|line| line.strip_prefix(name))?;
        value.split_whitespace().next()?.parse().ok()
    };
    let memory_kib = ["RssAnon:", "RssShmem:"].into_iter().filter_map(field).sum();
    Some(ProcessInfo { pid, parent: field("PPid:")?.try_into().ok()?, memory_kib })
}

/// Whether these folders hold more than `limit` bytes. Links are not followed.
pub(super) fn exceeds(folders: &[PathBuf], limit: u64) -> std::io::Result<bool> {
    let (mut unread, mut total) = (folders.to_vec(), 0u64);
    while let Some(folder) = unread.pop() {
        for entry in unless_gone(fs::read_dir(folder))?.into_iter().flatten().flatten() {
            let Some(seen) = unless_gone(entry.metadata())? else { continue };
            total = total.saturating_add(seen.len().max(MIN_FILE_BYTES));
            if total > limit {
                return Ok(true);
            }
            unread.extend(seen.is_dir().then(|| entry.path()));
        }
    }
    Ok(false)
}

/// The program may remove a file while it is being counted.
fn unless_gone<T>(result: std::io::Result<T>) -> std::io::Result<Option<T>> {
    match result {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(None)
        }
        result => result.map(Some),
    }
}
