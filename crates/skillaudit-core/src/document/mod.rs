//! Markdown as blocks of words and of code, with exact ranges. Comments stay: the agent reads raw text.

mod commands;
mod sentences;

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

pub(crate) use commands::{bare_command, inline_code};
pub(crate) use sentences::sentences;

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Block {
    pub(crate) kind: BlockKind,
    pub(crate) range: Range<usize>,
    /// How many lists enclose it.
    pub(crate) list_depth: usize,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum BlockKind {
    Heading(usize),
    Paragraph,
    TableHead,
    TableRow,
    /// The inside of an HTML comment, or other text that a rendered page leaves out.
    Comment,
    /// `text` is as long as the range, with list and quote markers blanked.
    Fence {
        tag: String,
        text: String,
    },
}

pub(crate) fn blocks(text: &str) -> Vec<Block> {
    let mut builder = Builder { text, blocks: Vec::new(), words: None, list_depth: 0 };
    let parser = Parser::new_ext(text, Options::ENABLE_TABLES).into_offset_iter();
    let definitions: Vec<Range<usize>> =
        parser.reference_definitions().iter().map(|(_, link)| link.span.clone()).collect();
    let mut events = parser;
    while let Some((event, range)) = events.next() {
        match event {
            Event::Start(Tag::CodeBlock(kind)) => builder.fence(&kind, &mut events),
            Event::Start(Tag::Heading { level, .. }) => {
                builder.whole(BlockKind::Heading(level as usize), range, &mut events)
            }
            Event::Start(Tag::TableHead) => builder.whole(BlockKind::TableHead, range, &mut events),
            Event::Start(Tag::TableRow) => builder.whole(BlockKind::TableRow, range, &mut events),
            Event::Start(Tag::Paragraph | Tag::HtmlBlock) => builder.whole(BlockKind::Paragraph, range, &mut events),
            Event::Start(Tag::List(_)) => {
                builder.flush();
                builder.list_depth += 1;
            }
            Event::End(TagEnd::List(_)) => {
                builder.flush();
                builder.list_depth -= 1;
            }
            Event::Start(Tag::Item | Tag::BlockQuote(_) | Tag::Table(_))
            | Event::End(TagEnd::Item | TagEnd::BlockQuote(_) | TagEnd::Table)
            | Event::Rule => builder.flush(),
            // The items of a tight list have no paragraph around their words.
            _ => {
                builder.words =
                    Some(builder.words.take().map_or(range.clone(), |open| open.start..open.end.max(range.end)))
            }
        }
    }
    builder.flush();
    let mut blocks = builder.blocks;
    blocks.extend(unclaimed(text, &blocks, &definitions));
    blocks.sort_by_key(|block| block.range.start);
    blocks
}

/// Lines that the parser drops: link definitions, which serve as comments, and the rest of a fence's first line.
fn unclaimed(text: &str, blocks: &[Block], definitions: &[Range<usize>]) -> Vec<Block> {
    let mut found = Vec::new();
    let mut end = 0;
    for range in blocks.iter().map(|block| block.range.clone()).chain(std::iter::once(text.len()..text.len())) {
        if let Some(gap) = text.get(end..range.start).filter(|gap| gap.len() > 24) {
            let mut at = end;
            for line in gap.split_inclusive('\n') {
                if line.bytes().filter(u8::is_ascii_alphabetic).count() > 16 {
                    let is_link = definitions.len() < 1000 && definitions.iter().any(|link| link.contains(&at));
                    let hidden = line.trim_start().starts_with('[') && (!is_link || !line.contains("]: http"));
                    let kind = if hidden { BlockKind::Comment } else { BlockKind::Paragraph };
                    found.push(Block { kind, range: at..at + line.trim_end().len(), list_depth: 0 });
                }
                at += line.len();
            }
        }
        end = end.max(range.end);
    }
    found
}

struct Builder<'a> {
    text: &'a str,
    blocks: Vec<Block>,
    words: Option<Range<usize>>,
    list_depth: usize,
}

impl<'a> Builder<'a> {
    fn flush(&mut self) {
        if let Some(range) = self.words.take() {
            self.push_words(BlockKind::Paragraph, range);
        }
    }

    fn whole(
        &mut self,
        kind: BlockKind,
        range: Range<usize>,
        events: &mut impl Iterator<Item = (Event<'a>, Range<usize>)>,
    ) {
        self.flush();
        let mut open = 1;
        for (event, _) in events {
            match event {
                Event::Start(_) => open += 1,
                Event::End(_) if open == 1 => break,
                Event::End(_) => open -= 1,
                _ => {}
            }
        }
        self.push_words(kind, range);
    }

    /// Pushes a block of words, with its comments as blocks of their own.
    fn push_words(&mut self, kind: BlockKind, range: Range<usize>) {
        let mut kind = Some(kind);
        let mut at = range.start;
        while at < range.end {
            let rest = &self.text[at..range.end];
            let opening = Some(rest).filter(|rest| rest.contains("<!--")).and_then(|rest| rest.find("<!--"));
            let opening = opening.filter(|&start| rest[..start].matches('`').count().is_multiple_of(2));
            let visible = opening.unwrap_or(rest.len());
            if !rest[..visible].trim().is_empty() {
                self.push(kind.take().unwrap_or(BlockKind::Paragraph), at..at + visible);
            }
            let Some(start) = opening.map(|start| start + 4) else { break };
            let end = rest[start..].find("-->").map_or(rest.len(), |length| start + length);
            self.push(BlockKind::Comment, at + start..at + end);
            at += end + 3;
        }
    }

    fn fence(&mut self, kind: &CodeBlockKind<'a>, events: &mut impl Iterator<Item = (Event<'a>, Range<usize>)>) {
        self.flush();
        let mut text = String::new();
        let mut whole: Option<Range<usize>> = None;
        for (event, range) in events {
            if matches!(event, Event::End(_)) {
                break;
            }
            let whole = whole.get_or_insert(range.start..range.start);
            if range.start < whole.end {
                continue;
            }
            // Blank lines keep offsets without indenting a here-document's last line.
            let filler = if text.ends_with("\\\n") { ' ' } else { '\n' };
            text.extend(std::iter::repeat_n(filler, range.start - whole.end));
            text.push_str(&self.text[range.clone()]);
            whole.end = range.end;
        }
        let tag = match kind {
            CodeBlockKind::Fenced(info) => {
                info.split([' ', ',', '{', ':', '=']).next().unwrap_or_default().to_lowercase()
            }
            CodeBlockKind::Indented => String::new(),
        };
        if let Some(range) = whole {
            self.push(BlockKind::Fence { tag, text }, range);
        }
    }

    fn push(&mut self, kind: BlockKind, range: Range<usize>) {
        self.blocks.push(Block { kind, range, list_depth: self.list_depth });
    }
}

#[cfg(test)]
mod tests {
    use super::{BlockKind, blocks};

    fn shown(text: &str) -> Vec<(String, &str)> {
        let name = |kind: &BlockKind| format!("{kind:?}").split([' ', '(']).next().unwrap().to_owned();
        blocks(text).iter().map(|block| (name(&block.kind), text[block.range.clone()].trim())).collect()
    }

    #[test]
    fn comments_and_link_definitions_are_kept() {
        let text = "Shown <!-- hidden --> too\n\n[//]: # (a remark that no page ever shows)\n";
        let kinds: Vec<_> = shown(text).into_iter().map(|(kind, text)| format!("{kind}:{text}")).collect();
        assert_eq!(
            kinds,
            [
                "Paragraph:Shown",
                "Comment:hidden",
                "Paragraph:too",
                "Comment:[//]: # (a remark that no page ever shows)"
            ]
        );
    }

    #[test]
    fn a_fence_in_a_list_keeps_its_offsets() {
        let text = "1. Run:\n\n   ```sh\n   cat <<E\n   a\n   E\n   ```\n";
        let fence = blocks(text).pop().unwrap();
        let BlockKind::Fence { tag, text: code } = &fence.kind else { panic!("{fence:?}") };
        assert_eq!((tag.as_str(), code.len(), fence.list_depth), ("sh", fence.range.len(), 1));
        assert!(code.ends_with("\nE\n"));
        assert_eq!(fence.range.start + code.find("a\n").unwrap(), text.find("a\n").unwrap());
    }
}
