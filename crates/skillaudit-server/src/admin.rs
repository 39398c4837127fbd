//! What an operator does with the database itself at hand.

use tokio::runtime::Runtime;

use crate::db::{Db, Missing};
use crate::error::Error;
use crate::store::{Act, Role, Store, Token, Webhook};
use crate::webhooks::new_secret;

/// No token can have this name.
const ACTOR: &str = "command line";

/// Manages a service's tokens and webhooks, whether or not it runs. A change takes effect at once, and is logged.
pub struct Admin {
    store: Store,
    runtime: Runtime,
}

impl Admin {
    /// Opens the path of an SQLite file, or a `postgres://` URL.
    pub fn open(database: &str) -> Result<Self, Error> {
        let runtime = Runtime::new().map_err(Error::new)?;
        Ok(Self { store: Store { db: runtime.block_on(Db::open(database, Missing::Refuse))? }, runtime })
    }

    /// Gives the new token's secret, of which only a hash is kept. `owner` goes with [`Role::Owner`].
    pub fn add_token(&self, name: &str, role: Role, owner: Option<&str>) -> Result<String, Error> {
        Ok(self.runtime.block_on(self.store.add_token(ACTOR, name, role, owner))?.1)
    }

    pub fn revoke_token(&self, name: &str) -> Result<(), Error> {
        self.runtime.block_on(self.store.revoke_token(ACTOR, name)).map(drop)
    }

    pub fn tokens(&self) -> Result<Vec<Token>, Error> {
        self.runtime.block_on(self.store.tokens())
    }

    /// Gives the new webhook's id, and the secret that signs what it is sent. With no `acts`, it is told of all.
    pub fn add_webhook(&self, url: &str, acts: &[Act]) -> Result<(i64, String), Error> {
        skillaudit_remote::http::check_address(url).map_err(Error::new)?;
        let secret = new_secret()?;
        Ok((self.runtime.block_on(self.store.add_webhook(ACTOR, url, &secret, acts))?, secret))
    }

    pub fn remove_webhook(&self, id: i64) -> Result<(), Error> {
        self.runtime.block_on(self.store.remove_webhook(ACTOR, id))
    }

    pub fn webhooks(&self) -> Result<Vec<Webhook>, Error> {
        self.runtime.block_on(self.store.webhooks())
    }
}

impl Drop for Admin {
    fn drop(&mut self) {
        self.runtime.block_on(self.store.db.close());
    }
}
