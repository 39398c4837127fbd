//! One way to run SQL on either database, so that each query is written and compiled once.

mod conditions;
mod open;
mod queue;

use std::str::FromStr;

use sqlx::postgres::{PgPool, PgRow, Postgres};
use sqlx::query::Query;
use sqlx::sqlite::{Sqlite, SqlitePool, SqliteRow};
use sqlx::{AssertSqlSafe, Decode, Encode, Row as _, Type};

pub(crate) use conditions::Conditions;
pub(crate) use open::Missing;
pub(crate) use queue::Queue;

use crate::error::{Error, Result};

#[derive(Clone)]
pub(crate) enum Db {
    /// SQLite has one writer at a time. Waiting for a single connection is fair; waiting for its lock is not.
    Sqlite {
        readers: SqlitePool,
        writer: SqlitePool,
    },
    Postgres(Pools),
}

/// Apart, so that writers who wait for their turn hold up no reader.
#[derive(Clone)]
pub(crate) struct Pools {
    readers: PgPool,
    pub(crate) writers: PgPool,
}

pub(crate) enum Transaction {
    Sqlite(sqlx::Transaction<'static, Sqlite>),
    Postgres(sqlx::Transaction<'static, Postgres>),
}

/// The value of a `$N` placeholder. Values never go into a query's text.
#[derive(Clone, Copy)]
pub(crate) enum Value<'a> {
    Int(i64),
    Text(&'a str),
    Bytes(&'a [u8]),
}

pub(crate) enum Row {
    Sqlite(SqliteRow),
    Postgres(PgRow),
}

impl Row {
    pub(crate) fn get<T>(&self, column: &str) -> Result<T>
    where
        T: for<'r> Decode<'r, Sqlite> + for<'r> Decode<'r, Postgres> + Type<Sqlite> + Type<Postgres>,
    {
        Ok(match self {
            Self::Sqlite(row) => row.try_get(column)?,
            Self::Postgres(row) => row.try_get(column)?,
        })
    }

    /// A text that is empty where there is none.
    pub(crate) fn optional(&self, column: &str) -> Result<Option<String>> {
        Ok(Some(self.get::<String>(column)?).filter(|text| !text.is_empty()))
    }

    pub(crate) fn word<T: FromStr<Err = Error>>(&self, column: &str) -> Result<T> {
        let text: String = self.get(column)?;
        text.parse().map_err(|_| Error::new(format!("the database holds the unknown {column} `{text}`")))
    }
}

impl Db {
    pub(crate) async fn read(&self, sql: &str, values: &[Value<'_>]) -> Result<Vec<Row>> {
        self.fetch(sql, values, true).await
    }

    /// Reads with a plan made for these very values: a common host and a rare one need different plans.
    pub(crate) async fn read_replanned(&self, sql: &str, values: &[Value<'_>]) -> Result<Vec<Row>> {
        self.fetch(sql, values, false).await
    }

    async fn fetch(&self, sql: &str, values: &[Value<'_>], keep_plan: bool) -> Result<Vec<Row>> {
        Ok(match self {
            Self::Sqlite { readers, .. } => query(sql, values)
                .persistent(keep_plan)
                .fetch_all(readers)
                .await?
                .into_iter()
                .map(Row::Sqlite)
                .collect(),
            Self::Postgres(Pools { readers, .. }) => query(sql, values)
                .persistent(keep_plan)
                .fetch_all(readers)
                .await?
                .into_iter()
                .map(Row::Postgres)
                .collect(),
        })
    }

    pub(crate) async fn begin(&self) -> Result<Transaction> {
        Ok(match self {
            Self::Sqlite { writer, .. } => Transaction::Sqlite(writer.begin_with("BEGIN IMMEDIATE").await?),
            Self::Postgres(pools) => Transaction::Postgres(pools.writers.begin().await?),
        })
    }

    /// Begins a transaction that no other of its kind overlaps, as is always so on SQLite. A block and an audit then
    /// cannot miss each other, and the log's ids are in the order of its commits.
    pub(crate) async fn begin_alone(&self) -> Result<Transaction> {
        let mut transaction = self.begin().await?;
        if let Self::Postgres(_) = self {
            // A process that freezes must not keep the turn.
            let turn = "SELECT set_config('idle_in_transaction_session_timeout', '30s', true),
                        pg_advisory_xact_lock(hashtext('skillaudit'))";
            transaction.run(turn, &[]).await?;
        }
        Ok(transaction)
    }

    /// Runs one statement that writes.
    pub(crate) async fn write(&self, sql: &str, values: &[Value<'_>]) -> Result<Vec<Row>> {
        let mut transaction = self.begin().await?;
        let rows = transaction.run(sql, values).await?;
        transaction.commit().await?;
        Ok(rows)
    }
}

impl Transaction {
    pub(crate) async fn run(&mut self, sql: &str, values: &[Value<'_>]) -> Result<Vec<Row>> {
        Ok(match self {
            Self::Sqlite(inner) => {
                query(sql, values).fetch_all(&mut **inner).await?.into_iter().map(Row::Sqlite).collect()
            }
            Self::Postgres(inner) => {
                query(sql, values).fetch_all(&mut **inner).await?.into_iter().map(Row::Postgres).collect()
            }
        })
    }

    /// Runs a statement that always gives one row.
    pub(crate) async fn one(&mut self, sql: &str, values: &[Value<'_>]) -> Result<Row> {
        Ok(self.run(sql, values).await?.pop().ok_or(sqlx::Error::RowNotFound)?)
    }

    pub(crate) async fn commit(self) -> Result<()> {
        match self {
            Self::Sqlite(inner) => inner.commit().await?,
            Self::Postgres(inner) => inner.commit().await?,
        }
        Ok(())
    }
}

fn query<'v, D: sqlx::Database>(sql: &str, values: &[Value<'v>]) -> Query<'static, D, D::Arguments>
where
    i64: Encode<'v, D> + Type<D>,
    &'v str: Encode<'v, D> + Type<D>,
    &'v [u8]: Encode<'v, D> + Type<D>,
{
    values.iter().fold(sqlx::query(AssertSqlSafe(sql)), |query, value| match *value {
        Value::Int(number) => query.bind(number),
        Value::Text(text) => query.bind(text),
        Value::Bytes(bytes) => query.bind(bytes),
    })
}
