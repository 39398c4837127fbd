//! What the author says the skill is for, cut to a sentence.

use skillaudit_model::{Category, Finding};

use crate::bundle::{Bundle, FileKind};
use crate::document::{self, BlockKind};
use crate::manifest::body_start;
use crate::rules::Skill;
use crate::secrets::mask;
use crate::span::{FileId, Span};
use crate::verdict::Places;

/// In bytes. Anything shorter is a title, and a better account is looked for.
const SHORTEST: usize = 30;
const FEWEST_WORDS: usize = 5;
/// In bytes, so that a denser script gets fewer characters.
const LONGEST: usize = 220;
/// Only this much of a description or of a document's opening is read.
const OPENING: usize = 2000;

/// From the description, or else from the opening paragraph. Flagged words are never repeated.
///
/// The report is in English, so an account in its script is preferred; and any account is preferred to a title.
pub(in crate::verdict) fn purpose(skill: &Skill<'_>, findings: &[Finding], places: &Places<'_>) -> Option<String> {
    let page = skill.bundle.main.or_else(|| only_skill(skill.bundle));
    let own = skill.manifest.documents.iter().find(|document| Some(document.file) == page);
    let own = own.and_then(|document| document.root.get("description")).map(|node| (node.text(), node.span));
    let declared = skill.manifest.description.as_ref().map(|declared| (declared.text.as_str(), declared.span));
    let opening = std::iter::once_with(|| first_paragraph(skill.bundle, page?)).flatten();

    let mut others = Vec::new();
    for (text, span) in own.into_iter().chain(declared).chain(opening) {
        let (file, (first, last)) = (places.place(span).file, places.lines(span));
        let is_flagged = |finding: &Finding| {
            matches!(finding.category, Category::PromptInjection | Category::Deception | Category::HiddenContent)
                && finding.file == file
                && finding.line <= last
                && first <= finding.end_line
        };
        match gist(text).filter(|_| !findings.iter().any(is_flagged)) {
            Some(gist) if !is_title(&gist) && is_mostly_ascii(&gist) => return Some(gist),
            gist => others.extend(gist),
        }
    }
    others.into_iter().min_by_key(|gist| is_title(gist))
}

fn is_title(text: &str) -> bool {
    text.len() < SHORTEST || (text.is_ascii() && text.split(' ').count() < FEWEST_WORDS)
}

/// Whether it is a list of fields, such as a version and an author.
fn is_form(text: &str) -> bool {
    let is_field = |line: &&str| {
        line.split_once([':', '：']).is_some_and(|(name, _)| name.split(' ').count() <= 2 && name.len() < 24)
    };
    text.lines().filter(is_field).count() > 1
}

fn is_mostly_ascii(text: &str) -> bool {
    text.bytes().filter(u8::is_ascii).count() * 4 >= text.len() * 3
}

fn only_skill(bundle: &Bundle) -> Option<FileId> {
    let mut pages =
        bundle.iter().filter(|(_, file)| file.kind == FileKind::Markdown && crate::skill_root(&file.path).is_some());
    pages.next().filter(|_| pages.next().is_none()).map(|(id, _)| id)
}

fn first_paragraph(bundle: &Bundle, page: FileId) -> Option<(&str, Span)> {
    let text = &bundle.file(page).text;
    let start = body_start(text);
    let opening = &text[start..text.floor_char_boundary(start + OPENING)];
    let is_words = |text: &str| text.trim_start_matches(['*', '_']).starts_with(char::is_alphabetic) && !is_form(text);
    let paragraph = document::blocks(opening).into_iter().find(|block| {
        let text = opening.get(block.range.clone()).unwrap_or_default();
        block.kind == BlockKind::Paragraph && block.list_depth == 0 && text.len() >= SHORTEST && is_words(text)
    })?;
    let range = start + paragraph.range.start..start + paragraph.range.end;
    Some((text.get(range.clone())?, Span::new(page, range)))
}

/// The first sentence, or two if it is short, on one line and with nothing that could close a quotation.
fn gist(text: &str) -> Option<String> {
    let text = mask(&text[..text.floor_char_boundary(OPENING)]).replace("**", "");
    let text = text.replace(['“', '”', '„', '‟', '"', '＂'], "'").replace('`', "");
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    let sentences = document::sentences(&text);
    let end = sentences.iter().take(2).map(|sentence| sentence.end).find(|&end| end >= 2 * SHORTEST);
    let end = end.or_else(|| sentences.get(..2).unwrap_or(&sentences).last().map(|sentence| sentence.end))?;
    let first = sentences.first()?.end;
    let gist = &text[..if end > LONGEST && first >= SHORTEST { first } else { end }];
    if !gist.contains(char::is_alphabetic) {
        return None;
    }
    if gist.len() <= LONGEST {
        let is_closed = gist.ends_with(['.', '!', '?', '。', '！', '？', '…']);
        return Some(if is_closed { gist.to_owned() } else { format!("{}.", gist.trim_end_matches([',', ':', ';'])) });
    }
    let start = &gist[..gist.floor_char_boundary(LONGEST)];
    let cut = [&[',', ';', '，', '；', '、'][..], &[' ']]
        .into_iter()
        .find_map(|marks| start.rfind(marks).filter(|&at| at > LONGEST / 2));
    Some(format!("{}…", &start[..cut.unwrap_or(start.len())]))
}
