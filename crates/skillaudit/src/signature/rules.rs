//! What a signature can show against a skill. A good one shows nothing for it.

use skillaudit_model::{Category, RuleInfo, Severity};

pub(super) const MISMATCH: RuleInfo = RuleInfo {
    id: "signature-mismatch",
    title: "Is not what its publisher signed",
    category: Category::SupplyChain,
    severity: Severity::High,
    finds: "A file that has changed or gone since `skill.oms.sig` was made, or a signature that is malformed or \
        wrong. It is a note unless one of your trusted roots vouches for the signer.",
    impact: "The signature lends the publisher's name to content that the publisher may never have seen.",
    remediation: &["Install it again from the publisher.", "If you publish it, sign it after the last change."],
    refs: &["owasp:AST02", "cwe:347", "cwe:354"],
    example: None,
    fixed: None,
};

pub(super) const UNSIGNED_FILE: RuleInfo = RuleInfo {
    id: "unsigned-file",
    title: "Holds a file that its signature does not cover",
    severity: Severity::Medium,
    finds: "A file in a signed skill that `skill.oms.sig` does not list, even if the signer chose to leave it out. \
        Git's own files do not count. It is a note unless one of your trusted roots vouches for the signer.",
    impact: "Anyone could have added it, and an agent or a script may load it by its name alone.",
    remediation: &["Remove the file.", "If you publish it, sign every file that you ship."],
    refs: &["owasp:AST02", "cwe:353"],
    ..MISMATCH
};

pub(crate) const RULES: [RuleInfo; 2] = [MISMATCH, UNSIGNED_FILE];
