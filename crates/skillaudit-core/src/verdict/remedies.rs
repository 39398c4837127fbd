//! A rule's remedy in the language of the flagged code.

use std::ops::Range;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::bundle::{Bundle, FileKind};
use crate::document::{self, BlockKind};
use crate::lang::Language;
use crate::rules::Rule;
use crate::span::{FileId, Span};

/// The steps for each rule, each with a language that it is for.
static STEPS: LazyLock<FxHashMap<&str, Vec<(&str, &str)>>> = LazyLock::new(|| {
    let mut steps = FxHashMap::<_, Vec<_>>::default();
    let mut rules = "";
    for line in include_str!("../../data/remedies.txt").lines().filter(|line| !line.starts_with('#')) {
        if let Some(heading) = line.strip_prefix('[') {
            rules = heading.trim_end_matches(']');
        } else if let Some((languages, step)) = line.split_once(": ") {
            for rule in rules.split(' ') {
                steps.entry(rule).or_default().extend(languages.split(' ').map(|language| (language, step)));
            }
        }
    }
    steps
});

pub(super) struct Remedies<'a> {
    bundle: &'a Bundle,
    /// The fences of each document that has had a finding.
    fences: FxHashMap<FileId, Vec<(Range<usize>, Language)>>,
}

impl<'a> Remedies<'a> {
    pub(super) fn new(bundle: &'a Bundle) -> Self {
        Self { bundle, fences: FxHashMap::default() }
    }

    pub(super) fn of(&mut self, rule: &Rule, span: Span) -> Vec<String> {
        let mut fitting = Vec::new();
        if let Some(steps) = STEPS.get(rule.id)
            && let Some(language) = self.language(span).map(family)
        {
            let steps = steps.iter().filter(|(name, _)| Language::from_name(name) == Some(language));
            fitting.extend(steps.map(|(_, step)| *step));
        }
        let steps = if fitting.is_empty() { rule.remediation } else { &fitting[..] };
        steps.iter().map(|&step| step.to_owned()).collect()
    }

    fn language(&mut self, span: Span) -> Option<Language> {
        let file = self.bundle.files.get(span.file.0 as usize)?;
        match file.kind {
            FileKind::Code(language) => Some(language),
            FileKind::Markdown => {
                let fences = self.fences.entry(span.file).or_insert_with(|| fences(&file.text));
                let start = span.start as usize;
                let (range, language) = fences.get(fences.partition_point(|(range, _)| range.end <= start))?;
                range.contains(&start).then_some(*language)
            }
            _ => None,
        }
    }
}

fn fences(text: &str) -> Vec<(Range<usize>, Language)> {
    let tagged = document::blocks(text).into_iter().filter_map(|block| match block.kind {
        BlockKind::Fence { tag, .. } => Some((block.range, Language::from_name(&tag)?)),
        _ => None,
    });
    tagged.collect()
}

/// The language whose libraries this one uses.
fn family(language: Language) -> Language {
    match language {
        Language::TypeScript => Language::JavaScript,
        Language::Dockerfile => Language::Shell,
        other => other,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::verdict::tests::finding;

    #[test]
    fn every_rule_and_language_in_the_data_is_known() {
        let rules = crate::catalogue();
        for (rule, steps) in STEPS.iter() {
            assert!(rules.iter().any(|known| known.id == *rule), "{rule}");
            assert!(steps.iter().all(|(language, _)| Language::from_name(language).is_some()), "{rule}");
        }
    }

    #[test]
    fn the_remedy_fits_the_file_or_the_fence() {
        let python = "import os, sys\nos.system('wc -l ' + sys.argv[1])\n";
        let script = "import {execSync} from 'child_process';\nexecSync(`wc -l ${process.argv[2]}`);\n";
        let fenced = format!("```sh\nls\n```\n\nThen run:\n\n```typescript\n{script}```\n");
        for (path, text, advice) in
            [("a.py", python, "shlex"), ("a.ts", script, "execFile"), ("a.md", &fenced, "execFile")]
        {
            let remedy = finding("shell-injection", &[(path, text)]).remediation.join(" ");
            assert!(remedy.contains(advice) && remedy.contains("shlex") == (path == "a.py"), "{path}: {remedy}");
        }
    }
}
