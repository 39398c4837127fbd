//! An audit's lineage, in the words that every format shares.

use skillaudit_model::{AddedLines, AdditionKind, Lineage, Relative};

use crate::text::{count, short};

/// Plain sentences, which quote the index.
pub(crate) fn summary(lineage: &Lineage) -> String {
    let mut sentences = Vec::new();
    match &lineage.closest {
        Some(relative) => sentences.extend([headline(relative)].into_iter().chain(extent(relative))),
        None => sentences.push("No known skill is like it".to_owned()),
    }
    sentences.extend(
        lineage.imitates.as_ref().map(|known| format!("Its name passes for that of {}", short(&known.label()))),
    );
    if lineage.owner.is_none() && lineage.closest.is_some() {
        sentences.push("Its own owner is not established".to_owned());
    }
    sentences.join(". ") + "."
}

fn headline(relative: &Relative) -> String {
    use skillaudit_model::Relation::{Copy, SameOwner, Source, Version};
    let name = short(&relative.skill.label());
    let likeness =
        if relative.likeness == 100 { "identical".to_owned() } else { format!("{}% alike", relative.likeness) };
    match relative.relation {
        Copy => format!("Copied from {name} ({likeness})"),
        Source => format!("Shares its text with {name} ({likeness}), which came later"),
        Version => format!("Another version of {name} ({likeness})"),
        SameOwner => format!("Shares its text with {name} ({likeness}), by the same owner"),
        _ => format!("Shares its text with {name} ({likeness}); which came first is not known"),
    }
}

fn extent(relative: &Relative) -> Option<String> {
    let lines = count(relative.lines as usize, "line");
    (relative.likeness < 100).then(|| match relative.added_lines {
        0 => "It has no line that the other lacks".to_owned(),
        added => format!("Of its {lines}, the other lacks {added}"),
    })
}

/// The power that only this skill has, each with the name of its section.
pub(crate) fn gains(relative: &Relative) -> Vec<(&str, &str)> {
    let downloads = relative.additions.iter().filter(|it| it.kind == AdditionKind::Download);
    let downloads = downloads
        .filter_map(|it| Some(("downloads", it.value.strip_prefix("link:").or(it.value.strip_prefix("host:"))?)));
    let downloads = downloads.filter(|(_, link)| !relative.gained.iter().any(|it| it.value == *link));
    downloads.chain(relative.gained.iter().map(|it| (it.section.as_str(), it.value.as_str()))).collect()
}

pub(crate) fn place(passage: &AddedLines) -> String {
    let start = crate::text::place(&passage.file, passage.line);
    if passage.end_line > passage.line { format!("{start}-{}", passage.end_line) } else { start }
}
