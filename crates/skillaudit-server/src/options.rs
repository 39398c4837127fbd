use std::time::Duration;

/// How a process takes part in the queue.
#[derive(Clone)]
#[non_exhaustive]
pub struct WorkOptions {
    /// The path of an SQLite file, or a `postgres://` URL.
    pub database: String,
    /// Audits run at once. With 0, a server leaves them all to other processes.
    pub jobs: usize,
    /// How long a worker may be silent before its jobs go to another.
    pub lease: Duration,
}

impl WorkOptions {
    pub fn new(database: impl Into<String>) -> Self {
        Self { database: database.into(), jobs: 1, lease: Duration::from_secs(30) }
    }
}

/// How a server listens, and what it accepts.
#[derive(Clone)]
#[non_exhaustive]
pub struct ServeOptions {
    pub work: WorkOptions,
    /// `HOST:PORT`. Port 0 takes a free one.
    pub listen: String,
    /// The token that allows writing. Without one, a token is made on the first start and its hash is stored.
    pub token: Option<String>,
    /// Replaces the stored token.
    pub new_token: bool,
    /// Whether reading needs a token too.
    pub private: bool,
    /// A token that allows only reading. Setting it makes the service private.
    pub read_token: Option<String>,
    pub max_upload_bytes: usize,
    /// How many uploads may wait for their audit.
    pub max_queue: u32,
    pub request_timeout: Duration,
}

impl ServeOptions {
    pub fn new(work: WorkOptions, listen: impl Into<String>) -> Self {
        Self {
            work,
            listen: listen.into(),
            token: None,
            new_token: false,
            private: false,
            read_token: None,
            max_upload_bytes: 32 << 20,
            max_queue: 10_000,
            request_timeout: Duration::from_secs(60),
        }
    }
}
