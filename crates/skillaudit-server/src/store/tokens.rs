//! Tokens and browsers' sessions. Only their hashes are kept.

use jiff::{SignedDuration, Timestamp};
use schemars::JsonSchema;
use serde::Serialize;
use sha2::{Digest, Sha256};

use super::log::{AUDITOR, Deed};
use super::{Act, Store};
use crate::db::Row;
use crate::db::Value::{Int, Text};
use crate::error::{Error, Result, now, rfc_3339};
use crate::names::parse_name;
use crate::service::random_hex;
use crate::words::words;

/// The name of the token that a server is started with.
const OPERATOR: &str = "operator";
const SESSION_LIFE: SignedDuration = SignedDuration::from_hours(12);

words! {
    /// What a token allows.
    #[non_exhaustive]
    pub enum Role {
        /// Reads everything, the desk included, and changes nothing.
        ReadOnly = "read-only",
        /// Submits and appeals under one owner.
        Owner = "owner",
        /// Submits and appeals under any owner.
        Publisher = "publisher",
        /// Decides at the desk.
        Moderator = "moderator",
        /// Does all of these, and makes and revokes tokens.
        Operator = "operator",
    }
}

/// A named token, without its secret.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Token {
    pub name: String,
    pub role: Role,
    /// Whose token it is, if its role is `owner`.
    pub owner: Option<String>,
    pub created_at: String,
    pub revoked_at: Option<String>,
}

impl Token {
    pub(crate) fn operator() -> Self {
        let name = OPERATOR.to_owned();
        Self { name, role: Role::Operator, owner: None, created_at: String::new(), revoked_at: None }
    }

    fn from_row(row: &Row) -> Result<Self> {
        Ok(Self {
            name: row.get("name")?,
            role: row.word("role")?,
            owner: row.optional("owner")?,
            created_at: row.get("created_at")?,
            revoked_at: row.optional("revoked_at")?,
        })
    }
}

pub(crate) fn hash(token: &str) -> String {
    hex::encode(Sha256::digest(token.trim()))
}

impl Store {
    /// Offers the hash of a new token, and gives the one that counts: an earlier one stays unless `replace` is set.
    pub(crate) async fn offer_token_hash(&self, hash: &str, replace: bool) -> Result<String> {
        let sql = "INSERT INTO settings (name, value) VALUES ('token_sha256', $1) ON CONFLICT (name)
                   DO UPDATE SET value = CASE WHEN $2 = 1 THEN excluded.value ELSE settings.value END RETURNING value";
        let rows = self.db.write(sql, &[Text(hash), Int(replace.into())]).await?;
        rows.first().ok_or_else(|| Error::new("the token was not stored"))?.get("value")
    }

    /// Gives the new token with its secret.
    pub(crate) async fn add_token(
        &self,
        actor: &str,
        name: &str,
        role: Role,
        owner: Option<&str>,
    ) -> Result<(Token, String)> {
        let name = parse_name("name", name).map_err(Error::invalid)?;
        let owner = match (role, owner) {
            (Role::Owner, Some(owner)) => parse_name("owner", owner).map_err(Error::invalid)?,
            (Role::Owner, None) => return Err(Error::invalid("an owner's token needs its `owner`")),
            (_, Some(_)) => return Err(Error::invalid("only a token with the role `owner` has an `owner`")),
            (_, None) => String::new(),
        };
        let (secret, mut transaction) = (format!("ska_{}", random_hex::<24>()?), self.db.begin_alone().await?);
        let insert = "INSERT INTO tokens (name, sha256, role, owner, created_at) VALUES ($1, $2, $3, $4, $5)
                      ON CONFLICT (name) DO NOTHING RETURNING *";
        let values = [Text(&name), Text(&hash(&secret)), Text(role.as_str()), Text(&owner), Text(&now())];
        let row = transaction.run(insert, &values).await?.pop().filter(|_| ![OPERATOR, AUDITOR].contains(&&*name));
        let token = Token::from_row(&row.ok_or_else(|| Error::conflict(format!("the name {name} is taken")))?)?;
        let grant = format!("{role} {owner}");
        Deed { actor, act: Act::AddToken, subject: &name, reason: grant.trim() }.record(&mut transaction, None).await?;
        transaction.commit().await?;
        Ok((token, secret))
    }

    pub(crate) async fn revoke_token(&self, actor: &str, name: &str) -> Result<Token> {
        let name = parse_name("name", name).map_err(Error::missing)?;
        let mut transaction = self.db.begin_alone().await?;
        let revoke = "UPDATE tokens SET revoked_at = $2 WHERE name = $1 AND revoked_at = '' RETURNING *";
        let row = transaction.run(revoke, &[Text(&name), Text(&now())]).await?.pop();
        let token = Token::from_row(&row.ok_or_else(|| Error::missing(format!("no token in use is named {name}")))?)?;
        Deed { actor, act: Act::RevokeToken, subject: &name, reason: "" }.record(&mut transaction, None).await?;
        transaction.commit().await?;
        Ok(token)
    }

    pub(crate) async fn tokens(&self) -> Result<Vec<Token>> {
        self.db.read("SELECT * FROM tokens ORDER BY revoked_at, name", &[]).await?.iter().map(Token::from_row).collect()
    }

    /// The token in use that has this hash.
    pub(crate) async fn token(&self, hash: &str) -> Result<Option<Token>> {
        let rows = self.db.read("SELECT * FROM tokens WHERE sha256 = $1 AND revoked_at = ''", &[Text(hash)]).await?;
        rows.first().map(Token::from_row).transpose()
    }

    /// Gives the secret of a new session, which lasts no longer than its token.
    pub(crate) async fn begin_session(&self, token_hash: &str) -> Result<String> {
        let (secret, expires) = (random_hex::<24>()?, rfc_3339(Timestamp::now() + SESSION_LIFE));
        self.db.write("DELETE FROM sessions WHERE expires_at < $1", &[Text(&now())]).await?;
        let insert = "INSERT INTO sessions (sha256, token_sha256, expires_at) VALUES ($1, $2, $3)";
        self.db.write(insert, &[Text(&hash(&secret)), Text(token_hash), Text(&expires)]).await?;
        Ok(secret)
    }

    /// The hash of the token that began a session.
    pub(crate) async fn session(&self, secret: &str) -> Result<Option<String>> {
        let sql = "SELECT token_sha256 FROM sessions WHERE sha256 = $1 AND expires_at > $2";
        let rows = self.db.read(sql, &[Text(&hash(secret)), Text(&now())]).await?;
        rows.first().map(|row| row.get("token_sha256")).transpose()
    }

    pub(crate) async fn end_session(&self, secret: &str) -> Result<()> {
        self.db.write("DELETE FROM sessions WHERE sha256 = $1", &[Text(&hash(secret))]).await.map(drop)
    }
}
