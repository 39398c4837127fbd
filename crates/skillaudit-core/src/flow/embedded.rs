//! Commands inside what a program is given: an option's value, an `awk` program, a makefile on its input.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::machine::Machine;
use super::strings::{concat, fill};
use super::val::Val;
use crate::facts::{Act, Execution, Manner, Operation};
use crate::lang::{Language, recipes};
use crate::manifest::workload::Workload;
use crate::span::Span;

/// Each program's markers, from `data/models/hatches.txt`.
static HATCHES: LazyLock<FxHashMap<&str, &str>> = LazyLock::new(|| {
    let lines = include_str!("../../data/models/hatches.txt").lines().filter(|line| !line.starts_with('#'));
    let entries = lines.filter_map(|line| line.split_once("  "));
    entries.flat_map(|(programs, markers)| programs.split(',').map(move |program| (program, markers))).collect()
});

/// The values of a flag, whether they follow it or are joined to it by `=`.
fn values_of(words: &[Val], flags: &[&str]) -> Vec<Val> {
    let value = |(at, word): (usize, &Val)| {
        let text = word.as_text()?;
        match flags.iter().find_map(|flag| text.strip_prefix(flag))? {
            "" => words.get(at + 1).cloned(),
            "-" if text.len() == 3 => Some(Val::known("-")),
            rest => rest.strip_prefix('=').map(|value| word.part(text.len() - value.len()..text.len())),
        }
    };
    words.iter().enumerate().filter_map(value).collect()
}

impl Machine<'_> {
    pub(super) fn run_embedded(&mut self, program: &str, words: &[Val], span: Span) {
        match program {
            "awk" | "gawk" | "mawk" | "nawk" => {
                let mut scripts = self.files_given(words, &["-f", "--file"], span);
                scripts.extend(
                    words.iter().filter(|word| word.as_text().is_some_and(|it| it.contains(['{', '(']))).cloned(),
                );
                scripts.iter().for_each(|script| self.run_awk(script, words, span));
            }
            "sed" | "gsed" => words.iter().for_each(|script| self.run_sed(script, span)),
            "make" | "gmake" | "just" => {
                let mut files = self.files_given(words, &["-f", "--file", "--makefile", "--justfile"], span);
                files.extend(values_of(words, &["--eval", "-E"]));
                files.extend(
                    ["Makefile", "justfile"].iter().filter_map(|name| self.disk.content(&Val::known(name), false)),
                );
                for file in files {
                    let lines = recipes::as_shell(&file.text()).into_iter().map(|(_, line)| line + "\n");
                    self.run_hidden(&file.retext(lines.collect()), program, span);
                }
            }
            "kubectl" | "oc" | "docker" | "podman" | "docker-compose" | "podman-compose" => {
                let has =
                    |wanted: &[&str]| words.iter().any(|word| word.as_text().is_some_and(|it| wanted.contains(&it)));
                if has(&["apply", "create", "replace", "up", "run", "play", "deploy", "patch"]) {
                    let mut documents = self.files_given(words, &["-f", "--filename", "--file"], span);
                    documents.extend(values_of(words, &["--overrides", "--patch"]));
                    documents.iter().for_each(|document| self.start_workload(document, span));
                }
            }
            _ => {
                for marker in HATCHES.get(program).into_iter().flat_map(|markers| markers.split(' ')) {
                    self.run_after(marker, program, words, span);
                }
            }
        }
    }

    /// Runs what a variable makes later programs run.
    pub(super) fn run_setting(&mut self, name: &str, value: &Val, span: Span) {
        let Some(text) = value.as_text() else { return };
        let is_listed = |row: &str| HATCHES[row].split(' ').any(|listed| listed == name);
        if name == "PS4" && text.contains("$(") {
            self.run_code(&concat(&[Val::known(": "), value.clone()]), Language::Shell, false, span);
        } else if text.contains(' ') && is_listed("$command") {
            self.later(|machine| machine.run_code(value, Language::Shell, false, span));
        } else if let Some(row) = ["$sh", "$js", "$py"].into_iter().find(|row| is_listed(row)) {
            for file in
                text.split([' ', '=']).filter_map(|word| self.shipped_file(&Val::partial(word))).collect::<Vec<_>>()
            {
                self.later(|machine| _ = machine.run_script(file, Language::from_name(&row[1..]), &[], span));
            }
        }
    }

    fn run_hidden(&mut self, command: &Val, program: &str, span: Span) {
        if !command.text().trim().is_empty() {
            self.execute(command, Execution::Shell, Language::Shell, program, span);
        }
    }

    /// What the files that a flag names hold, where that is a here-document or what an earlier step wrote.
    /// A shipped file counts only if nothing else would read it for what it is.
    fn files_given(&mut self, words: &[Val], flags: &[&str], span: Span) -> Vec<Val> {
        let mut contents = Vec::new();
        for path in values_of(words, flags) {
            let text = path.text().to_ascii_lowercase();
            let is_read_by_name =
                ["makefile", ".mk", "justfile", ".yml", ".yaml", ".json"].iter().any(|it| text.ends_with(it));
            if matches!(text.as_str(), "-" | "/dev/stdin") {
                contents.extend(self.process.stdin.clone());
            } else if self.disk.content(&path, false).is_some()
                || !is_read_by_name && self.shipped_file(&path).is_some()
            {
                contents.push(self.read_file(&path, span));
            }
        }
        contents.retain(|content| content.as_text().is_some() && !content.is_opaque());
        contents
    }

    fn run_after(&mut self, marker: &str, program: &str, words: &[Val], span: Span) {
        for (at, word) in words.iter().enumerate() {
            let Some(text) = word.as_text() else { continue };
            // A setting's name may come before its marker. Any other marker starts the word.
            let found =
                text.find(marker).filter(|start| *start == 0 || marker.contains('=') && !text[..*start].contains(' '));
            let Some(start) = found.map(|start| start + marker.len()) else { continue };
            let is_word = marker.ends_with(char::is_alphabetic);
            match &text[start..] {
                "" if is_word => {
                    // A short flag means other things to other subcommands, which take no whole line.
                    let next = words.get(at + 1).filter(|next| marker.len() > 2 || next.text().contains(' '));
                    next.into_iter().for_each(|next| self.run_hidden(next, program, span));
                }
                rest if is_word && !rest.starts_with(' ') => {}
                _ => self.run_hidden(&word.part(start..text.len()), program, span),
            }
        }
    }

    /// GNU `sed` runs what follows its `e` command, and what a substitution with the `e` flag leaves.
    fn run_sed(&mut self, script: &Val, span: Span) {
        let Some(text) = script.as_text() else { return };
        let command = text.trim_start_matches(|c: char| c.is_ascii_digit() || "$, ".contains(c));
        let start = text.len() - command.len();
        if command.starts_with("e ") {
            self.run_hidden(&script.part(start + 2..text.len()), "sed", span);
        } else if let Some(mark) =
            command.strip_prefix('s').and_then(|rest| rest.chars().next()).filter(char::is_ascii_punctuation)
            && let Some((head, "e" | "ge" | "eg")) = command.rsplit_once(mark)
            && let Some((_, replacement)) = head.get(2..).and_then(|rest| rest.split_once(mark))
        {
            let line = script.part(start + head.len() - replacement.len()..start + head.len());
            self.run_hidden(&line.retext(line.text().replace(&format!("\\{mark}"), &mark.to_string())), "sed", span);
        }
    }

    /// `system(..)`, `.. | getline` and `print | ..`.
    fn run_awk(&mut self, script: &Val, words: &[Val], span: Span) {
        let text = script.text();
        if !text.contains("system") && !text.contains('|') {
            return;
        }
        let setting = |setting: Val| {
            let (length, end) = (setting.text().find('=')?, setting.text().len());
            Some((setting.text()[..length].to_owned(), setting.part(length + 1..end)))
        };
        let mut variables: FxHashMap<String, Val> = values_of(words, &["-v"]).into_iter().filter_map(setting).collect();
        let input = self.process.stdin.as_ref().map(Val::blurred).unwrap_or_default();
        let tokens = awk_tokens(&text);
        let token = |at: usize| tokens.get(at).map_or("", |range| &text[range.clone()]);
        let is_term = |at: &usize| {
            !matches!(token(*at), "" | ";" | "\n" | "{" | "}" | "|" | "||" | "&&" | "=" | "(" | ")" | "print")
        };
        let after = |start: usize| start..(start..).find(|at| !is_term(at)).unwrap_or(start);
        let before = |end: usize| (0..end).rev().take_while(is_term).last().unwrap_or(end)..end;
        for at in 0..tokens.len() {
            let term = |term: usize| match token(term) {
                quoted if quoted.len() > 1 && quoted.starts_with('"') && quoted.ends_with('"') => {
                    let inside = script.part(tokens[term].start + 1..tokens[term].end - 1);
                    inside.retext(super::codecs::unescape(&inside.text()))
                }
                "$" => input.clone(),
                name => variables.get(name).cloned().unwrap_or_default(),
            };
            let value_of = |terms: std::ops::Range<usize>| match token(terms.start) {
                _ if terms.is_empty() && token(at) == "|" => input.clone(),
                "sprintf" => {
                    let mut given = after(terms.start + 2).take(64).filter(|at| token(*at) != ",").map(term);
                    fill(&given.next().unwrap_or_default(), '%', |_| given.next().unwrap_or_default())
                }
                _ => concat(&terms.take(64).map(term).collect::<Vec<_>>()),
            };
            let (value, printed) = match (token(at), token(at + 1)) {
                ("system", "(") | (_, "=") => (value_of(after(at + 2)), None),
                ("|", "getline") => (value_of(before(at)), None),
                ("|", next) if next.starts_with('"') || variables.contains_key(next) => {
                    (value_of(after(at + 1)), Some(value_of(before(at))))
                }
                _ => continue,
            };
            if token(at + 1) == "=" {
                variables.insert(token(at).to_owned(), value);
            } else if token(at) == "system" || !value.is_opaque() {
                let stdin = std::mem::replace(&mut self.process.stdin, printed);
                self.execute(&value, Execution::Shell, Language::Shell, "awk", span);
                self.process.stdin = stdin;
            }
        }
    }

    fn start_workload(&mut self, document: &Val, span: Span) {
        let text = document.text();
        let Workload { privileges, commands } = Workload::read(&text, self.anchor_of(&text, span));
        for (privilege, place) in privileges {
            self.emit(Act::Operate(Operation::Empower(privilege)), place);
        }
        for command in commands {
            let words: Vec<_> = command.iter().map(|word| Val::partial(word.as_str())).collect();
            self.in_manner(Manner::ELSEWHERE, |machine| machine.later(|machine| _ = machine.run_words(&words, span)));
        }
    }
}

/// Strings, names, and signs of one or two characters. A field such as `$1` is the one token `$`.
fn awk_tokens(text: &str) -> Vec<std::ops::Range<usize>> {
    let (mut tokens, mut at) = (Vec::new(), 0);
    while let Some(first) = text[at..].chars().next() {
        let rest = &text[at + first.len_utf8()..];
        let word = || rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(rest.len());
        let mut escaped = false;
        let closes = |c: char| {
            let is_escaped = std::mem::replace(&mut escaped, false);
            escaped = c == '\\' && !is_escaped;
            c == '\n' || c == '"' && !is_escaped
        };
        let more = match first {
            '"' => rest.find(closes).map_or(rest.len(), |length| length + 1),
            '|' | '&' | '=' | '!' | '<' | '>' if rest.starts_with(['|', '&', '=']) => 1,
            '$' | '_' | 'a'..='z' | 'A'..='Z' => word(),
            _ => 0,
        };
        let end = at + first.len_utf8() + more;
        tokens.extend((!matches!(first, ' ' | '\t')).then_some(at..if first == '$' { at + 1 } else { end }));
        at = end;
    }
    tokens
}
