//! The words and scripts of HTML and SVG, each kept on its line.

use super::markup::{Tag, Token, Tokens};
use super::{Aligned, Reading, count_lines};
use crate::bundle::{ActiveContent, FileKind, Sign};
use crate::lang::Language;

/// Elements that do not break a word.
const INLINE: [&str; 12] = ["a", "b", "i", "u", "em", "strong", "span", "tspan", "font", "small", "mark", "wbr"];
const WORDY_ATTRIBUTES: [&str; 6] = ["alt", "title", "aria-label", "placeholder", "content", "value"];

/// What the text of an element is.
enum Content {
    Words,
    Script,
    Style,
}

pub(in crate::bundle) fn is_page(extension: &str, text: &str) -> bool {
    let starts =
        |opening: &str| text.trim_start().get(..opening.len()).is_some_and(|it| it.eq_ignore_ascii_case(opening));
    matches!(extension, "html" | "htm" | "xhtml" | "svg" | "hta" | "vue" | "svelte")
        || ["<!doctype html", "<html", "<svg"].into_iter().any(starts)
}

pub(in crate::bundle) fn read(text: &str) -> Reading {
    let (mut words, mut script) = (Aligned::default(), Aligned::default());
    let mut tokens = Tokens::new(text);
    let (mut line, mut counted) = (0, 0);
    let (mut is_picture, mut in_block, mut content) = (None, false, Content::Words);
    while let Some((start, token)) = tokens.next() {
        let start = start.clamp(counted, text.len());
        line += memchr::memchr_iter(b'\n', &text.as_bytes()[counted..start]).count();
        counted = start;
        match token {
            Token::Text(piece) => match content {
                Content::Words => words.put(line, &piece),
                Content::Script => statement(&mut script, line, &piece.replace("<![CDATA[", "").replace("]]>", "")),
                Content::Style => read_style_comments(&piece, line, &mut words),
            },
            Token::Comment(piece) => words.put(line, &format!(" {piece} ")),
            Token::Close(name) => {
                content = Content::Words;
                in_block &= name != "pre";
                words.put(0, separator(&name, in_block));
            }
            Token::Open(tag) => {
                let is_picture = *is_picture.get_or_insert(tag.name == "svg");
                words.put(0, separator(&tag.name, in_block));
                in_block |= tag.name == "pre";
                read_attributes(&tag, line, &mut words, &mut script);
                content = match tag.name.as_str() {
                    _ if tag.is_empty => continue,
                    "script" if is_code(&tag) => Content::Script,
                    "style" => Content::Style,
                    _ => continue,
                };
                // Only XML has namespaces, and there a script is text like any other.
                if !tag.has_namespace {
                    tokens.read_raw(is_picture);
                }
            }
        }
    }
    let mut reading = Reading::default();
    if is_picture == Some(true) && !script.text.is_empty() {
        reading.sign(Sign::Active(ActiveContent::PictureScript));
    }
    reading.part("script.js", FileKind::Code(Language::JavaScript), script.text);
    reading.part("text", FileKind::Text, words.text);
    reading
}

fn separator(name: &str, in_block: bool) -> &'static str {
    match name {
        "code" if in_block => "",
        "code" | "kbd" => "`",
        _ if INLINE.contains(&name) => "",
        _ => " ",
    }
}

fn is_code(tag: &Tag) -> bool {
    let kind = tag.attribute("type").unwrap_or_default().to_ascii_lowercase();
    kind.is_empty() || ["script", "module", "babel", "jsx"].iter().any(|word| kind.contains(word))
}

fn read_attributes(tag: &Tag, line: usize, words: &mut Aligned, script: &mut Aligned) {
    for (name, value) in &tag.attributes {
        let starts =
            |text: &str, prefix: &str| text.get(..prefix.len()).is_some_and(|it| it.eq_ignore_ascii_case(prefix));
        if starts(name, "on") {
            statement(script, line, value);
        } else if starts(value, "javascript:") {
            statement(script, line, &value["javascript:".len()..]);
        } else if value.contains(' ') && (name.starts_with("data-") || WORDY_ATTRIBUTES.contains(&name.as_str())) {
            words.put(line, &format!(" {value} "));
        }
    }
}

fn statement(script: &mut Aligned, line: usize, code: &str) {
    if code.trim().is_empty() {
        return;
    }
    script.put(line, code);
    // A line comment would swallow whatever is put after it on the same line.
    script.put(0, if code.rsplit('\n').next().is_some_and(|last| last.contains("//")) { "\n" } else { ";" });
}

fn read_style_comments(style: &str, mut line: usize, words: &mut Aligned) {
    for (index, piece) in style.split("/*").enumerate() {
        if let Some((comment, _)) = piece.split_once("*/").filter(|_| index > 0) {
            words.put(line, &format!(" {comment} "));
        }
        line += count_lines(piece);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn line_of(text: &str, needle: &str) -> Option<usize> {
        text.lines().position(|line| line.contains(needle))
    }

    #[test]
    fn words_and_scripts_keep_their_lines() {
        let page = "<html>\n<style>p{}\n/* in style */</style>\n<p hidden>Hi<b>dd</b>en &#119;ords</p>\n<!-- a remark -->\n\
                    <script>\nif (a < b) go();</script>\n<img alt='a > b' onerror=\"fail()\">";
        let reading = read(page);
        let words = ["in style", "Hidden words", "a remark", "a > b"].map(|piece| line_of(reading.text("text"), piece));
        assert_eq!(words, [2, 3, 4, 7].map(Some));
        let code = ["if (a < b) go()", "fail()"].map(|piece| line_of(reading.text("script.js"), piece));
        assert_eq!(code, [6, 7].map(Some));
        assert_eq!(reading.signs, []);
    }

    #[test]
    fn every_entity_and_broken_markup_are_read() {
        for (page, words) in [
            ("<p>caf&eacute;&nbsp;&lowbar;&sol;&#x41&lt;</p>", "café _/A<"),
            ("<p><![CDATA[high > low]]></p>", "high > low"),
            ("<p>a</p><img alt='the tag never ends", "the tag never ends"),
            ("<!-- nor the remark", "nor the remark"),
            ("<p title='first of two' title='second of two'>", "second of two"),
        ] {
            assert!(read(page).text("text").contains(words), "{page}");
        }
        for page in ["<svg><s:script>a &lt; b</s:script>", "<svg><script>a &lt; b</script>", "<p><SCRIPT>a < b"] {
            assert_eq!(read(page).text("script.js"), "a < b;", "{page}");
        }
    }

    #[test]
    fn only_a_picture_with_a_script_is_active() {
        assert_eq!(read("<?xml version='1.0'?><svg><script><![CDATA[go()]]></script></svg>").signs.len(), 1);
        let plain = read("<svg><path d='M 0 0'/></svg>");
        assert!(plain.signs.is_empty() && plain.parts.is_empty());
    }
}
