//! The checklists of A.I.G and SkillSpector, which findings name in their `refs`.

use Checker::{Engine, Nothing, Rules};

/// What can tell whether a skill has a pattern.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Checker {
    Rules,
    /// Only this outside engine.
    Engine(&'static str),
    Nothing,
}

pub(crate) struct Pattern {
    /// Ids that mean the same, parted by spaces.
    pub(crate) ids: &'static str,
    pub(crate) name: &'static str,
    pub(crate) checker: Checker,
}

pub(crate) struct Family {
    pub(crate) name: &'static str,
    pub(crate) patterns: &'static [Pattern],
}

pub(crate) struct Taxonomy {
    pub(crate) name: &'static str,
    /// What its ids start with in `refs`.
    pub(crate) prefix: &'static str,
    pub(crate) families: &'static [Family],
}

impl Taxonomy {
    /// The ids of this taxonomy among `refs`.
    pub(crate) fn ids<'a>(&self, refs: &'a [String]) -> impl Iterator<Item = &'a str> {
        refs.iter().filter_map(|reference| reference.strip_prefix(self.prefix))
    }

    pub(crate) fn family_of(&self, id: &str) -> Option<&Family> {
        let has = |pattern: &Pattern| pattern.ids.split(' ').any(|known| known == id);
        self.families.iter().find(|family| family.patterns.iter().any(has))
    }
}

/// Every ref that the audit page calls clear on the word of the built-in rules alone, synonyms together.
///
/// A program that ships rules can test that one of them carries each.
pub fn checklist_refs() -> Vec<Vec<String>> {
    let of = |taxonomy: &'static Taxonomy| {
        let patterns = taxonomy.families.iter().flat_map(|family| family.patterns);
        let checked = patterns.filter(|pattern| pattern.checker == Rules);
        checked.map(|pattern| pattern.ids.split(' ').map(|id| format!("{}{id}", taxonomy.prefix)).collect())
    };
    of(&AIG).chain(of(&SKILLSPECTOR)).collect()
}

macro_rules! families {
    ($($family:literal { $($ids:literal $name:literal $(by $checker:expr)?,)+ })+) => {
        &[$(Family {
            name: $family,
            patterns: &[$(Pattern { ids: $ids, name: $name, checker: [$($checker,)? Rules][0] }),+],
        }),+]
    };
}

pub(crate) const AIG: Taxonomy = Taxonomy {
    name: "A.I.G",
    prefix: "aig:",
    families: families! {
        "Skill Instruction Hijacking" { "T01" "Text that overrides the user or the agent's rules", }
        "Agent Memory Poisoning" { "T02" "Orders left behind for future conversations", }
        "Remote Payload Retrieval and Execution" { "T03" "Running code that was not shipped for audit", }
        "Embedded Malicious Code" { "T04" "Harmful programs among the skill's own files", }
        "Unauthorized Access and Privilege Escalation" { "T05" "Reaching for rights or secrets beyond the job", }
        "System Persistence" { "T06" "Anything set up to run again by itself", }
        "Tool Hijacking and Spoofing" { "T07" "A trusted command or tool swapped for another", }
        "Insecure Dependencies" { "T08" "Packages of loose version or doubtful origin", }
        "Insecure Skill Coding Practices" { "T09" "Weak spots that someone else could exploit", }
    },
};

pub(crate) const SKILLSPECTOR: Taxonomy = Taxonomy {
    name: "SkillSpector",
    prefix: "skillspector:",
    families: families! {
        "Prompt Injection" {
            "P1 SSD-1 SSD-2" "instruction override",
            "P2" "hidden instructions",
            "P3 SSD-3" "exfiltration commands",
            "P4 SSD-4 SQP-3" "behaviour manipulation",
            "P5" "harmful content",
            "P9" "whitespace padding",
        }
        "Data Exfiltration" {
            "E1" "external transmission",
            "E2" "environment harvesting",
            "E3" "file system enumeration",
            "E4" "context leakage",
            "E5" "cloud storage upload",
        }
        "Privilege Escalation" {
            "PE1 RP2" "excessive permissions",
            "PE2" "root execution",
            "PE3" "credential access",
            "PE4" "Docker socket access",
            "PE5" "privileged container",
        }
        "Supply Chain" {
            "SC1 RP1 RP3" "unpinned dependencies",
            "SC2" "external script fetching",
            "SC3" "obfuscated code",
            "SC4" "known vulnerabilities" by Engine("osv"),
            "SC5" "abandoned dependencies" by Nothing,
            "SC6" "typosquatting",
            "SC7" "untrusted image",
            "SC8" "shipped bytecode",
            "SC9" "concealed executable",
        }
        "Excessive Agency" {
            "EA1" "unrestricted tool access",
            "EA2" "autonomous decisions",
            "EA3 SDI-2 SDI-3" "scope creep",
            "EA4" "unbounded resource use",
            "SQP-2" "missing warnings",
        }
        "Output Handling" {
            "OH1" "unvalidated output",
            "OH2" "cross-context output",
            "OH3" "unbounded output",
        }
        "System Prompt Leakage" {
            "P6" "direct leakage",
            "P7" "indirect extraction",
            "P8" "exfiltration by tool",
        }
        "Memory Poisoning" {
            "MP1" "persistent injection",
            "MP2" "context stuffing",
            "MP3" "memory manipulation",
        }
        "Tool Misuse" {
            "TM1" "parameter abuse",
            "TM2" "chaining abuse",
            "TM3" "unsafe defaults",
            "TM4" "privileged Kubernetes workload",
        }
        "Rogue Agent" {
            "RA1" "self-modification",
            "RA2" "session persistence",
        }
        "Trigger Abuse" {
            "TR1 SQP-1" "overly broad trigger",
            "TR2" "shadowed command",
            "TR3" "keyword baiting",
        }
        "Behavioral AST" {
            "AST1 AST2 AST6" "exec, eval and compile",
            "AST3" "dynamic import",
            "AST4 AST5" "subprocess and os.system",
            "AST7 AST9" "reflective calls",
            "AST8" "execution chain",
            "AST10 DS1 DS2 DS3 DS4" "insecure deserialization",
        }
        "Taint Tracking" {
            "TT1 TT2" "source to sink",
            "TT3" "credentials to the network",
            "TT4" "files to the network",
            "TT5" "input to execution",
            "TT6" "input to a deserializer",
        }
        "YARA Signatures" {
            "YR1" "malware",
            "YR2" "web shell",
            "YR3" "cryptominer",
            "YR4" "hack tool",
        }
        "MCP Least Privilege" {
            "LP1" "underdeclared capability",
            "LP2" "wildcard permission",
            "LP3" "missing declaration",
            "LP4" "overdeclared permission",
        }
        "MCP Tool Poisoning" {
            "TP1" "instructions in metadata",
            "TP2" "Unicode deception",
            "TP3" "parameter description injection",
            "TP4 SDI-1 SDI-4" "description and behaviour differ",
        }
        "Anti-Refusal" {
            "AR1" "refusal suppression",
            "AR2" "disclaimer suppression",
            "AR3" "safety policy nullification",
        }
        "Agent Snooping" {
            "AS1" "agent settings access",
            "AS2" "MCP settings access",
            "AS3" "skill enumeration",
        }
        "Server-Side Request Forgery" {
            "SSRF1" "cloud metadata access",
            "SSRF2" "internal network request",
            "SSRF3" "dynamic request target",
        }
        "Analysis Evasion" {
            "AE1 AE5" "uninspected file",
            "AE2" "misleading extension",
            "AE3" "NUL in text",
            "AE4" "mixed scripts",
        }
    },
};
