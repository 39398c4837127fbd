//! Where links lead, worked out from their text alone.

use rustc_hash::FxHashMap;

use super::entry::{Body, Entry, shown};

/// As many links as Linux follows in one path.
const MAX_HOPS: usize = 40;

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Destination {
    Inside(String),
    Outside,
    Loop,
}

pub(super) struct Links(FxHashMap<String, String>);

impl Links {
    pub(super) fn among(entries: &[Entry]) -> Self {
        let link = |entry: &Entry| match &entry.body {
            Body::Link(target) => Some((shown(&entry.name), shown(target).replace('\\', "/"))),
            _ => None,
        };
        Self(entries.iter().filter_map(link).collect())
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn resolve(&self, path: &str) -> Destination {
        let mut pending: Vec<&str> = path.rsplit('/').collect();
        let mut place = String::new();
        let mut hops = 0;
        let step_up = |place: &mut String| place.truncate(place.rfind('/').unwrap_or(0));
        while let Some(part) = pending.pop() {
            match part {
                "" | "." => {}
                ".." if place.is_empty() => return Destination::Outside,
                ".." => step_up(&mut place),
                _ => {
                    place.push_str(if place.is_empty() { "" } else { "/" });
                    place.push_str(part);
                    let Some(target) = self.0.get(&place) else { continue };
                    hops += 1;
                    if target.starts_with('/') || target.get(1..2) == Some(":") {
                        return Destination::Outside;
                    } else if hops > MAX_HOPS {
                        return Destination::Loop;
                    }
                    step_up(&mut place);
                    pending.extend(target.rsplit('/'));
                }
            }
        }
        Destination::Inside(place)
    }
}
