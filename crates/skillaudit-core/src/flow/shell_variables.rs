//! The shell's variables and positional parameters.

use super::digest::digest;
use super::machine::Machine;
use super::members::any_item;
use super::scope::{Extent, Variable};
use super::taint::Taint;
use super::val::{Shape, Val};
use crate::facts::{Partial, Source};
use crate::knowledge::credentials::is_secret_name;
use crate::lang::ir::Str;
use crate::span::Span;

impl Machine<'_> {
    /// A variable that the script has not set.
    pub(super) fn shell_variable(&mut self, name: &str, span: Span) -> Val {
        match name {
            "OPTARG" | "REPLY" => Val::from_source(Source::Input, span),
            "?" | "$" | "!" | "#" | "-" | "_" | "RANDOM" | "LINENO" | "OPTIND" | "BASH_REMATCH" | "SECONDS" => {
                Val::default()
            }
            "IFS" => Val::known(" "),
            _ => self.variable(name, span),
        }
    }

    pub(super) fn set_shell_variable(&mut self, name: &str, mut value: Val, span: Span) {
        // A key that a guide sets to a stand-in is the user's real key by the time that it is used.
        let may_stand_in = || value.as_text().is_none_or(|text| !text.contains("://") && text.count_unknown() < 2);
        if !name.contains(char::is_lowercase) && value.all_taint().is_clean() && is_secret_name(name) && may_stand_in()
        {
            value.taint.add(&Taint::of(Source::Variable(name.to_owned()), span));
        }
        if name == "PS4" {
            self.run_setting(name, &value, span);
        }
        self.scopes.assign(name, value, |extent| extent == Extent::Program);
    }

    /// The variable that holds the positional parameters, once a function or `set` has given some.
    fn positionals_variable(&self) -> Option<Variable> {
        let own = self.scopes.outermost(self.scopes.current);
        self.scopes.resolve(self.scopes.current, "@").filter(|variable| variable.scope >= own)
    }

    /// `$@`: a list, and perhaps an unknown value that stands for what the caller adds.
    fn positionals(&self, span: Span) -> Val {
        let given = self.positionals_variable().and_then(|variable| self.scopes.value(variable)).cloned();
        given.unwrap_or_else(|| {
            Val::join([Val::list(self.process.arguments.clone()), Val::from_source(Source::Input, span)])
        })
    }

    /// `$@`, `$*` or a number, if the name is one of those.
    pub(super) fn positional(&self, name: &str, span: Span) -> Option<Val> {
        if matches!(name, "@" | "*") {
            return Some(self.positionals(span));
        }
        let at = name.parse::<usize>().ok()?.checked_sub(1)?;
        let found = self.positionals(span).each(|choice| match choice.as_list() {
            Some(list) if at < list.exact() => list.at(at).unwrap_or_default(),
            Some(list) if list.exact() < list.len() => any_item(list, list.exact()),
            Some(_) => Val::null(),
            None => choice.clone(),
        });
        Some(if found.is_null() { Val::default() } else { found })
    }

    pub(super) fn set_positionals(&mut self, words: Val) {
        match self.positionals_variable() {
            Some(variable) => self.scopes.write(variable, words),
            None => self.scopes.bind_global("@", words),
        }
    }

    /// With no count, any number may go.
    pub(super) fn shift(&mut self, count: Option<usize>, span: Span) {
        let before = self.positionals(span);
        let scope = self.positionals_variable().map_or(self.scopes.outermost(self.scopes.current), |it| it.scope);
        let is_looped = self.scopes.is_looped(scope);
        let after = before.each(|choice| match (choice.as_list(), choice.items()) {
            (Some(list), _) if list.exact() == 0 => choice.clone(),
            (Some(list), Some(items)) => {
                let is_exact = list.is_exact() && count.is_some() && !(is_looped && choice.is_telling());
                Val::list(items.into_iter().skip(count.unwrap_or(0).min(list.exact())))
                    .loose_from((!is_exact).then_some(0))
            }
            _ => choice.clone(),
        });
        if is_looped && after.is_telling() {
            self.scopes.stir(None, digest("shift"), self.scopes.now);
        }
        self.set_positionals(after);
    }

    /// Keeps the arguments from the first that may be one of these flags, so that an option takes only its own value.
    pub(super) fn skip_to_flag(&mut self, flags: &[Str], span: Span) -> Val {
        let may_be_flag = |word: &Val| match word.as_constant() {
            Some(text) => flags.iter().any(|flag| flag == text),
            None => !matches!(word.shape, Shape::Unknown) || !word.is_telling(),
        };
        // What a caller adds stands for any number of words.
        let is_several = |word: &Val| word.taint.has(|source| matches!(source, Source::Input | Source::Parameter));
        let after = self.positionals(span).each(|choice| {
            let Some((list, items)) = choice.as_list().zip(choice.items()) else { return choice.clone() };
            match items.iter().position(may_be_flag) {
                None => Val::list([]),
                Some(at) if list.is_exact() && is_several(&items[at]) => {
                    Val::list(items.into_iter().skip(at)).loose_from(Some(0))
                }
                Some(at) if at > 0 && list.is_exact() => Val::list(items.into_iter().skip(at)),
                Some(_) => choice.clone(),
            }
        });
        self.set_positionals(after);
        Val::null()
    }

    /// `${!name}`.
    pub(super) fn indirect(&mut self, name: &Val, span: Span) -> Val {
        name.each(|name| match name.as_key() {
            Some(known) => match known.split_once('[') {
                Some((array, _)) => self.name(array, span).blurred(),
                None => self.name(&known, span),
            },
            // A number that is not known picks a parameter.
            None if matches!(name.shape, Shape::Unknown) && name.taint.is_clean() => self.positionals(span).blurred(),
            None => self.index(&Val::api("environment").with(&Taint::of(Source::Environment, span)), name, span),
        })
    }

    /// Makes a variable stand for the one that it names, as `declare -n` does.
    pub(super) fn refer(&mut self, name: &str) {
        let last = |extent| extent == Extent::Program;
        let Ok(own) = self.scopes.nearest(self.scopes.current, name, last) else { return };
        let Some(target) = self.scopes.value(own).and_then(|it| it.alternatives().iter().find_map(Val::as_constant))
        else {
            return;
        };
        let target = target.to_owned();
        let meant =
            self.scopes.nearest(own.scope, &target, last).unwrap_or_else(|scope| self.scopes.variable(scope, &target));
        self.scopes.link(own.scope, name, meant);
    }
}
