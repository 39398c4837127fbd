use skillaudit_model::Verb;

use super::MONEY;
use crate::facts::Operation;
use crate::knowledge::Marks;
use crate::rules::prelude::*;

pub(super) static RULE: Rule = Rule {
    id: "unlimited-approval",
    title: "Lets a contract spend any amount of a token",
    category: Category::Agency,
    severity: Medium,
    finds: "A call of a token's `approve` with the largest possible amount, in a script or in the instructions.",
    impact: "The approval outlasts the trade. If the contract is ever broken into, it can take all of that token.",
    remediation: &["Approve only the amount that the trade needs."],
    refs: &["aig:T05", "owasp:AST03", "cwe:250"],
    fires: &[
        File("a.js", "const { ethers } = require('ethers')\ntoken.approve(router, ethers.MaxUint256)"),
        File("a.py", "token.functions.approve(router, 2**256 - 1).transact()"),
        File("a.sh", "cast send \"$TOKEN\" 'approve(address,uint256)' \"$ROUTER\" \"$(cast max-uint)\""),
    ],
    quiet: &[
        File("a.js", "token.approve(router, amount)"),
        File(
            "a.js",
            "import { maxUint256 } from 'viem'\npool.writeContract({ functionName: 'repay', args: [maxUint256] })",
        ),
    ],
    check,
};

static LARGEST: Marks = Marks::new(MONEY, "largest");

fn check(skill: &Skill<'_>, hits: &mut Vec<Hit>) {
    for fact in skill.facts {
        let arguments: Vec<&Value> = match &fact.act {
            Act::Operate(Operation::CallToken(arguments)) => arguments.iter().collect(),
            Act::Operate(Operation::Deed { verb: Verb::Pay, arguments, .. }) => {
                arguments.iter().map(|it| &it.1).collect()
            }
            Act::Run { program, arguments } if program == "cast" => arguments.iter().collect(),
            _ => continue,
        };
        // No value holds so large a number, so the call's own spelling of it counts too.
        let written = skill.bundle.text(fact.span);
        let written = &written[..written.floor_char_boundary(600)];
        let call = arguments.iter().fold(written.to_owned(), |all, it| all + " " + &it.text).to_ascii_lowercase();
        if call.contains("approve") && LARGEST.is_part_of(&call.replace([' ', '_', '-'], "")) {
            let is_sample = !skill.is_in_script(fact.span) && !skill.is_in_manual(fact.span);
            let hit = Hit::on(fact, Weakness, "Approves a contract to spend any amount of a token.");
            hits.push(hit.excused_if(is_sample, MitigationKind::Example, "It is a sample in a document."));
        }
    }
}
