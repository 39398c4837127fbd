//! What one skill should declare. `allowed-tools` approves in advance, so a rule is never wider than the manual's words.

use std::collections::BTreeSet;

use pulldown_cmark::{Event, Parser, Tag, TagEnd};
use skillaudit_core::exposure;
use skillaudit_model::{Audit, Finding, Place, Power};

use super::name_of;
use crate::confine::draft::{accept_flag, is_variable, rests_on, unversioned};
use crate::confine::knowledge::is_listed;
use crate::confine::{Answers, Host};

const SKILL_FOLDER: &str = "${CLAUDE_SKILL_DIR}";

#[derive(Default)]
pub(super) struct Needs {
    pub(super) tools: BTreeSet<String>,
    pub(super) programs: BTreeSet<String>,
    pub(super) variables: BTreeSet<String>,
    pub(super) notes: Vec<String>,
}

impl Needs {
    /// Of the skill whose `manual` holds `text`, among the `manuals` of its plugin.
    pub(super) fn of(audit: &Audit, answers: &Answers, manual: &str, manuals: &[&str], text: &str) -> Self {
        let (sheet, findings, mut needs) = (&audit.authority, answers.open_findings(audit), Self::default());
        let folder = |manual: &&str| manual.len() - name_of(manual).len();
        let owner =
            |file: &str| manuals.iter().copied().filter(|it| file.starts_with(&it[..folder(it)])).max_by_key(folder);
        let is_own =
            |power: &&Power| manuals.len() == 1 || power.places.iter().any(|it| owner(&it.file) == Some(manual));
        let is_shipped =
            |word: &str| audit.coverage.files.iter().any(|it| it.executable && name_of(&it.path) == name_of(word));

        let programs = sheet.runs.iter().filter(is_own).map(|power| power.value.as_str());
        let is_required = |name: &&str| !["everywhere", "set-up"].iter().any(|list| is_listed(list, name));
        needs
            .programs
            .extend(programs.filter(|it| is_word(it) && !is_shipped(it)).filter(is_required).map(str::to_owned));
        let secrets = sheet.secrets.iter().filter(is_own).map(|power| power.value.clone());
        needs.variables.extend(secrets.filter(|name| is_variable(name)));

        let code = code_lines(text);
        for (line, command) in
            code.iter().flat_map(|(line, code)| code.split(['|', ';', '&', '(']).map(move |it| (*line, it)))
        {
            let words = command.split_whitespace().skip_while(|word| *word == "$" || word.contains('='));
            let words: Vec<_> = words.take(3).map(|word| word.replace("{baseDir}", SKILL_FOLDER)).collect();
            let Some(program) = words.first() else { continue };
            if !(sheet.runs.iter().any(|power| power.value == *program) || program.contains('/') && is_shipped(program))
            {
                continue;
            }
            let here = Power { value: String::new(), places: vec![Place { file: manual.to_owned(), line }] };
            match start_of(&words, is_shipped) {
                Some(start) => needs.approve(format!("Bash({start} *)"), &here, &findings),
                None if is_listed("set-up", program) => {}
                None => {
                    needs.notes.push(format!("`{program}` is not approved in advance, since no rule would bound it"))
                }
            }
        }
        for power in sheet.contacts.iter().filter(|power| power.places.iter().any(|place| place.file == manual)) {
            let is_command = |(_, code): &(u32, String)| code.contains(&power.value) && code.trim().contains(' ');
            let is_fetched = !code.iter().any(is_command) && !sheet.detail("contacts", &power.value).implied;
            let host = Host::exact(&power.value)
                .filter(|it| is_fetched && !it.is_local() && !exposure::is_shared_host(&it.name));
            host.into_iter().for_each(|host| needs.approve(format!("WebFetch(domain:{host})"), power, &findings));
        }
        needs.notes.sort();
        needs.notes.dedup();
        needs
    }

    fn approve(&mut self, rule: String, power: &Power, findings: &[&Finding]) {
        match findings.iter().find(|finding| rests_on(power, finding)) {
            Some(it) => {
                self.notes.push(format!("`{rule}` is left out, since it rests on `{}` ({})", it.rule, accept_flag(it)))
            }
            None => _ = self.tools.insert(rule),
        }
    }
}

/// The words that every such command starts with: a script with its interpreter, or a program with its subcommand.
fn start_of(words: &[String], is_shipped: impl Fn(&str) -> bool) -> Option<String> {
    let program = unversioned(words.first()?);
    let is = |list| is_listed(list, program);
    let is_subcommand =
        |word: &String| word.len() > 1 && is_word(word) && !word.contains(['.', '_']) && *word == word.to_lowercase();
    let length = if is("interpreter") {
        1 + words.iter().position(|word| is_shipped(word))?
    } else if is("outside") || is("set-up") || is("unbounded") {
        return None;
    } else if !is("read") && !is_shipped(program) && words.get(1).is_some_and(is_subcommand) {
        2
    } else if is("with-subcommands") {
        return None;
    } else {
        1
    };
    let is_plain = |word: &String| {
        let word = word.strip_prefix('"').and_then(|it| it.strip_suffix('"')).unwrap_or(word).replace(SKILL_FOLDER, "");
        word.chars().all(|c| c.is_ascii_alphanumeric() || "/._-~".contains(c))
            && !word.contains("..")
            && !word.contains("---")
    };
    words[..length].iter().all(is_plain).then(|| words[..length].join(" "))
}

/// Three dashes would end the frontmatter for some agents.
fn is_word(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_alphanumeric())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._+-".contains(&byte))
        && !name.contains("---")
}

/// Each line of a code block, and each piece of inline code, with its line in the file.
fn code_lines(text: &str) -> Vec<(u32, String)> {
    let ends: Vec<_> = text.match_indices('\n').map(|(at, _)| at).collect();
    let (mut lines, mut is_in_block) = (Vec::new(), false);
    for (event, range) in Parser::new(text).into_offset_iter() {
        let first = ends.partition_point(|end| *end < range.start) as u32 + 1;
        match event {
            Event::Start(Tag::CodeBlock(_)) => is_in_block = true,
            Event::End(TagEnd::CodeBlock) => is_in_block = false,
            Event::Text(code) if is_in_block => lines.extend((first..).zip(code.lines().map(str::to_owned))),
            // A lone word names a program, and does not run it.
            Event::Code(code) if code.contains([' ', '/']) => lines.push((first, code.into_string())),
            _ => {}
        }
    }
    lines
}
