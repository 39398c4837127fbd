//! The words and scripts of HTML and SVG, each kept on its line.

use super::markup::{Tag, Token, Tokens, unescape};
use super::{Aligned, Reading, count_lines};
use crate::bundle::{ActiveContent, FileKind, Sign};
use crate::lang::Language;

/// Elements that do not break a word.
const INLINE: [&str; 12] = ["a", "b", "i", "u", "em", "strong", "span", "tspan", "font", "small", "mark", "wbr"];
const WORDY_ATTRIBUTES: [&str; 6] = ["alt", "title", "aria-label", "placeholder", "content", "value"];

pub(in crate::bundle) fn is_page(extension: &str, text: &str) -> bool {
    let starts =
        |opening: &str| text.trim_start().get(..opening.len()).is_some_and(|it| it.eq_ignore_ascii_case(opening));
    matches!(extension, "html" | "htm" | "xhtml" | "svg" | "hta" | "vue" | "svelte")
        || ["<!doctype html", "<html", "<svg"].into_iter().any(starts)
}

pub(in crate::bundle) fn read(text: &str) -> Reading {
    let (mut words, mut script) = (Aligned::default(), Aligned::default());
    let mut tokens = Tokens { rest: text };
    let (mut line, mut counted) = (0, text);
    let mut line_at = |rest: &str| {
        let (passed, remaining) = counted.split_at(counted.len() - rest.len());
        (line, counted) = (line + count_lines(passed), remaining);
        line
    };
    let (mut is_picture, mut in_block) = (None, false);
    while let (line, Some(token)) = (line_at(tokens.rest), tokens.next()) {
        match token {
            Token::Text(piece) => words.put(line, &unescape(piece)),
            Token::Literal(piece) => words.put(line, piece),
            Token::Comment(piece) => words.put(line, &format!(" {piece} ")),
            Token::Close(name) => {
                in_block &= !name.eq_ignore_ascii_case("pre");
                words.put(0, separator(name, in_block));
            }
            Token::Open(tag) => {
                let name = tag.name.to_ascii_lowercase();
                if !name.starts_with(['?', '!']) {
                    is_picture.get_or_insert(name == "svg");
                }
                words.put(0, separator(&name, in_block));
                in_block |= name == "pre";
                read_attributes(&tag, line, &mut words, &mut script);
                let line = line_at(tokens.rest);
                match name.as_str() {
                    _ if tag.is_empty => {}
                    "script" if is_code(&tag) => {
                        let code = tokens.raw_content("script").replace("<![CDATA[", "").replace("]]>", "");
                        let code = if is_picture == Some(true) { unescape(&code) } else { code.as_str().into() };
                        statement(&mut script, line, &code);
                    }
                    "style" => read_style_comments(tokens.raw_content("style"), line, &mut words),
                    _ => {}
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
        _ if INLINE.iter().any(|inline| inline.eq_ignore_ascii_case(name)) => "",
        _ => " ",
    }
}

fn is_code(tag: &Tag<'_>) -> bool {
    let kind = tag.attribute("type").unwrap_or_default().to_ascii_lowercase();
    kind.is_empty() || ["script", "module", "babel", "jsx"].iter().any(|word| kind.contains(word))
}

fn read_attributes(tag: &Tag<'_>, line: usize, words: &mut Aligned, script: &mut Aligned) {
    for (name, value) in tag.attributes() {
        let value = unescape(value);
        let starts =
            |text: &str, prefix: &str| text.get(..prefix.len()).is_some_and(|it| it.eq_ignore_ascii_case(prefix));
        if starts(name, "on") {
            statement(script, line, &value);
        } else if starts(&value, "javascript:") {
            statement(script, line, &value["javascript:".len()..]);
        } else if value.contains(' ') && (name.starts_with("data-") || WORDY_ATTRIBUTES.contains(&name)) {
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
    fn only_a_picture_with_a_script_is_active() {
        assert_eq!(read("<?xml version='1.0'?><svg><script><![CDATA[go()]]></script></svg>").signs.len(), 1);
        let plain = read("<svg><path d='M 0 0'/></svg>");
        assert!(plain.signs.is_empty() && plain.parts.is_empty());
    }
}
