//! The cells of a Jupyter notebook, gathered by language so that they share their variables.

use serde_json::Value;

use super::{Aligned, Reading, count_lines};
use crate::bundle::FileKind;
use crate::lang::Language;

#[derive(Default)]
struct Cells {
    code: Aligned,
    shell: Aligned,
    markdown: Aligned,
    output: String,
}

pub(in crate::bundle) fn read(text: &str) -> Reading {
    let mut reading = Reading::default();
    let Ok(notebook) = serde_json::from_str::<Value>(text) else {
        reading.unread = Some("the notebook is not valid JSON, so its cells are not read as code".to_owned());
        return reading;
    };
    let named = ["/metadata/kernelspec/language", "/metadata/language_info/name"];
    let name = named.iter().find_map(|pointer| notebook.pointer(pointer)?.as_str()).unwrap_or("python");
    // The kernel that the notebook asks for need not be the one that runs it.
    let language =
        Language::from_name(&name.to_lowercase()).filter(|it| *it != Language::Other).unwrap_or(Language::Python);

    let mut cells = Cells::default();
    let mut lines = source_lines(text);
    let listed = notebook.get("cells").or_else(|| notebook.pointer("/worksheets/0/cells"));
    for cell in listed.and_then(Value::as_array).into_iter().flatten() {
        let source = joined(cell.get("source").or_else(|| cell.get("input")));
        let line = lines.next().unwrap_or_default();
        if cell["cell_type"] == "code" {
            cells.add_code(line, &source);
        } else {
            cells.markdown.put(line, &format!("{source}\n\n"));
        }
        for output in cell["outputs"].as_array().into_iter().flatten() {
            let texts =
                [output.get("text"), output.pointer("/data/text~1plain"), output.pointer("/data/text~1markdown")];
            cells.output.extend(texts.into_iter().flatten().map(|text| joined(Some(text)) + "\n\n"));
        }
    }
    reading.part("code", FileKind::Code(language), cells.code.text);
    reading.part("markdown", FileKind::Markdown, cells.markdown.text);
    reading.part("output", FileKind::Text, cells.output);
    reading.part("shell", FileKind::Code(Language::Shell), cells.shell.text);
    reading
}

/// The line on which each cell's source starts. Jupyter saves one line of source to a line of JSON.
fn source_lines(text: &str) -> impl Iterator<Item = usize> + '_ {
    let (mut line, mut counted) = (0, 0);
    text.match_indices("\"source\":").map(move |(at, key)| {
        let start = text.len() - text[at + key.len()..].trim_start_matches([' ', '[', '\n', '\t']).len();
        line += count_lines(&text[counted..start]);
        counted = start;
        line
    })
}

fn joined(value: Option<&Value>) -> String {
    let text = match value {
        Some(Value::Array(lines)) => lines.iter().filter_map(Value::as_str).collect(),
        Some(Value::String(text)) => text.clone(),
        _ => String::new(),
    };
    crate::text::unify_line_ends(text.into(), false)
}

impl Cells {
    fn add_code(&mut self, first_line: usize, source: &str) {
        let magic = source.trim_start().strip_prefix("%%").and_then(|rest| rest.lines().next()).unwrap_or_default();
        let is_shell =
            |word| matches!(word, "system" | "sx" | "!") || Language::from_name(word) == Some(Language::Shell);
        let is_shell_cell = magic.split_whitespace().take(2).any(is_shell);
        let mut continues = false;
        for (line, text) in (first_line..).zip(source.lines()) {
            let command = if continues { Some(text) } else { escaped_command(text) };
            continues = command.is_some() && text.ends_with('\\');
            match command {
                _ if text.starts_with("%%") => {}
                _ if is_shell_cell => self.shell.put(line, &format!("{text}\n")),
                None if !text.trim_start().starts_with('%') => self.code.put(line, &format!("{text}\n")),
                _ => {
                    self.shell.put(line, &format!("{}\n", command.unwrap_or_default()));
                    self.code.put(line, &format!("{}pass\n", &text[..text.len() - text.trim_start().len()]));
                }
            }
        }
    }
}

/// The command in `!ls`, `files = !ls`, `%system ls` or `%pip install x`.
fn escaped_command(line: &str) -> Option<&str> {
    let is_name = |name: &str| name.chars().all(|c| c.is_alphanumeric() || "_ ,".contains(c));
    let line = line.split_once('=').filter(|(name, _)| is_name(name)).map_or(line, |(_, value)| value).trim_start();
    match line.strip_prefix('%').and_then(|magic| magic.split_once(' ')) {
        Some(("system" | "sx", command)) => Some(command),
        Some(("pip" | "conda" | "uv" | "mamba", _)) => Some(&line[1..]),
        _ => line.starts_with('!').then(|| line.trim_start_matches('!')).filter(|rest| !rest.starts_with('=')),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn cells_are_sorted_by_language_and_keep_their_lines() {
        let cell = |kind: &str, source: &[&str]| json!({"cell_type": kind, "source": source});
        let notebook = json!({"cells": [
            cell("markdown", &["# Tides"]),
            cell("code", &["import os\n", "names = !ls harbours\n", "%pip install tides"]),
            cell("code", &["%%bash\n", "echo low"]),
        ]});
        let text = serde_json::to_string_pretty(&notebook).unwrap();
        let reading = super::read(&text);
        let line_of = |text: &str, piece| text.lines().position(|line| line.contains(piece)).unwrap();
        for (part, piece) in [
            ("markdown", "# Tides"),
            ("code", "import os"),
            ("shell", "ls harbours"),
            ("shell", "pip install"),
            ("shell", "echo low"),
        ] {
            assert_eq!(line_of(reading.text(part), piece), line_of(&text, piece), "{piece}");
        }
    }
}
