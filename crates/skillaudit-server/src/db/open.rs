//! Connects to a database and brings its schema up to date.

use std::path::Path;
use std::time::Duration;

use apalis_postgres::PostgresStorage;
use apalis_sqlite::SqliteStorage;
use sqlx::migrate::{MigrateError, Migrator};
use sqlx::postgres::{PgConnectOptions, PgConnection, PgPoolOptions};
use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions, SqliteSynchronous};
use sqlx::{Connection, migrate};

use super::{Db, Pools};
use crate::error::{Error, Result};

const SQLITE_READERS: u32 = 4;
const SQLITE_PATIENCE: Duration = Duration::from_secs(30);
const POSTGRES_CONNECTIONS: u32 = 5;
const POSTGRES_PATIENCE: Duration = Duration::from_secs(10);
/// A pool retries a server that is down for this long before a reader gets its 503.
const READER_PATIENCE: Duration = Duration::from_secs(3);
const SLOW_PING: Duration = Duration::from_millis(200);

/// What to do when the SQLite file is not there.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Missing {
    Create,
    Refuse,
}

impl Db {
    /// Opens a `postgres://` URL or the path of an SQLite file. No error repeats a URL, which may hold a password.
    pub(crate) async fn open(database: &str, missing: Missing) -> Result<Self> {
        let path = match database.split_once("://") {
            Some(("postgres" | "postgresql", _)) => {
                let opened = open_postgres(database).await;
                return opened.map_err(|error| Error::new(format!("cannot open the PostgreSQL database: {error}")));
            }
            Some(("sqlite", path)) => path,
            Some(_) => return Err(Error::new("the database must be the path of an SQLite file or a postgres:// URL")),
            None => database.strip_prefix("sqlite:").unwrap_or(database),
        };
        if path.is_empty() || path == ":memory:" {
            return Err(Error::new("the SQLite database must be a file"));
        }
        if missing == Missing::Refuse && !Path::new(path).exists() {
            return Err(Error::new(format!("there is no database at {path}; give the one that `serve` uses")));
        }
        open_sqlite(path).await.map_err(|error| Error::new(format!("cannot open the database {path}: {error}")))
    }

    /// Checks that the database answers.
    pub(crate) async fn ping(&self) -> Result<()> {
        // A pool keeps retrying a server that refuses it, where a connection of its own fails at once.
        let refused = async {
            tokio::time::sleep(SLOW_PING).await;
            if let Self::Postgres(pools) = self
                && let Err(error @ sqlx::Error::Io(_)) =
                    PgConnection::connect_with(&pools.readers.connect_options()).await
            {
                return error;
            }
            std::future::pending().await
        };
        tokio::select! {
            answer = self.read("SELECT 1 FROM settings LIMIT 1", &[]) => answer.map(drop),
            error = refused => Err(error.into()),
        }
    }

    /// Closes every connection, which lets SQLite fold its log back into the one file.
    pub(crate) async fn close(&self) {
        match self {
            Self::Sqlite { readers, writer } => {
                readers.close().await;
                writer.close().await;
            }
            Self::Postgres(Pools { readers, writers }) => {
                readers.close().await;
                writers.close().await;
            }
        }
    }
}

async fn open_sqlite(path: &str) -> Result<Db> {
    let options = SqliteConnectOptions::new().filename(path).busy_timeout(SQLITE_PATIENCE);
    // Each commit reaches the disk before an upload is called accepted.
    let writing = options
        .clone()
        .create_if_missing(true)
        .journal_mode(SqliteJournalMode::Wal)
        .synchronous(SqliteSynchronous::Full)
        .pragma("journal_size_limit", "67108864");
    let pool = || SqlitePoolOptions::new().acquire_timeout(SQLITE_PATIENCE).test_before_acquire(false);
    let writer = pool().max_connections(1).connect_with(writing).await?;
    // Not `SqliteStorage::setup`, which turns syncing off.
    SqliteStorage::migrations().run(&writer).await.map_err(migration_failed)?;
    own(migrate!("migrations/sqlite")).run(&writer).await.map_err(migration_failed)?;
    let reading = options.pragma("query_only", "ON").pragma("cache_size", "-16000");
    let readers = pool().max_connections(SQLITE_READERS).connect_with(reading).await?;
    Ok(Db::Sqlite { readers, writer })
}

async fn open_postgres(url: &str) -> Result<Db> {
    let options: PgConnectOptions = url.parse()?;
    // A pool would retry until it timed out, and hide the cause.
    let first = tokio::time::timeout(POSTGRES_PATIENCE, PgConnection::connect_with(&options)).await;
    let mut connection = first.map_err(|_| sqlx::Error::PoolTimedOut)??;
    PostgresStorage::migrations().run(&mut connection).await.map_err(migration_failed)?;
    own(migrate!("migrations/postgres")).run(&mut connection).await.map_err(migration_failed)?;
    connection.close().await?;
    let pool = |patience| {
        let pool = PgPoolOptions::new().max_connections(POSTGRES_CONNECTIONS).acquire_timeout(patience);
        pool.connect_lazy_with(options.clone())
    };
    Ok(Db::Postgres(Pools { readers: pool(READER_PATIENCE), writers: pool(POSTGRES_PATIENCE) }))
}

/// Keeps the service's migrations apart from the queue's.
fn own(mut migrator: Migrator) -> Migrator {
    migrator.dangerous_set_table_name("skillaudit_migrations");
    migrator
}

fn migration_failed(error: MigrateError) -> Error {
    match error {
        MigrateError::VersionMissing(version) => {
            Error::new(format!("it holds migration {version}, from a newer skillaudit or another program"))
        }
        error => Error::new(error),
    }
}
