//! What the service does to apalis's tables besides running a worker on them.

use std::time::Duration;

use apalis::prelude::TaskBuilder;

use super::{Db, Transaction, Value};
use crate::error::{Error, Result};

/// A job is an id, in JSON: an upload's or a delivery's.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Queue {
    Audit,
    Webhook,
}

impl Queue {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Audit => "audit",
            Self::Webhook => "webhook",
        }
    }
}

impl Transaction {
    /// Queues a job in the transaction that stores its subject, so that there is never one without the other.
    pub(crate) async fn enqueue(&mut self, queue: Queue, id: i64, delay: Duration) -> Result<()> {
        // The queue never gives up: the worker does, by storing that it has.
        let task = TaskBuilder::new(id.to_string().into_bytes()).max_attempts(i32::MAX as usize);
        let task = if delay.is_zero() { task } else { task.run_after(delay) }.build();
        match self {
            Self::Sqlite(inner) => {
                apalis_sqlite::queries::push_tasks(&mut **inner, queue.name(), &[task]).await.map_err(Error::new)
            }
            Self::Postgres(inner) => {
                apalis_postgres::queries::push_tasks(&mut **inner, queue.name(), vec![task]).await.map_err(Error::new)
            }
        }
    }
}

impl Db {
    /// Ends a stopped worker's lease, so that its jobs need not wait for it to run out.
    pub(crate) async fn end_lease(&self, worker: &str) -> Result<()> {
        let sql = match self {
            Self::Sqlite { .. } => "UPDATE Workers SET last_seen = 0 WHERE id = $1",
            Self::Postgres(_) => "UPDATE apalis.workers SET last_seen = 'epoch' WHERE id = $1",
        };
        self.write(sql, &[Value::Text(worker)]).await.map(drop)
    }

    /// Forgets finished jobs and workers that are long gone.
    pub(crate) async fn tidy(&self, queue: Queue) -> Result<()> {
        let (schema, last_week) = match self {
            Self::Sqlite { .. } => ("main", "unixepoch('now', '-7 days')"),
            Self::Postgres(_) => ("apalis", "now() - interval '7 days'"),
        };
        let jobs = format!("DELETE FROM {schema}.jobs WHERE job_type = $1 AND status = 'Done'");
        let workers = format!(
            "DELETE FROM {schema}.workers WHERE worker_type = $1 AND last_seen < {last_week}
             AND NOT EXISTS (SELECT 1 FROM {schema}.jobs WHERE lock_by = workers.id)"
        );
        for sql in [jobs, workers] {
            self.write(&sql, &[Value::Text(queue.name())]).await?;
        }
        Ok(())
    }
}
