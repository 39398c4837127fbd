//! What the caller lays over the settings file.

use std::path::PathBuf;
use std::time::Duration;

#[derive(Clone, Debug, Default)]
pub struct Choices {
    pub file: Option<PathBuf>,
    pub baseline: Option<PathBuf>,
    pub allow_incomplete: bool,
    pub trusted_hosts: Vec<String>,
    pub trusted_roots: Vec<PathBuf>,
    pub excluded_paths: Vec<String>,
    pub limits: ChosenLimits,
}

#[derive(Clone, Debug, Default)]
pub struct ChosenLimits {
    pub max_file_size: Option<u64>,
    pub max_total_size: Option<u64>,
    pub max_files: Option<usize>,
    pub max_nesting: Option<usize>,
    pub max_memory: Option<u64>,
    pub max_cpu_seconds: Option<Duration>,
}
