use ::toml::Spanned;
use ::toml::de::{DeTable, DeValue};

use super::{DEPTH_LIMIT, Node, Value};
use crate::span::Anchor;

/// Reads TOML, recovering from errors.
pub(in crate::manifest) fn toml(text: &str, anchor: Anchor) -> Node {
    let (root, _) = DeTable::parse_recoverable(text);
    Node { span: anchor.span(), value: table(root.get_ref(), text, anchor, 0) }
}

fn table(table: &DeTable<'_>, text: &str, anchor: Anchor, depth: usize) -> Value {
    let entries = table.iter().map(|(key, value)| {
        let key = Node { span: anchor.locate(key.span()), value: Value::Text(key.get_ref().to_string()) };
        (key, node(value, text, anchor, depth + 1))
    });
    Value::Map(entries.collect())
}

fn node(value: &Spanned<DeValue<'_>>, text: &str, anchor: Anchor, depth: usize) -> Node {
    let converted = match value.get_ref() {
        DeValue::String(string) => Value::Text(string.to_string()),
        DeValue::Array(items) if depth < DEPTH_LIMIT => {
            Value::List(items.iter().map(|item| node(item, text, anchor, depth + 1)).collect())
        }
        DeValue::Table(inner) if depth < DEPTH_LIMIT => table(inner, text, anchor, depth),
        _ => Value::Text(text.get(value.span()).unwrap_or_default().to_owned()),
    };
    Node { span: anchor.locate(value.span()), value: converted }
}
