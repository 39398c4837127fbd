//! The shell commands in the files of `make` and `just`.

use std::ops::Range;

use super::builder::lines;

/// Each recipe line and assignment as a line of shell, with its place.
pub(crate) fn as_shell(text: &str) -> Vec<(Range<usize>, String)> {
    let mut found = Vec::new();
    let mut pending: Option<(usize, String)> = None;
    let mut prefix = '\t';
    for (at, line) in lines(text) {
        let (start, joined) =
            pending.take().map_or((at, line.to_owned()), |(start, so_far)| (start, so_far + line.trim()));
        if let Some(unfinished) = joined.strip_suffix('\\') {
            pending = Some((start, unfinished.to_owned()));
            continue;
        }
        if let Some((_, chosen)) = joined.strip_prefix(".RECIPEPREFIX").and_then(|rest| rest.split_once('=')) {
            prefix = chosen.trim().chars().next().unwrap_or('\t');
        }
        let margin = text[start..].len() - text[start..].trim_start_matches([' ', '\t']).len();
        let command = command_of(&joined, prefix).filter(|command| !command.is_empty());
        found.extend(
            command.map(|command| (start + margin..at + line.trim_end().len().max(margin), expanded(&command))),
        );
    }
    found
}

fn command_of(line: &str, prefix: char) -> Option<String> {
    let step = |recipe: &str| recipe.trim().trim_start_matches(['@', '-', '+']).to_owned();
    if let Some(recipe) = line.strip_prefix([prefix, '\t', ' ']) {
        return Some(step(recipe));
    }
    if line.starts_with('#') {
        return None;
    }
    let inline = line.split_once(';').filter(|(rule, _)| rule.contains(':') && !rule.contains(['=', '(']));
    match (inline, line.split_once('=')) {
        (Some((_, recipe)), _) => Some(step(recipe)),
        (None, Some((head, value))) if !head.contains(['(', '`']) => {
            let name = head.trim_end_matches([' ', '\t', ':', '?', '+', '!']).rsplit(' ').next()?;
            let value = value.trim();
            Some(match head.ends_with('!') {
                true => format!("{name}=$(shell {value})"),
                false => format!("{name}=\"{}\"", value.trim_matches(['"', '\''])),
            })
        }
        _ => (line.contains("(shell ") || line.contains("{shell ") || line.contains('`')).then(|| format!(": {line}")),
    }
}

/// `$(NAME)` and `{{name}}` are variables, `$(shell x)` runs `x`, and `$$` is the shell's own `$`.
fn expanded(recipe: &str) -> String {
    let converted = recipe.split("$$").map(|part| {
        let part = part.replace("${shell ", "${ ");
        let mut pieces = part.split("$(");
        let mut text = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            match piece.split_once(')').filter(|(name, _)| is_name(name)) {
                Some((name, after)) => text.extend(["${", name, "}", after]),
                None => text.extend(["$(", piece.trim_start_matches("shell ")]),
            }
        }
        // `${shell x}` may hold variables of its own, so it ends at the last brace.
        match text.split_once("${ ").and_then(|(before, rest)| Some((before, rest.rsplit_once('}')?))) {
            Some((before, (command, after))) => format!("{before}$({command}){after}"),
            None => text,
        }
    });
    without_templates(&converted.collect::<Vec<_>>().join("$"))
}

fn is_name(word: &str) -> bool {
    !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || c == '_')
}

/// Makes `{{name}}` and `{{.NAME}}` shell variables.
pub(crate) fn without_templates(command: &str) -> String {
    let mut pieces = command.split("{{");
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        match piece.split_once("}}").map(|(name, after)| (name.trim().trim_start_matches('.'), after)) {
            Some((name, after)) if is_name(name) => text.extend(["${", name, "}", after]),
            _ => text.extend(["{{", piece]),
        }
    }
    text
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_place_that_runs_a_command_is_found() {
        let text =
            "A := $(shell a)\nB != b\nexport C = c\nall: ; @d $(A)\n\t-e \\\n\t $$f {{g}}\n$(info ${shell h})\n# i\n";
        let found: Vec<_> = super::as_shell(text).into_iter().map(|(_, command)| command).collect();
        assert_eq!(found, ["A=\"$(a)\"", "B=$(b)", "C=\"c\"", "d ${A}", "e $f ${g}", ": $(info $(h))"]);
    }
}
