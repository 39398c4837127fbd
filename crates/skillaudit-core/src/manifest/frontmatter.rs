//! Finds and reads the YAML at the top of a Markdown file.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::tree::{self, Node, Value};
use crate::span::{Anchor, FileId, Span};
use crate::text;

/// The YAML between the fences, and where the body starts.
pub(super) fn locate(text: &str) -> Option<(Range<usize>, usize)> {
    let mut at = text.len() - text.trim_start().len();
    let mut lines = text[at..].split_inclusive('\n');
    at += lines.next().filter(|fence| fence.trim_end() == "---")?.len();
    let start = at;
    let mut has_key = false;
    for line in lines {
        if matches!(line.trim_end(), "---" | "...") {
            return (has_key || text[start..at].trim().is_empty()).then_some((start..at, at + line.len()));
        }
        // What stands between two rules is body, unless it opens with a key. A fence at the margin is body too,
        // so that code is never lost to a missing or far-off closing line.
        let key = line.split_once(':').map(|(key, _)| key.trim().trim_matches(['"', '\'', '{']));
        has_key |= key.is_some_and(|key| key.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c)));
        if line.starts_with("```") || !has_key && !line.trim().is_empty() && !line.starts_with(['#', '{']) {
            break;
        }
        at += line.len();
    }
    // Never closed: the opening paragraph is still the declarations, and is read as body as well.
    let end = text[start..at].find("\n\n").map_or(at, |length| start + length + 1);
    has_key.then_some((start..end, 0))
}

/// The YAML as Claude Code finds it: whatever stands before the next three dashes, even in the middle of a line.
pub(super) fn as_loaded(text: &str) -> Option<Range<usize>> {
    let rest = text.strip_prefix("---")?;
    let start = 3 + rest[..rest.len() - rest.trim_start().len()].rfind('\n')? + 1;
    Some(start..start + text[start..].find("---")?)
}

/// The frontmatter as any agent may read it. Where agents differ, it has the entries of both readings.
pub(super) fn read(file: FileId, text: &str) -> Option<Node> {
    let located = locate(text).map(|(yaml, _)| yaml);
    let loaded =
        as_loaded(text).filter(|yaml| Some(yaml) != located.as_ref() && yaml.len() <= super::LARGEST_TREE_BYTES);
    let usual = located.map(|yaml| parse(file, text, yaml));
    let Some(Node { span, value: Value::Map(mut entries) }) = loaded.map(|yaml| parse(file, text, yaml)) else {
        return usual;
    };
    let known = usual.as_ref().map_or(&[][..], Node::entries);
    let places: FxHashSet<_> = known.iter().map(|(key, value)| key.through(value)).collect();
    entries.retain(|(key, value)| !places.contains(&key.through(value)));
    entries.extend_from_slice(known);
    Some(Node { span: usual.map_or(span, |usual| usual.span), value: Value::Map(entries) })
}

/// The line and value of a key, such as `name` or `metadata.version`, from the first bytes of a Markdown file.
pub fn field(head: &[u8], key: &str) -> Option<(u32, String)> {
    let text = text::unify_line_ends(text::decode(head)?, false);
    let root = read(FileId(0), &text)?;
    let (key, value) = key.split('.').try_fold((&root, &root), |(_, parent), key| {
        parent.entries().iter().rfind(|(name, _)| name.text() == key).map(|(name, value)| (name, value))
    })?;
    let line = text.get(..key.span.start as usize)?.matches('\n').count() + 1;
    Some((line as u32, value.text().trim().to_owned()))
}

/// Where a Markdown file's body starts, after any frontmatter.
pub(crate) fn body_start(text: &str) -> usize {
    locate(text).map_or(0, |(_, body)| body)
}

fn parse(file: FileId, text: &str, at: Range<usize>) -> Node {
    let mut root = tree::yaml(&text[at.clone()], Anchor::Exact(Span::new(file, at.clone())));
    let Value::Map(entries) = &mut root.value else { return root };
    let starts: Vec<usize> = entries.iter().map(|(key, _)| key.span.start as usize).chain([at.end]).collect();
    for ((key, value), &end) in entries.iter_mut().zip(&starts[1..]).filter(|((key, _), _)| key.text() == "metadata") {
        // It may be JSON5, in a string or bare; YAML misreads `{a:1}` and `// comments`.
        let written = text.get(key.span.end as usize..end).unwrap_or_default().trim_start_matches([':', ' ', '\n']);
        if value.text().trim_start().starts_with('{') {
            *value = tree::json(value.text(), Anchor::Within(value.span));
        } else if written.starts_with('{') {
            let read = tree::json(written, Anchor::Exact(Span::new(file, end - written.len()..end)));
            *value = read.items().first().cloned().unwrap_or(read);
        }
    }
    root
}
