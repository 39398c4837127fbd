//! A rule's `when`: an expression in CEL over one fact.

use std::sync::{Arc, LazyLock};
use std::{fmt, thread};

use cel::common::ast::{Expr, LiteralValue, operators};
use cel::{Context, Env, ExecutionError, IdedExpr, RuntimeOptions, Value};
use serde::Deserialize;
use serde::de::value::StrDeserializer;
use skillaudit_model::policy::Fact;
use skillaudit_model::{DataClass, Verb};

use crate::settings::unknown;

/// With the two below, these keep a condition within the stack and quick on every fact.
const LONGEST: usize = 2000;
const DEEPEST: u16 = 16;
const MOST_ITERATIONS: u64 = 10_000;

static ENV: LazyLock<Arc<Env>> = LazyLock::new(|| {
    let mut env = Env::stdlib();
    env.set_options(RuntimeOptions::default().with_max_iterations(MOST_ITERATIONS));
    Arc::new(env)
});

pub(crate) struct Condition(IdedExpr);

impl Condition {
    /// Refuses what could never work, since a mistyped condition would otherwise pass every skill.
    pub(crate) fn parse(text: &str) -> Result<Self, String> {
        if text.len() > LONGEST {
            return Err(format!("the condition is longer than {LONGEST} bytes"));
        }
        let expression = parse_on_own_stack(text)?;
        let fields = Fact::default().fields().map(|(name, _)| name);
        let references = expression.references();
        if let Some(name) = references.variables().into_iter().filter(|name| !fields.contains(name)).min() {
            return Err(format!("{}; text needs quotes", unknown("field", name, &fields)));
        }
        check_test(&expression)?;
        Ok(Self(expression))
    }

    pub(super) fn holds(&self, fact: &Fact) -> Result<bool, String> {
        match evaluate(&self.0, fact).map_err(|error| error.to_string())? {
            Value::Bool(holds) => Ok(holds),
            _ => Err(NO_TEST.to_owned()),
        }
    }
}

/// The rule holds its text.
impl fmt::Debug for Condition {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("Condition")
    }
}

const NO_TEST: &str = "expected a test that is true or false, such as act == \"send\"";

/// The parser's frames are large, and the caller's thread may have little stack.
fn parse_on_own_stack(text: &str) -> Result<IdedExpr, String> {
    let parse = || {
        ENV.parser().max_recursion_depth(DEEPEST).parse(text).map_err(|errors| match errors.errors.first() {
            Some(it) if it.msg.contains("Recursion limit") => {
                format!("the condition is nested more than {DEEPEST} deep")
            }
            Some(it) => format!("{} (at {}:{} of the condition)", it.msg, it.pos.0, it.pos.1),
            None => errors.to_string(),
        })
    };
    thread::scope(|scope| {
        let parser = thread::Builder::new().stack_size(16 << 20).spawn_scoped(scope, parse);
        parser.map_err(|error| error.to_string())?.join().map_err(|_| "the condition cannot be parsed".to_owned())?
    })
}

fn evaluate(expression: &IdedExpr, fact: &Fact) -> Result<Value, ExecutionError> {
    let mut context = Context::with_env(Arc::clone(&ENV));
    for (name, text) in fact.fields() {
        context.add_variable_from_value(name, text);
    }
    context.resolve(expression)
}

/// CEL checks types only as it runs, and `&&` skips and excuses its operands, so each is tried alone.
fn check_test(test: &IdedExpr) -> Result<(), String> {
    if let Expr::Call(call) = &test.expr {
        match (call.func_name.as_str(), call.args.as_slice()) {
            (
                operators::LOGICAL_AND | operators::LOGICAL_OR | operators::LOGICAL_NOT | operators::CONDITIONAL,
                parts,
            ) => {
                return parts.iter().try_for_each(check_test);
            }
            (operators::EQUALS | operators::NOT_EQUALS, [a, b]) => check_word(a, b).and(check_word(b, a))?,
            (operators::IN, [field, IdedExpr { expr: Expr::List(list), .. }]) => {
                list.elements.iter().try_for_each(|word| check_word(field, word))?;
            }
            _ => {}
        }
    }
    match evaluate(test, &Fact::default()) {
        Ok(Value::Bool(_)) => Ok(()),
        Ok(_) => Err(NO_TEST.to_owned()),
        Err(ExecutionError::FunctionError { function, .. }) if function != "matches" => Ok(()),
        Err(ExecutionError::IndexOutOfBounds(_) | ExecutionError::NoSuchKey(_) | ExecutionError::DivisionByZero(_)) => {
            Ok(())
        }
        Err(error) => Err(error.to_string().split_whitespace().collect::<Vec<_>>().join(" ")),
    }
}

/// Checks a literal that a field is compared with.
fn check_word(field: &IdedExpr, word: &IdedExpr) -> Result<(), String> {
    let (Expr::Ident(field), Expr::Literal(literal)) = (&field.expr, &word.expr) else { return Ok(()) };
    let LiteralValue::String(word) = literal else {
        return Err(format!("`{field}` is text, so what it is compared with needs quotes"));
    };
    let word = word.inner();
    let among = |valid: &[&str]| if valid.contains(&word) { Ok(()) } else { Err(unknown(field, word, valid)) };
    let as_word = StrDeserializer::<serde::de::value::Error>::new(word);
    let reworded = |error: serde::de::value::Error| error.to_string().replacen("variant", field, 1);
    match field.as_str() {
        "act" => among(&Fact::ACTS),
        "trigger" => among(&Fact::TRIGGERS),
        "verb" if !word.is_empty() => Verb::deserialize(as_word).map(drop).map_err(reworded),
        "class" if !word.is_empty() => DataClass::deserialize(as_word).map(drop).map_err(reworded),
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_condition_reads_the_fields_of_a_fact() {
        let mut fact = Fact::default();
        (fact.act, fact.destination, fact.trigger) = ("send".into(), "api.corp.example".into(), "load".into());
        let holds = |text: &str| Condition::parse(text).unwrap().holds(&fact);
        assert_eq!(holds("act == 'send' && trigger in ['load', 'install']"), Ok(true));
        assert_eq!(holds("!['.corp.example', '.b.example'].exists(end, destination.endsWith(end))"), Ok(false));
        assert_eq!(holds("destination.matches('^api[.]') ? class == '' : false"), Ok(true));
        assert!(holds("int(destination) > 3").is_err());
    }

    #[test]
    fn a_condition_that_could_never_work_is_refused() {
        for (text, cause) in [
            ("act == ", "of the condition"),
            ("act = 'send'", "of the condition"),
            ("destnation == 'a'", "the nearest is `destination`"),
            ("act == send", "text needs quotes"),
            ("act == 'run' && 'sned' != act", "unknown act `sned`; the nearest is `send`"),
            ("trigger in ['load', 'instal']", "the nearest is `install`"),
            ("class == 'walet'", "unknown class `walet`"),
            ("value == 8080", "needs quotes"),
            ("act == 'run' && value.matches('[')", "not a valid regex"),
            ("act == 'run' && value.endswith('a')", "endswith"),
            ("act == 'run' && value", "true or false"),
            (&format!("{}true{}", "(".repeat(900), ")".repeat(900)), "nested more than 16 deep"),
            (&"true && ".repeat(300), "longer than"),
        ] {
            let refusal = Condition::parse(text).unwrap_err();
            assert!(refusal.contains(cause), "{text}: {refusal}");
        }
    }

    #[test]
    fn the_longest_chains_stay_within_the_stack() {
        for link in ["+1", "||true", ".a", "[0]"] {
            let _ = Condition::parse(&format!("1{}==1", link.repeat((LONGEST - 4) / link.len())));
        }
        assert!(Condition::parse(&format!("{}true{}", "(".repeat(14), ")".repeat(14))).is_ok());
        assert!(Condition::parse(&format!("{}true", "!".repeat(LONGEST - 4))).is_ok());
    }
}
