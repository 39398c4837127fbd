//! The addresses that are told of acts, and what is still to be sent to them.

use std::time::Duration;

use skillaudit_remote::http::without_secrets;

use super::log::Deed;
use super::{Act, Event, Store};
use crate::db::Value::{Int, Text};
use crate::db::{Queue, Transaction};
use crate::error::{Error, Result};

/// An address that is told of acts.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Webhook {
    pub id: i64,
    /// Without any password or query.
    pub url: String,
    /// None means all.
    pub acts: Vec<Act>,
    pub sent: i64,
    pub waiting: i64,
    pub given_up: i64,
    /// Why the last attempt failed, if it did.
    pub last_error: Option<String>,
}

pub(crate) struct Delivery {
    id: i64,
    pub(crate) webhook: i64,
    pub(crate) url: String,
    pub(crate) secret: String,
    /// How many have failed so far.
    pub(crate) attempts: i64,
    pub(crate) event: Event,
}

/// Queues an entry of the log for each webhook that wants it.
pub(super) async fn announce(transaction: &mut Transaction, entry: i64, act: Act) -> Result<()> {
    let insert = "INSERT INTO deliveries (webhook_id, log_id)
                  SELECT id, $1 FROM webhooks WHERE acts = '' OR ' ' || acts || ' ' LIKE $2 RETURNING id";
    for row in transaction.run(insert, &[Int(entry), Text(&format!("% {act} %"))]).await? {
        transaction.enqueue(Queue::Webhook, row.get("id")?, Duration::ZERO).await?;
    }
    Ok(())
}

impl Store {
    pub(crate) async fn add_webhook(&self, actor: &str, url: &str, secret: &str, acts: &[Act]) -> Result<i64> {
        let acts = acts.iter().map(|act| act.as_str()).collect::<Vec<_>>().join(" ");
        let mut transaction = self.db.begin_alone().await?;
        let insert = "INSERT INTO webhooks (url, secret, acts) VALUES ($1, $2, $3) RETURNING id";
        let id: i64 = transaction.one(insert, &[Text(url), Text(secret), Text(&acts)]).await?.get("id")?;
        // By its number, since a chat service's address is itself a secret.
        let deed = Deed { actor, act: Act::AddWebhook, subject: &id.to_string(), reason: &acts };
        deed.record(&mut transaction, None).await?;
        transaction.commit().await?;
        Ok(id)
    }

    pub(crate) async fn remove_webhook(&self, actor: &str, id: i64) -> Result<()> {
        let mut transaction = self.db.begin_alone().await?;
        if transaction.run("DELETE FROM webhooks WHERE id = $1 RETURNING id", &[Int(id)]).await?.is_empty() {
            return Err(Error::missing(format!("there is no webhook {id}")));
        }
        let deed = Deed { actor, act: Act::RemoveWebhook, subject: &id.to_string(), reason: "" };
        deed.record(&mut transaction, None).await?;
        transaction.commit().await
    }

    pub(crate) async fn webhooks(&self) -> Result<Vec<Webhook>> {
        let sql = "SELECT w.*, (SELECT count(*) FROM deliveries WHERE webhook_id = w.id) AS waiting
                   FROM webhooks w ORDER BY id";
        let mut webhooks = Vec::new();
        for row in self.db.read(sql, &[]).await? {
            webhooks.push(Webhook {
                id: row.get("id")?,
                url: without_secrets(&row.get::<String>("url")?),
                acts: row.get::<String>("acts")?.split_whitespace().map(str::parse).collect::<Result<_>>()?,
                sent: row.get("sent")?,
                waiting: row.get("waiting")?,
                given_up: row.get("given_up")?,
                last_error: row.optional("last_error")?,
            });
        }
        Ok(webhooks)
    }

    /// None once it is sent or given up, or its webhook is removed.
    pub(crate) async fn delivery(&self, id: i64) -> Result<Option<Delivery>> {
        let sql = "SELECT l.*, d.webhook_id, d.attempts, w.url, w.secret FROM deliveries d
                   JOIN webhooks w ON w.id = d.webhook_id JOIN log l ON l.id = d.log_id WHERE d.id = $1";
        let Some(row) = self.db.read(sql, &[Int(id)]).await?.pop() else { return Ok(None) };
        Ok(Some(Delivery {
            id,
            webhook: row.get("webhook_id")?,
            url: row.get("url")?,
            secret: row.get("secret")?,
            attempts: row.get("attempts")?,
            event: Event::from_row(&row)?,
        }))
    }

    /// Stores how an attempt went, and queues the next if there is to be one.
    pub(crate) async fn attempted(
        &self,
        delivery: &Delivery,
        error: Option<&str>,
        retry: Option<Duration>,
    ) -> Result<()> {
        let mut transaction = self.db.begin_alone().await?;
        let claim = match retry {
            Some(_) => "UPDATE deliveries SET attempts = attempts + 1 WHERE id = $1 AND attempts = $2 RETURNING id",
            None => "DELETE FROM deliveries WHERE id = $1 AND attempts = $2 RETURNING id",
        };
        // The queue may run a job twice, and only one of the two may queue the next.
        if transaction.run(claim, &[Int(delivery.id), Int(delivery.attempts)]).await?.is_empty() {
            return Ok(());
        }
        if let Some(delay) = retry {
            transaction.enqueue(Queue::Webhook, delivery.id, delay).await?;
        }
        let (sent, given_up) = (error.is_none(), error.is_some() && retry.is_none());
        let count = "UPDATE webhooks SET sent = sent + $2, given_up = given_up + $3, last_error = $4 WHERE id = $1";
        let values = [Int(delivery.webhook), Int(sent.into()), Int(given_up.into()), Text(error.unwrap_or_default())];
        transaction.run(count, &values).await?;
        transaction.commit().await
    }
}
