//! A Dockerfile as the shell commands that it runs.

use std::borrow::Cow;

use super::builder::blank;
use super::ir::{Kind, Node};
use super::shell;

/// Rewrites each instruction at equal length: `RUN x` is `x`, `ENV` and `ARG` assign, and `FROM` and `ADD` stay.
pub(super) fn as_shell(text: &str) -> Cow<'_, str> {
    let mut script = shell::prepare(text).into_owned();
    for line in shell::logical_lines(text) {
        let code = text[line.clone()].trim_ascii_start();
        let start = line.end - code.len();
        let instruction = code.split_ascii_whitespace().next().unwrap_or_default();
        match instruction.to_ascii_uppercase().as_str() {
            "FROM" | "ADD" => {}
            "RUN" | "CMD" | "ENTRYPOINT" | "ENV" | "ARG" => {
                let mut rest = code[instruction.len()..].trim_ascii_start();
                while rest.starts_with("--") {
                    rest = rest.trim_start_matches(|c: char| !c.is_ascii_whitespace()).trim_ascii_start();
                }
                let at = line.end - rest.len();
                blank(&mut script, start..at);
                if rest.starts_with("[\"") || rest.starts_with("[ \"") {
                    for (offset, _) in rest.match_indices(['[', ']', ',']) {
                        blank(&mut script, at + offset..at + offset + 1);
                    }
                } else if rest.starts_with("<<") {
                    // The here-document is the script.
                    blank(&mut script, at..at + rest.find('\n').unwrap_or(rest.len()));
                }
            }
            "COPY" | "WORKDIR" | "USER" | "EXPOSE" | "LABEL" | "VOLUME" | "HEALTHCHECK" | "SHELL" | "STOPSIGNAL"
            | "MAINTAINER" => {
                blank(&mut script, line);
            }
            _ => {}
        }
    }
    Cow::Owned(script)
}

/// `FROM image` becomes `docker pull image`, and `ADD url path` becomes `curl url -o path`.
pub(super) fn name_images(body: &mut Vec<Node>) {
    let mut stages = vec![Kind::Text("scratch".into())];
    body.retain_mut(|node| {
        let Kind::Command(command) = &mut node.kind else { return true };
        let Some(Kind::Text(instruction)) = command.words.first().map(|word| &word.kind) else { return true };
        let is_flag = |word: &&Node| matches!(&word.kind, Kind::Text(text) if text.starts_with("--"));
        let operands: Vec<Node> = command.words[1..].iter().filter(|word| !is_flag(word)).cloned().collect();
        let word = |text: &str| node.range.text(text);
        command.words = match (instruction.to_ascii_uppercase().as_str(), operands.as_slice()) {
            ("FROM", [image, alias @ ..]) => {
                let is_stage = stages.contains(&image.kind);
                stages.extend(alias.last().map(|alias| alias.kind.clone()));
                if is_stage {
                    return false;
                }
                vec![word("docker"), word("pull"), image.clone()]
            }
            ("ADD", [url @ Node { kind: Kind::Text(text), .. }, path]) if text.contains("://") => {
                vec![word("curl"), url.clone(), word("-o"), path.clone()]
            }
            ("ADD", _) => return false,
            _ => return true,
        };
        true
    });
}
