//! Lays out the picture of what is read, through which step, to where.

use skillaudit_model::{Audit, DataFlow, printable};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::group::{distinct_flows, flagged_flow};
use crate::text::{NAME, clip, place};

const FLOWS_DRAWN: usize = 12;
const NODE_WIDTH: usize = 270;
const COLUMN_PITCH: usize = 365;
const ROW_PITCH: usize = 46;
const TOP: usize = 50;
/// How many monospaced columns fit in a node.
const LABEL_COLUMNS: usize = 31;

/// Why a flow stands out; the last wins where flows share a node.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Tone {
    Data,
    Secret,
    Flagged,
}

impl Tone {
    pub(super) fn class(self) -> &'static str {
        match self {
            Self::Data => "data",
            Self::Secret => "secret",
            Self::Flagged => "flagged",
        }
    }
}

pub(super) struct Picture<'a> {
    pub(super) height: usize,
    pub(super) nodes: Vec<Node>,
    pub(super) edges: Vec<Edge>,
    pub(super) drawn: Vec<(Tone, &'a DataFlow)>,
}

pub(super) struct Node {
    pub(super) x: usize,
    /// The middle of the node.
    pub(super) y: usize,
    pub(super) label: String,
    pub(super) text: String,
    pub(super) tone: Tone,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Edge {
    pub(super) tone: Tone,
    pub(super) path: String,
}

pub(super) fn picture(audit: &Audit) -> Option<Picture<'_>> {
    let is_flagged = flagged_flow(audit);
    let tone = |flow: &DataFlow| match (is_flagged(flow), flow.secret) {
        (true, _) => Tone::Flagged,
        (false, true) => Tone::Secret,
        (false, false) => Tone::Data,
    };
    let mut drawn = distinct_flows(audit);
    drawn.truncate(FLOWS_DRAWN);
    // Flows to one destination stand together, which keeps most lines from crossing.
    let order: Vec<_> = drawn.iter().map(|flow| &flow.destination).collect();
    drawn.sort_by_key(|flow| (order.iter().position(|to| **to == flow.destination), &flow.place));
    let drawn: Vec<_> = drawn.into_iter().map(|flow| (tone(flow), flow)).collect();

    let mut columns: [Vec<(String, Tone)>; 3] = Default::default();
    let mut routes = Vec::new();
    for (tone, flow) in &drawn {
        let texts = [flow.source.clone(), place(&flow.place.file, flow.place.line), flow.destination.clone()];
        let rows = texts.into_iter().zip(&mut columns).map(|(text, column)| row_of(column, text, *tone));
        routes.push((*tone, rows.collect::<Vec<_>>()));
    }
    let rows = columns.iter().map(Vec::len).max().filter(|rows| *rows > 0)?;
    let middle = |column: usize, row: usize| TOP + (2 * row + rows - columns[column].len()) * ROW_PITCH / 2;

    let mut edges = Vec::new();
    for (tone, route) in routes {
        for column in 0..2 {
            let (x1, x2) = (column * COLUMN_PITCH + NODE_WIDTH, (column + 1) * COLUMN_PITCH - 2);
            let (y1, y2) = (middle(column, route[column]), middle(column + 1, route[column + 1]));
            let bend = x1.midpoint(x2);
            edges.push(Edge { tone, path: format!("M{x1} {y1}C{bend} {y1} {bend} {y2} {x2} {y2}m-6 -4l6 4l-6 4") });
        }
    }
    edges.sort();
    edges.dedup();
    let nodes = columns.iter().enumerate().flat_map(|(column, nodes)| {
        nodes.iter().enumerate().map(move |(row, (text, tone))| Node {
            x: column * COLUMN_PITCH,
            y: middle(column, row),
            label: fitted(&printable(&clip(text, 2 * NAME))),
            text: text.clone(),
            tone: *tone,
        })
    });
    Some(Picture { height: TOP + rows * ROW_PITCH - ROW_PITCH / 2, nodes: nodes.collect(), edges, drawn })
}

/// The row of a column's node, which is added if it is new.
fn row_of(column: &mut Vec<(String, Tone)>, text: String, tone: Tone) -> usize {
    let row = column.iter().position(|(known, _)| *known == text).unwrap_or(column.len());
    match column.get_mut(row) {
        Some((_, known)) => *known = tone.max(*known),
        None => column.push((text, tone)),
    }
    row
}

/// Keeps the end of a long label: that is where a host's owner and a file's name are.
fn fitted(text: &str) -> String {
    if text.width() <= LABEL_COLUMNS {
        return text.to_owned();
    }
    let mut used = 1;
    let fits = |(_, c): &(usize, char)| {
        used += c.width().unwrap_or(0).max(1);
        used <= LABEL_COLUMNS
    };
    let start = text.char_indices().rev().take_while(fits).last().map_or(text.len(), |(start, _)| start);
    format!("…{}", &text[start..])
}
