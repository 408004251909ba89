//! The work that is done, kept on disk as it comes in, so that an experiment goes on where it was stopped.

use super::row::Row;
use super::subject::hash;
use std::collections::HashMap;
use std::fs::{File, OpenOptions};
use std::hash::Hash;
use std::io::{self, Read, Write};
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use warpsat::configuration::build_identity;

/// Each line has the hash of what a job depends on, and the job's rows.
pub struct Journal {
    done: HashMap<u64, Vec<Row>>,
    file: Mutex<File>,
    build: String,
    pub resumed: AtomicUsize,
    pub fresh: AtomicUsize,
}

impl Journal {
    pub fn open(path: &Path, is_afresh: bool) -> io::Result<Self> {
        let (mut file, mut bytes) = (OpenOptions::new().read(true).append(true).create(true).open(path)?, Vec::new());
        if is_afresh {
            file.set_len(0)?;
        }
        file.read_to_end(&mut bytes)?;
        // A run that was stopped may have left half a line.
        let done = bytes.split(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok()).collect();
        Ok(Self { done, file: Mutex::new(file), build: build_identity(), resumed: 0.into(), fresh: 0.into() })
    }

    /// The rows of a job, which is done now unless it has been before.
    pub fn rows(&self, depends_on: impl Hash, job: impl FnOnce() -> Vec<Row>) -> io::Result<Vec<Row>> {
        let key = hash((&self.build, depends_on));
        if let Some(rows) = self.done.get(&key) {
            self.resumed.fetch_add(1, Ordering::Relaxed);
            return Ok(rows.clone());
        }
        let rows = job();
        let line = format!("\n{}", serde_json::to_string(&(key, &rows))?);
        self.file.lock().expect("no thread panics with it").write_all(line.as_bytes())?;
        self.fresh.fetch_add(1, Ordering::Relaxed);
        Ok(rows)
    }
}
