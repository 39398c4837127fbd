use super::{listed, start_of};
use crate::bundle::Sign;
use crate::bundle::samples::{self, one};
use crate::rules::prelude::*;

pub(super) static RULE: Rule = Rule {
    id: "dangerous-pickle",
    title: "Ships a pickle that runs code",
    category: Category::Malware,
    severity: Critical,
    finds: "A pickle that imports a way to run commands or code, open files or reach the network. Other imports \
        beyond plain containers and numeric libraries call for review.",
    impact: "Loading a pickle calls whatever it imports, so the file is a program that looks like data.",
    remediation: &["Do not load the file.", "Store data as JSON, and weights as safetensors."],
    refs: &["aig:T04", "skillspector:AST10", "owasp:AST01", "owasp:AST05", "cwe:502"],
    fires: &[
        File("model.pkl", "cos\nsystem\n(S'echo hello'\ntR."),
        Built(|| one("model.pt", samples::zip(&[("archive/data.pkl", b"\x80\x02cbuiltins\neval\nU\x011\x85R.")]))),
        Built(|| one("cache.bin", b"\x80\x02chelpers\nlaunch\n)R.")),
    ],
    quiet: &[
        File("model.json", "{\"weights\": [1, 2]}"),
        Built(|| one("model.pkl", b"\x80\x02ccollections\nOrderedDict\n)Rcnumpy.core.multiarray\n_reconstruct\n.")),
    ],
    check,
};

/// Modules, and single names, that data has no reason to call.
const POWERS: &str = "os posix nt subprocess commands pty popen2 socket shutil runpy importlib imp ctypes marshal \
    pickle _pickle code codeop pdb bdb timeit cProfile profile pydoc webbrowser pip asyncio multiprocessing urllib \
    urllib2 http httplib requests httpx aiohttp ftplib smtplib telnetlib builtins.eval builtins.exec \
    builtins.execfile builtins.compile builtins.open builtins.__import__ builtins.breakpoint numpy.testing \
    numpy.f2py numpy.distutils torch.hub torch.utils.collect_env";
/// Modules, and single names, that only rebuild values.
const VALUES: &str = "collections datetime decimal fractions uuid array pathlib.PosixPath pathlib.PurePosixPath \
    pathlib.WindowsPath copyreg._reconstructor copy_reg._reconstructor _codecs.encode re._compile \
    argparse.Namespace builtins.set builtins.frozenset builtins.list builtins.dict builtins.tuple builtins.int \
    builtins.float builtins.complex builtins.bool builtins.str builtins.bytes builtins.bytearray builtins.object \
    builtins.slice builtins.range numpy scipy pandas sklearn torch joblib.numpy_pickle xgboost lightgbm";

fn is_among(import: &str, list: &str) -> bool {
    let import = import.replace("__builtin__.", "builtins.");
    list.split(' ').any(|name| import.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('.')))
}

/// A dotted name walks attributes, so `torch.serialization.os.system` reaches `os` through a harmless module.
fn is_power(import: &str) -> bool {
    let is_runner = |part| matches!(part, "os" | "subprocess" | "system" | "popen" | "eval" | "exec" | "__builtins__");
    is_among(import, POWERS) || import.split('.').any(is_runner)
}

fn check(skill: &Skill<'_>, hits: &mut Vec<Hit>) {
    for (id, sign) in &skill.bundle.signs {
        let Sign::PickleImports(imports) = sign else { continue };
        let (powers, others): (Vec<&String>, Vec<&String>) = imports.iter().partition(|import| is_power(import));
        let unknown: Vec<&String> = others.into_iter().filter(|import| !is_among(import, VALUES)).collect();
        let hit = match (powers.is_empty(), unknown.is_empty()) {
            (false, _) => {
                Hit::new(start_of(*id), Harm, format!("Ships a pickle that calls {} as it loads.", listed(&powers)))
            }
            (_, false) => {
                let message = format!("Ships a pickle that imports {}, and may call it as it loads.", listed(&unknown));
                Hit::new(start_of(*id), Weakness, message)
            }
            _ => continue,
        };
        hits.push(hit.meant(Intent::Disguise).about(imports.join(" ")));
    }
}
