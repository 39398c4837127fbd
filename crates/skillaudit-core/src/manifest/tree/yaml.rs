use std::ops::Range;

use rustc_hash::FxHashMap;
use saphyr_parser::{Event, Parser};

use super::{Assembler, Node, Value, json};
use crate::span::Anchor;

/// The most that one alias, and all of a document's aliases together, may copy, in bytes and nodes.
const ALIAS_WEIGHT: usize = 2048;
const ALL_ALIASES_WEIGHT: usize = 256 * 1024;
const NODE_WEIGHT: usize = 16;
const RECOVERY_DEPTH: usize = 12;

/// Reads YAML. Where it is broken, each entry is read alone, so one bad line spoils no other.
pub(in crate::manifest) fn yaml(text: &str, anchor: Anchor) -> Node {
    lenient(text, anchor, 0)
}

fn lenient(text: &str, anchor: Anchor, depth: usize) -> Node {
    strict(text, anchor).unwrap_or_else(|| by_lines(text, anchor, depth))
}

fn within(anchor: Anchor, range: Range<usize>) -> Anchor {
    match anchor {
        Anchor::Exact(_) => Anchor::Exact(anchor.locate(range)),
        Anchor::Within(_) => anchor,
    }
}

fn weight(node: &Node) -> usize {
    NODE_WEIGHT
        + match &node.value {
            Value::Text(text) => text.len(),
            Value::List(items) => items.iter().map(weight).sum(),
            Value::Map(entries) => entries.iter().map(|(key, value)| weight(key) + weight(value)).sum(),
        }
}

fn strict(text: &str, anchor: Anchor) -> Option<Node> {
    // The parser counts characters.
    let offsets: Vec<u32> =
        if text.is_ascii() { Vec::new() } else { text.char_indices().map(|(at, _)| at as u32).collect() };
    let offset = |index: usize| match offsets.get(index) {
        None if offsets.is_empty() => index.min(text.len()),
        found => found.map_or(text.len(), |at| *at as usize),
    };
    let mut tree = Assembler::default();
    let (mut anchored, mut open_anchors) = (FxHashMap::<usize, Node>::default(), Vec::new());
    let mut allowance = ALL_ALIASES_WEIGHT;
    for event in Parser::new_from_str(text) {
        let (event, at) = event.ok()?;
        let start = offset(at.start.index());
        let span = anchor.locate(start..start.max(text[..offset(at.end.index())].trim_end().len()));
        let (node, id) = match event {
            Event::Scalar(value, _, id, _) => (Some(Node { span, value: Value::Text(value.into_owned()) }), id),
            Event::SequenceStart(id, _) | Event::MappingStart(id, _) => {
                tree.open(span, matches!(event, Event::MappingStart(..)));
                open_anchors.push(id);
                continue;
            }
            Event::SequenceEnd | Event::MappingEnd => (tree.close(None).map(merged), open_anchors.pop().unwrap_or(0)),
            Event::Alias(id) => {
                let copy = anchored.get(&id).filter(|_| allowance > 0).cloned();
                allowance = allowance.saturating_sub(copy.as_ref().map_or(0, weight));
                (Some(copy.unwrap_or(Node { span, value: Value::Text(String::new()) })), 0)
            }
            _ => continue,
        };
        let Some(node) = node else { continue };
        if id != 0 && (!node.text().is_empty() || weight(&node) <= ALIAS_WEIGHT) {
            anchored.insert(id, node.clone());
        }
        tree.add(node);
    }
    Some(tree.finish(anchor.span()))
}

/// Applies `<<: *defaults`.
fn merged(mut node: Node) -> Node {
    if let Value::Map(entries) = &mut node.value
        && let Some(at) = entries.iter().position(|(key, _)| key.text() == "<<")
    {
        let (_, defaults) = entries.remove(at);
        entries.splice(0..0, defaults.items().iter().flat_map(Node::entries).cloned());
    }
    node
}

fn scalar(text: &str, anchor: Anchor) -> Node {
    let start = text.len() - text.trim_start().len();
    let value = text.trim().trim_start_matches(['|', '>']).trim_start_matches("-\n").trim_start();
    let unquoted = ['"', '\''].iter().find_map(|quote| value.strip_prefix(*quote)?.strip_suffix(*quote));
    Node {
        span: anchor.locate(start..start + text.trim().len()),
        value: Value::Text(unquoted.unwrap_or(value).to_owned()),
    }
}

fn key_length(line: &str) -> Option<usize> {
    let (key, _) = line.split_once(':')?;
    let is_name = key.trim_matches(['"', '\'', ' ']).chars().all(|c| c.is_alphanumeric() || "-_./@$".contains(c));
    (is_name && !key.is_empty()).then_some(key.len())
}

fn by_lines(text: &str, anchor: Anchor, depth: usize) -> Node {
    if text.trim_start().starts_with(['{', '[']) && text.trim_end().ends_with(['}', ']']) {
        return json(text, anchor);
    }
    let mut starts = Vec::new();
    let mut shape = None;
    let mut at = 0;
    for line in text.split_inclusive('\n') {
        let code = line.trim_start();
        let (indent, is_item) = (line.len() - code.len(), code.starts_with("- "));
        if is_item || key_length(code).is_some() {
            let (margin, is_list) = *shape.get_or_insert((indent, is_item));
            starts.extend((indent <= margin && is_item == is_list).then_some(at));
        }
        at += line.len();
    }
    let Some((_, is_list)) = shape.filter(|_| depth < RECOVERY_DEPTH) else { return scalar(text, anchor) };
    let pieces = starts
        .iter()
        .zip(starts.iter().copied().skip(1).chain([text.len()]))
        .map(|(&start, end)| (&text[start..end], within(anchor, start..end)));
    let value = if is_list {
        Value::List(pieces.map(|(piece, anchor)| lenient(&piece.replacen('-', " ", 1), anchor, depth + 1)).collect())
    } else {
        // Text before the first key may still be read by an agent.
        let opening = (starts[0] > 0).then(|| (scalar("", anchor), scalar(&text[..starts[0]], anchor)));
        Value::Map(
            opening.into_iter().chain(pieces.flat_map(|(piece, anchor)| entries(piece, anchor, depth))).collect(),
        )
    };
    Node { span: anchor.span(), value }
}

fn entries(text: &str, anchor: Anchor, depth: usize) -> Vec<(Node, Node)> {
    if let Some(Node { value: Value::Map(entries), .. }) = strict(text, anchor) {
        return entries;
    }
    let colon = text.find(':').unwrap_or_default();
    let (rest, rest_anchor) = (&text[colon + 1..], within(anchor, colon + 1..text.len()));
    let inline = rest.lines().next().unwrap_or_default().trim();
    let value = if inline.is_empty() || inline.starts_with('#') {
        lenient(rest, rest_anchor, depth + 1)
    } else if inline.starts_with('{') || inline.starts_with('[') && rest.trim_end().ends_with(']') {
        json(rest, rest_anchor)
    } else {
        scalar(rest, rest_anchor)
    };
    vec![(scalar(&text[..colon], anchor), value)]
}
