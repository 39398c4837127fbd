use super::Store;
use crate::db::Value;
use crate::error::{Error, Result};

impl Store {
    /// Offers the hash of a new token, and gives the one that counts: an earlier one stays unless `replace` is set.
    pub(crate) async fn offer_token_hash(&self, hash: &str, replace: bool) -> Result<String> {
        let sql = "INSERT INTO settings (name, value) VALUES ('token_sha256', $1) ON CONFLICT (name)
                   DO UPDATE SET value = CASE WHEN $2 = 1 THEN excluded.value ELSE settings.value END RETURNING value";
        let rows = self.db.write(sql, &[Value::Text(hash), Value::Int(replace.into())]).await?;
        rows.first().ok_or_else(|| Error::new("the token was not stored"))?.get("value")
    }
}
