//! Without the `expressions` feature no condition can be made, so settings that have a rule are refused.

use skillaudit_model::policy::Fact;

#[derive(Debug)]
pub(crate) enum Condition {}

impl Condition {
    pub(crate) fn parse(_: &str) -> Result<Self, String> {
        Err(crate::left_out("a rule of your own", "expressions"))
    }

    pub(super) fn holds(&self, _: &Fact) -> Result<bool, String> {
        match *self {}
    }
}
