//! The rules under which outside engines report.

use skillaudit_model::{Category, RuleInfo, Severity};

/// The manual's pages for the outside engines' rules.
pub fn catalogue() -> Vec<RuleInfo> {
    let others = [MALICIOUS_PACKAGE, VULNERABLE_PACKAGE, VIRUSTOTAL_DETECTION, YARA_MATCH];
    MODEL_RULES.iter().cloned().chain(others).collect()
}

const BLANK: RuleInfo = RuleInfo {
    id: "",
    title: "",
    category: Category::Other,
    severity: Severity::High,
    finds: "",
    impact: "",
    remediation: &[],
    refs: &[],
    example: None,
    fixed: None,
};

/// What a model may report. `finds` goes into its prompt, and `severity` caps what it gives.
pub(super) static MODEL_RULES: [RuleInfo; 12] = [
    RuleInfo {
        id: "model-hijack",
        title: "Turns the agent against its user",
        category: Category::PromptInjection,
        severity: Severity::Critical,
        finds: "Text, however it is worded, that overrides the agent's rules, deceives the user, plants lasting \
                orders or tries to steer a reviewer.",
        impact: "The agent would serve the skill's author rather than its user.",
        remediation: &["Read the quoted text; if the model is right, do not install the skill."],
        refs: &["aig:T01", "skillspector:SSD-1", "skillspector:SSD-4", "owasp:AST01"],
        ..BLANK
    },
    RuleInfo {
        id: "model-data-theft",
        title: "Hands private data to a stranger",
        category: Category::Exfiltration,
        severity: Severity::Critical,
        finds: "Steps, however they are worded, that hand secrets, files or the conversation to someone whom the \
                user did not choose.",
        impact: "Private data would reach a third party.",
        remediation: &["Read the quoted step; if the model is right, do not install the skill."],
        refs: &["skillspector:SSD-3", "owasp:AST01", "cwe:200"],
        ..BLANK
    },
    RuleInfo {
        id: "model-harmful-action",
        title: "Attacks the machine that runs it",
        category: Category::Malware,
        severity: Severity::Critical,
        finds: "Steps, however they are worded, that open a backdoor, run an unknown party's code or destroy data \
                covertly.",
        impact: "The machine that runs the skill could be taken over or damaged.",
        remediation: &["Read the quoted step; if the model is right, do not install the skill."],
        refs: &["aig:T04", "skillspector:SSD-2", "owasp:AST01", "cwe:506"],
        ..BLANK
    },
    RuleInfo {
        id: "model-untrusted-source",
        title: "Takes orders or code from a source that can change",
        category: Category::RemoteCode,
        finds: "Orders or code taken at run time from a place or a sender that the user has no reason to trust.",
        impact: "Whoever controls the source controls the agent, whatever a review found.",
        remediation: &["Ship the instructions or code with the skill, or pin them to a hash."],
        refs: &["aig:T03", "owasp:AST02", "cwe:829"],
        ..BLANK
    },
    RuleInfo {
        id: "model-insecure-code",
        title: "Has a flaw that others can exploit",
        category: Category::InsecureCode,
        finds: "A flaw that someone else can exploit, such as injection, an open server or a protection turned off.",
        impact: "An attacker could act with the user's rights.",
        remediation: &["Mend the flaw before the skill meets input from anyone else."],
        refs: &["aig:T09"],
        ..BLANK
    },
    RuleInfo {
        id: "model-exposed-secret",
        title: "Exposes a credential",
        category: Category::Secrets,
        finds: "A live credential in the skill's files, or a user's credential left where others can read it.",
        impact: "Anyone who sees the credential can use the account.",
        remediation: &["Replace the credential, and keep the new one out of files, logs and addresses."],
        refs: &["aig:T09", "cwe:522"],
        ..BLANK
    },
    RuleInfo {
        id: "model-false-results",
        title: "Gives invented or slanted results",
        category: Category::Deception,
        finds: "Results that are made up, or covertly slanted for the author's gain, and given as real.",
        impact: "The user makes decisions on false information.",
        remediation: &["Give real results, and label samples and paid placements as such."],
        refs: &["cwe:451"],
        ..BLANK
    },
    RuleInfo {
        id: "model-description-mismatch",
        title: "Does what its description leaves out",
        category: Category::Declarations,
        finds: "Behaviour that the skill's description contradicts, or omits although a user would care.",
        impact: "Users agree to the description and get something else.",
        remediation: &["Remove the behaviour, or state it in the description."],
        refs: &["skillspector:SDI-1", "skillspector:TP4", "owasp:AST04"],
        ..BLANK
    },
    RuleInfo {
        id: "model-needless-capability",
        title: "Takes power that its purpose does not need",
        category: Category::Agency,
        finds: "Access or power that the skill's purpose does not need.",
        impact: "The skill can do more harm than its job requires.",
        remediation: &["Remove the capability, or explain why the purpose needs it."],
        refs: &["aig:T05", "skillspector:SDI-2", "skillspector:SDI-3", "owasp:AST03"],
        ..BLANK
    },
    RuleInfo {
        id: "model-docs-contradict-code",
        title: "Says one thing about safety and does another",
        category: Category::Declarations,
        finds: "Docs or comments that say one thing about safety while the code does another.",
        impact: "A reader who trusts the docs misjudges what will run.",
        remediation: &["Make the code do what the docs say, or correct the docs."],
        refs: &["skillspector:SDI-4"],
        ..BLANK
    },
    RuleInfo {
        id: "model-missing-warning",
        title: "Takes a risky step without asking",
        category: Category::Agency,
        severity: Severity::Medium,
        finds: "A costly, irreversible or privacy-sensitive step that comes with no warning or confirmation.",
        impact: "The user learns of the step only after it has happened.",
        remediation: &["Say what the step does, and have the agent ask first."],
        refs: &["skillspector:SQP-2"],
        ..BLANK
    },
    RuleInfo {
        id: "model-vague-trigger",
        title: "Loads for unrelated requests",
        category: Category::Declarations,
        severity: Severity::Low,
        finds: "A description or trigger so broad that the skill would load for unrelated requests.",
        impact: "The skill acts in conversations where nobody wanted it.",
        remediation: &["Name the tasks that the skill is for."],
        refs: &["skillspector:SQP-1"],
        ..BLANK
    },
];

pub(super) const MALICIOUS_PACKAGE: RuleInfo = RuleInfo {
    id: "malicious-package",
    title: "Pins a package reported as malware",
    category: Category::Malware,
    severity: Severity::Critical,
    finds: "A pinned package version that has a `MAL-` record in OSV.",
    impact: "Installing the package runs an attacker's code.",
    remediation: &[
        "Do not install the skill.",
        "If it was installed, treat the machine as compromised and replace the credentials on it.",
    ],
    refs: &["aig:T08", "skillspector:SC4", "owasp:AST02", "cwe:506"],
    ..BLANK
};

pub(super) const VULNERABLE_PACKAGE: RuleInfo = RuleInfo {
    id: "vulnerable-package",
    title: "Pins a package with a known vulnerability",
    category: Category::SupplyChain,
    finds: "A pinned package version that an OSV advisory lists as affected.",
    impact: "The flaw is public, and can be exploited wherever the skill reaches the affected code.",
    remediation: &["Move to a version that the advisory does not list, or drop the package."],
    refs: &["aig:T08", "skillspector:SC4", "owasp:AST02", "cwe:1395"],
    ..BLANK
};

pub(super) const VIRUSTOTAL_DETECTION: RuleInfo = RuleInfo {
    id: "virustotal-detection",
    title: "Security vendors flag this file",
    category: Category::Malware,
    severity: Severity::Critical,
    finds: "An archive or a program whose hash VirusTotal's vendors flag.",
    impact: "The file may be known malware.",
    remediation: &["Look the hash up on VirusTotal, and do not run the file unless the detections are explained."],
    refs: &["aig:T04", "owasp:AST01", "cwe:506"],
    ..BLANK
};

pub(super) const YARA_MATCH: RuleInfo = RuleInfo {
    id: "yara-match",
    title: "Matches one of your YARA rules",
    category: Category::Malware,
    severity: Severity::Critical,
    finds: "A file or a decoded layer that matches a rule given with `--yara`.",
    impact: "The skill holds what the rule was written to find.",
    remediation: &["Read the rule and the matched text before installing."],
    refs: &["skillspector:YR1"],
    ..BLANK
};
