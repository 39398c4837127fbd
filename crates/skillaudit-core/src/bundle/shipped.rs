//! A skill's bytes with nothing interpreted, for checking a signature.

use super::entry::{self, Body, Entry, shown};
use super::limits::Budget;
use super::links::{Destination, Links};
use super::{Limits, Source, SourceError};

pub struct Shipped {
    pub digest: Option<String>,
    pub files: Vec<ShippedFile>,
}

pub struct ShippedFile {
    pub path: String,
    /// For a link, those of the skill's own file that it leads to. `None` if they cannot all be read.
    pub bytes: Option<Vec<u8>>,
    pub is_link: bool,
}

pub fn shipped(source: &Source, limits: &Limits) -> Result<Shipped, SourceError> {
    let mut budget = Budget::new(limits);
    let shipment = source.read(&mut budget)?;
    let links = Links::among(&shipment.entries);
    let mut behind = |link: &Entry| {
        let Destination::Inside(place) = links.resolve(&shown(&link.name)) else { return None };
        let Body::File(bytes) = &entry::find(&shipment.entries, &place)?.body else { return None };
        budget.spend(bytes.len()).then(|| bytes.clone())
    };
    let linked: Vec<_> =
        shipment.entries.iter().map(|it| matches!(it.body, Body::Link(_)).then(|| behind(it))).collect();
    let digest = shipment.digest();
    let file = |(entry, linked): (Entry, Option<Option<Vec<u8>>>)| ShippedFile {
        path: shown(&entry.name),
        is_link: linked.is_some(),
        bytes: if let Body::File(bytes) = entry.body { Some(bytes) } else { linked.flatten() },
    };
    Ok(Shipped { digest, files: shipment.entries.into_iter().zip(linked).map(file).collect() })
}
