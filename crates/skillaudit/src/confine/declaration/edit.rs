//! Changes single values in a frontmatter, and leaves every other byte as it was.

use std::collections::BTreeSet;
use std::ops::Range;

use anyhow::{Context, bail, ensure};
use saphyr_parser::{Event, Parser, Span};
use serde_json::{Value, json};

/// OpenClaw's block, and those of its forerunners.
const VENDORS: [&str; 3] = ["openclaw", "clawdbot", "clawdis"];
const UNREADABLE: &str = "its `metadata` is not a YAML or JSON mapping that can be changed in place";

/// Replaces the rules for `Bash` and `WebFetch`, and adds to `requires`.
pub(super) fn declared(
    text: &str,
    tools: &BTreeSet<String>,
    programs: &BTreeSet<String>,
    variables: &BTreeSet<String>,
) -> anyhow::Result<String> {
    let range = frontmatter(text).context("it has no frontmatter between two `---` lines that end in LF or CRLF")?;
    let is_crlf = text[..range.end].split_inclusive('\n').all(|line| line.ends_with("\r\n"));
    let mut yaml = if is_crlf { text[range.clone()].replace("\r\n", "\n") } else { text[range.clone()].to_owned() };
    let original = yaml.clone();
    set_tools(&mut yaml, tools)?;
    for (key, names) in [("bins", programs), ("env", variables)] {
        require(&mut yaml, key, names)?;
    }
    if yaml == original {
        return Ok(text.to_owned());
    }
    let yaml = if is_crlf { yaml.replace('\n', "\r\n") } else { yaml };
    Ok([&text[..range.start], &yaml, &text[range.end..]].concat())
}

fn frontmatter(text: &str) -> Option<Range<usize>> {
    let mut lines = text.split_inclusive('\n');
    let start = lines.next().filter(|line| line.trim_start_matches('\u{feff}').trim_end() == "---")?.len();
    let end = start + lines.take_while(|line| line.trim_end() != "---").map(str::len).sum::<usize>();
    (end < text.len()).then_some(start..end)
}

/// What follows a top-level key. Each is read alone, since agents load frontmatter that is not YAML as a whole.
fn value_of(yaml: &str, key: &str) -> anyhow::Result<Option<Range<usize>>> {
    let (mut at, mut found, mut is_inside) = (0, None::<Range<usize>>, false);
    for line in yaml.split_inclusive('\n') {
        let name =
            line.split_once(':').map(|(name, _)| name).filter(|_| !line.starts_with([' ', '\t', '#', '-', '{', '}']));
        if let Some(name) = name {
            is_inside = name.trim().trim_matches(['"', '\'']) == key;
            ensure!(!is_inside || found.is_none(), "its frontmatter has `{key}` twice");
            found = if is_inside { Some(at + name.len() + 1..0) } else { found };
        }
        if let Some(found) = found.as_mut().filter(|_| is_inside && !line.trim().is_empty() && !line.starts_with('#')) {
            found.end = at + line.trim_end_matches(['\r', '\n']).len();
        }
        at += line.len();
    }
    Ok(found)
}

fn read(yaml: &str) -> Option<Value> {
    if yaml.trim().is_empty() { Some(Value::Null) } else { serde_saphyr::from_str(yaml).ok() }
}

fn set_tools(yaml: &mut String, tools: &BTreeSet<String>) -> anyhow::Result<()> {
    let range = value_of(yaml, "allowed-tools")?;
    let written = range.clone().map_or("", |range| &yaml[range]);
    let (old, is_list) = match read(written) {
        Some(Value::Array(items)) => (items.iter().filter_map(Value::as_str).flat_map(rules).collect(), true),
        Some(Value::String(text)) => (rules(&text), false),
        Some(Value::Null) => (Vec::new(), false),
        _ => (rules(written), false),
    };
    // The sheet does not show the use of other tools.
    let is_kept = |rule: &&String| !matches!(rule.split('(').next(), Some("Bash" | "WebFetch"));
    let new: Vec<_> = old.iter().filter(is_kept).chain(tools).cloned().collect();
    if BTreeSet::from_iter(&new) == BTreeSet::from_iter(&old) {
        return Ok(());
    }
    let value = if is_list { inline(&json!(new)) } else { json!(new.join(" ")).to_string() };
    match range {
        Some(range) => yaml.replace_range(range, &format!(" {value}")),
        None => *yaml += &format!("allowed-tools: {value}\n"),
    }
    Ok(())
}

/// Splits at commas and spaces outside parentheses.
fn rules(text: &str) -> Vec<String> {
    let mut depth = 0;
    let is_separator = |c: char| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        depth <= 0 && (c == ',' || c.is_whitespace())
    };
    text.split(is_separator).filter(|rule| !rule.is_empty()).map(str::to_owned).collect()
}

fn require(yaml: &mut String, key: &str, names: &BTreeSet<String>) -> anyhow::Result<()> {
    if names.is_empty() {
        return Ok(());
    }
    let Some(range) = value_of(yaml, "metadata")? else {
        *yaml += "metadata:\n";
        return require(yaml, key, names);
    };
    let written = &yaml[range.clone()];
    let mut expected = read(written).context(UNREADABLE)?;
    let vendor = VENDORS.into_iter().find(|vendor| expected.get(vendor).is_some()).unwrap_or(VENDORS[0]);
    let path = [vendor, "requires", key];
    let mut slot = &mut expected;
    for key in path {
        ensure!(slot.is_object() || slot.is_null(), UNREADABLE);
        slot = &mut slot[key];
    }
    let mut listed = match slot.take() {
        Value::Array(items) => items,
        Value::Null => Vec::new(),
        Value::String(one) => vec![one.into()],
        _ => bail!("its `requires.{key}` is not a list"),
    };
    let is_listed = |name: &&String| listed.iter().any(|it| it == *name || it["name"] == **name);
    let lacking: Vec<_> = names.iter().filter(|name| !is_listed(name)).map(|name| json!(name)).collect();
    if lacking.is_empty() {
        return Ok(());
    }
    listed.extend(lacking);
    *slot = listed.into();
    let value = slot.clone();
    let edited = set(written, &path, &value).filter(|edited| read(edited).as_ref() == Some(&expected));
    yaml.replace_range(range, &edited.context(UNREADABLE)?);
    Ok(())
}

/// A node's bytes and, for a mapping, its entries.
struct Node {
    range: Range<usize>,
    entries: Vec<(Node, Node)>,
}

/// `text` with `value` at `path`, in the style of the mapping that gets it.
fn set(text: &str, path: &[&str], value: &Value) -> Option<String> {
    if text.trim().is_empty() {
        return Some(block(path, value, 2));
    }
    let offsets: Vec<_> = text.char_indices().map(|(at, _)| at).chain([text.len()]).collect();
    let bytes = |span: Span| Some(*offsets.get(span.start.index())?..*offsets.get(span.end.index())?);
    let events: Option<Vec<_>> = Parser::new_from_str(text)
        .map(|it| it.ok().map(|(event, span)| (event, bytes(span).unwrap_or(text.len()..text.len()))))
        .collect();
    let root = node(&mut events?.into_iter().skip(2), text)?;
    let nested = |path: &[&str]| inline(&path.iter().rev().fold(value.clone(), |inner, key| json!({ *key: inner })));
    let spliced = |range: Range<usize>, new: String| [&text[..range.start], &new, &text[range.end..]].concat();

    let mut map = &root;
    for (depth, key) in path.iter().enumerate() {
        let rest = &path[depth + 1..];
        match map.entries.iter().find(|(name, _)| text[name.range.clone()].trim_matches(['"', '\'']) == *key) {
            Some((_, inner)) if !rest.is_empty() && !inner.entries.is_empty() => map = inner,
            Some((name, inner)) => {
                let colon = name.range.end + text[name.range.end..].find(':')? + 1;
                return Some(spliced(colon..inner.range.end.max(colon), format!(" {}", nested(rest))));
            }
            None if map.entries.is_empty() => return Some(spliced(map.range.clone(), nested(&path[depth..]))),
            None => {
                let (first, end) = (map.entries.first()?.0.range.start, map.entries.last()?.1.range.end);
                if text[..first].trim_end().ends_with('{') {
                    return Some(spliced(end..end, format!(", \"{key}\": {}", nested(rest))));
                }
                let indent = first - text[..first].rfind('\n')? - 1;
                let end = text[end..].find('\n').map_or(text.len(), |length| end + length);
                return Some(spliced(end..end, block(&path[depth..], value, indent)));
            }
        }
    }
    None
}

/// `None` at the end of the collection around it.
fn node<'a>(events: &mut impl Iterator<Item = (Event<'a>, Range<usize>)>, text: &str) -> Option<Node> {
    let (event, range) = events.next()?;
    let is_map = matches!(event, Event::MappingStart(..));
    match event {
        Event::Scalar(..) | Event::Alias(_) => {
            let end = range.start + text[range.clone()].trim_end().len();
            Some(Node { range: range.start..end, entries: Vec::new() })
        }
        Event::MappingStart(..) | Event::SequenceStart(..) => {
            let children: Vec<_> = std::iter::from_fn(|| node(events, text)).collect();
            let mut end = children.last().map_or(range.start, |last| last.range.end);
            if text[range.start..].starts_with(['{', '[']) {
                end += text[end..].find(if is_map { '}' } else { ']' })? + 1;
            }
            let mut children = children.into_iter().filter(|_| is_map);
            Some(Node {
                range: range.start..end,
                entries: std::iter::from_fn(|| children.next().zip(children.next())).collect(),
            })
        }
        _ => None,
    }
}

/// Lines of nested keys, each starting with its line feed.
fn block(path: &[&str], value: &Value, indent: usize) -> String {
    let keys = path.iter().enumerate().map(|(depth, key)| format!("\n{}{key}:", " ".repeat(indent + 2 * depth)));
    format!("{} {}", keys.collect::<String>(), inline(value))
}

/// JSON on one line, spaced as people write it.
fn inline(value: &Value) -> String {
    match value {
        Value::Array(items) => format!("[{}]", items.iter().map(inline).collect::<Vec<_>>().join(", ")),
        Value::Object(map) => {
            let entries: Vec<_> = map.iter().map(|(key, value)| format!("{}: {}", json!(key), inline(value))).collect();
            format!("{{{}}}", entries.join(", "))
        }
        other => other.to_string(),
    }
}
