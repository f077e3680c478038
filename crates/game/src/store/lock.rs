//! An advisory lock on an output folder. The kernel lifts it when its process dies, so a run that
//! was killed blocks nobody.

use std::fs::{File, OpenOptions, TryLockError};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::Path;

use spillcheck_scenario::Error;

/// Marks a folder as ours, and is the file that is locked.
pub(super) const MARKER: &str = ".spillcheck";

#[derive(Clone, Copy)]
pub(crate) enum Access {
    Exclusive,
    /// With fellow shards, and with whoever writes a report.
    Shared,
}

pub(super) struct Lock(File);

impl Lock {
    /// Marks an empty folder as ours. Of two runs that try at once, one fails.
    pub fn create(folder: &Path) -> Result<Self, Error> {
        let path = folder.join(MARKER);
        let mut marker = match options().create_new(true).open(&path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => return Err(in_use(folder)),
            opened => opened.map_err(Error::writing(&path))?,
        };
        marker.write_all(b"version: 1\n").map_err(Error::writing(&path))?;
        Self::hold(marker, folder, Access::Exclusive)
    }

    pub fn take(folder: &Path, access: Access) -> Result<Self, Error> {
        let path = folder.join(MARKER);
        Self::hold(options().open(&path).map_err(Error::writing(&path))?, folder, access)
    }

    fn hold(marker: File, folder: &Path, access: Access) -> Result<Self, Error> {
        let locked = match access {
            Access::Exclusive => marker.try_lock(),
            Access::Shared => marker.try_lock_shared(),
        };
        // Its last holder may have renamed the folder aside since the marker was opened.
        let is_in_place = (marker.metadata().ok().zip(folder.join(MARKER).metadata().ok()))
            .is_some_and(|(held, present)| held.ino() == present.ino());
        // Any other error is from a file system with no locks, as some clusters have.
        match matches!(locked, Err(TryLockError::WouldBlock)) || !is_in_place {
            true => Err(in_use(folder)),
            false => Ok(Self(marker)),
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing is not enough while a child that was just forked has a copy of the descriptor.
        let _ = self.0.unlock();
    }
}

/// NFS locks only a file that is open for both reading and writing.
fn options() -> OpenOptions {
    File::options().read(true).write(true).mode(0o600).clone()
}

fn in_use(folder: &Path) -> Error {
    let folder = folder.display();
    Error::Input(format!("{folder} is in use by another run; wait for it, or choose another --out"))
}
