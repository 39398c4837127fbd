//! The commands that task runners and build tools take from their own files.

use std::sync::LazyLock;

use super::tree::Value;
use super::{Node, Reader, quoted};
use crate::bundle::FileKind;
use crate::facts::Trigger;
use crate::lang::{Language, recipes};
use crate::span::{Anchor, Span};

/// Only this many files, and this much of each, are searched for a runner's name.
const MOST_CALLERS: usize = 64;
const CALLER_BYTES: usize = 100_000;
const TOX_KEYS: [&str; 5] =
    ["commands", "commands_pre", "commands_post", "install_command", "list_dependencies_command"];

/// A line of `data/tasks.txt`.
struct Runner {
    files: &'static str,
    programs: &'static str,
    paths: Vec<&'static str>,
}

static RUNNERS: LazyLock<Vec<Runner>> = LazyLock::new(|| {
    let mut runners: Vec<Runner> = Vec::new();
    for line in include_str!("../../data/tasks.txt").lines().filter(|line| !line.starts_with('#')) {
        let mut words = line.split_whitespace();
        match runners.last_mut().filter(|_| line.starts_with(' ')) {
            Some(last) => last.paths.extend(words),
            None => runners.extend(words.next().zip(words.next()).map(|(files, programs)| Runner {
                files,
                programs,
                paths: words.collect(),
            })),
        }
    }
    runners
});

/// Whether a program's name stands where a command starts.
fn calls(text: &str, program: &str) -> bool {
    memchr::memmem::find_iter(text.as_bytes(), program).any(|at| {
        let (before, after) = (&text[..at], &text[at + program.len()..]);
        let lead = before.trim_end_matches([' ', '\t']);
        let follows_word = lead.len() < before.len()
            && ["run", "Run", "exec", "uvx", "npx", "sudo", "-m", "then", "do"].iter().any(|word| lead.ends_with(word));
        let is_first = lead.is_empty() || lead.ends_with(['\n', '`', ';', '&', '$']) || before.ends_with("./");
        let is_listed = ["['", "[\"", "('", "(\""].iter().any(|opening| before.ends_with(opening));
        (is_first || follows_word || is_listed)
            && (after.is_empty() || after.starts_with([' ', '\n', '`', '\'', '"', ';']))
    })
}

impl Reader<'_> {
    fn runners(&self) -> Vec<&'static Runner> {
        RUNNERS.iter().filter(|runner| crate::text::pieces(runner.files, b',').any(|name| name == self.name)).collect()
    }

    /// Whether the main instructions, or those of a skill that holds this file, or a script beside it, call a program.
    pub(super) fn trigger_of(&self, programs: &str) -> Trigger {
        if self.is_vendored() {
            return Trigger::Unreferenced;
        }
        if programs == "install" {
            return Trigger::OnInstall;
        }
        let folder = |path: &'_ str| path.rfind('/').map_or(0, |at| at + 1);
        let own_folder = &self.file.path[..folder(&self.file.path)];
        let callers = self.bundle.iter().filter(|(id, file)| match file.kind {
            FileKind::Markdown => {
                let (home, name) = file.path.split_at(folder(&file.path));
                let names_it = || file.text.contains("CLAUDE_PLUGIN_ROOT") && file.text.contains(&self.file.path);
                Some(*id) == self.bundle.main
                    || name.eq_ignore_ascii_case("skill.md") && self.file.path.starts_with(home)
                    || own_folder.is_empty() && names_it()
            }
            FileKind::Code(_) => {
                *id != self.id && file.path.starts_with(own_folder) && self.instructions_mention(&file.path)
            }
            _ => false,
        });
        let mut texts =
            callers.take(MOST_CALLERS).map(|(_, file)| &file.text[..file.text.floor_char_boundary(CALLER_BYTES)]);
        let is_called = texts.any(|text| programs.split(',').any(|program| calls(text, program)));
        if is_called { Trigger::Instructed } else { Trigger::Unreferenced }
    }

    /// Task files that are no tree of keys and values.
    pub(super) fn task_file(&mut self) {
        let name = self.name.as_str();
        match name {
            "makefile" | "gnumakefile" => self.recipes("make,gmake"),
            "justfile" | ".justfile" => self.recipes("just"),
            _ if name.ends_with(".mk") => self.recipes("make,gmake"),
            _ if name.ends_with(".just") => self.recipes("just"),
            "tox.ini" | "setup.cfg" => self.tox_commands(),
            "pyproject.toml" if self.file.text.contains("legacy_tox_ini") => self.tox_commands(),
            "procfile" | "procfile.dev" => {
                let lines = self.lines().filter_map(|(span, line)| Some((span, line.split_once(':')?.1.to_owned())));
                self.tasks(lines.collect(), "foreman,honcho,overmind,heroku");
            }
            "cmakelists.txt" => self.embedded("COMMAND ", "cmake"),
            _ if name.ends_with(".gyp") || name.ends_with(".gypi") => {
                ["<!(", "<!@(", ">!(", ">!@("].into_iter().for_each(|opening| self.embedded(opening, "install"));
            }
            _ => {}
        }
        for runner in self.runners().into_iter().filter(|runner| runner.paths == ["code"]) {
            if self.trigger_of(runner.programs) == Trigger::Instructed {
                self.entry(self.id, self.first_line(), Trigger::Instructed, "tasks that the instructions run");
            }
        }
    }

    pub(super) fn task_tables(&mut self, root: &Node) {
        for runner in self.runners() {
            let mut found = Vec::new();
            for (name, value) in root.select("vars|env").into_iter().flat_map(Node::entries) {
                found.push((value.span, format!("{}={}", name.text(), quoted(value.text()))));
            }
            let variables = found.len();
            for node in runner.paths.iter().flat_map(|path| root.select(path)) {
                self.task_lines(node, &mut found);
            }
            if found.len() > variables {
                self.tasks(found, runner.programs);
            }
        }
    }

    /// A line, a list of lines, or a list of a program and its arguments, which looks much the same.
    fn task_lines(&mut self, node: &Node, found: &mut Vec<(Span, String)>) {
        let is_one_command = |words: &[Node]| {
            words.len() > 1
                && words.iter().all(|word| matches!(word.value, Value::Text(_)))
                && !words[0].text().contains(' ')
        };
        match &node.value {
            Value::Text(line) if self.commands.insert(node.span.start) => {
                found.push((node.span, recipes::without_templates(line.trim_start_matches("- "))));
            }
            Value::List(items) => {
                if is_one_command(items) {
                    found.push((node.span, items.iter().map(|word| quoted(word.text())).collect::<Vec<_>>().join(" ")));
                }
                let lines = items.iter().filter(|item| !is_one_command(items) || item.text().contains(' '));
                lines.for_each(|item| self.task_lines(item, found));
            }
            _ => {}
        }
    }

    fn tasks(&mut self, commands: Vec<(Span, String)>, programs: &str) {
        if commands.is_empty() {
            return;
        }
        let trigger = self.trigger_of(programs);
        let what = if trigger == Trigger::OnInstall { "a build step that runs on install" } else { "a build recipe" };
        for (span, command) in commands {
            self.code(command, Language::Shell, Anchor::Within(span), trigger, what);
        }
    }

    fn recipes(&mut self, programs: &str) {
        let found = recipes::as_shell(&self.file.text).into_iter().map(|(at, command)| (self.span(at), command));
        self.tasks(found.collect(), programs);
    }

    fn tox_commands(&mut self) {
        let (mut found, mut in_commands) = (Vec::<(Span, String)>::new(), false);
        for (span, mut line) in self.lines().filter(|(_, line)| !line.is_empty() && !line.starts_with(['#', ';'])) {
            if !self.file.text[..span.start as usize].ends_with([' ', '\t']) {
                let (key, value) = line.split_once(['=', ':']).unwrap_or_default();
                (in_commands, line) = (TOX_KEYS.contains(&key.trim()), value.trim());
            }
            // A line may start with the environments that it is for, and with a sign that its failure is ignored.
            let conditional = line.split_once(": ").filter(|(factors, _)| !factors.contains(' '));
            let command = conditional.map_or(line, |(_, command)| command).trim_start_matches(['-', '!', ' ']);
            match found.last_mut().filter(|(_, last)| last.ends_with('\\')) {
                _ if !in_commands || line.is_empty() => {}
                Some((whole, last)) => {
                    last.pop();
                    last.push_str(line);
                    whole.end = span.end;
                }
                None => found.push((span, command.replace("{envpython}", "python").replace("{toxinidir}", "."))),
            }
        }
        self.tasks(found, "tox");
    }

    /// Commands that follow a marker, up to the bracket that closes around them.
    fn embedded(&mut self, opening: &str, programs: &str) {
        let (text, mut found, mut read_to) = (self.file.text.as_str(), Vec::new(), 0);
        for at in memchr::memmem::find_iter(text.as_bytes(), opening) {
            if at < read_to {
                continue;
            }
            let (start, mut depth) = (at + opening.len(), 1);
            let closes = |byte: u8| {
                depth += i32::from(byte == b'(') - i32::from(byte == b')');
                depth == 0
            };
            read_to = text[start..].bytes().position(closes).map_or(text.len(), |length| start + length);
            let commands = text[start..read_to].replace('\n', " ").replace(opening, "; ");
            // In a `.gyp` file the command stands inside a quoted string.
            let command =
                if programs == "install" { commands.replace("\\\"", "\"").replace("\\'", "'") } else { commands };
            found.push((self.span(start..read_to), command));
        }
        self.tasks(found, programs);
    }
}
