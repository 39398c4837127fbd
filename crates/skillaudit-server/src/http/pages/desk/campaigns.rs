//! The campaigns, and one of them with its evidence and members.

use askama::Template;
use axum::extract::State;
use skillaudit_lineage::{Campaign, Member};

use super::page;
use crate::http::access::Caller;
use crate::http::desk::Page;
use crate::http::pages::view;
use crate::http::params::Params;
use crate::http::{Answer, Problem, Shared};
use crate::store::{Block, Release, indicator_label};

#[derive(Template)]
#[template(path = "desk/campaigns.html")]
struct List<'a> {
    params: &'a Params,
    page: Page<&'a Campaign>,
    total: usize,
    blocks: Vec<Block>,
}

#[derive(Template)]
#[template(path = "desk/campaign.html")]
struct One<'a> {
    params: &'a Params,
    campaign: &'a Campaign,
    page: Page<(&'a Member, Option<Release>)>,
    blocks: Vec<Block>,
}

fn is_blocked(blocks: &[Block], indicator: &str) -> bool {
    blocks.iter().any(|block| block.indicator == indicator)
}

fn indicators(campaign: &Campaign) -> impl Iterator<Item = String> {
    campaign.evidence.iter().map(|evidence| evidence.indicator.clone())
}

pub(super) async fn list(State(app): Shared, caller: Caller, params: Params) -> Answer {
    caller.inspector()?;
    let all = app.campaigns().await?;
    let listed = Page::of(&all.list, params.paging()?);
    let shown: Vec<_> = listed.items.iter().flat_map(|campaign| indicators(campaign)).collect();
    let blocks = app.store().blocks_on(&shown).await?;
    Ok(page(&caller, "Campaigns", &List { params: &params, page: listed, total: all.list.len(), blocks }))
}

/// A campaign has no lasting id, so it is named by any of its indicators.
pub(super) async fn show(State(app): Shared, caller: Caller, params: Params) -> Answer {
    caller.inspector()?;
    let (all, label) = (app.campaigns().await?, indicator_label(params.text("indicator"))?);
    let holds = |campaign: &&Campaign| {
        campaign.evidence.iter().any(|it| it.indicator == label)
            || campaign.members.iter().any(|it| it.indicator == label)
    };
    let campaign = all.list.iter().find(holds).ok_or_else(|| Problem::not_found(format!("no campaign has {label}")))?;
    let members = Page::of(&campaign.members, params.paging()?);
    let ids = members.items.iter().map(|member| all.releases[member.holder]).collect();
    let (mut releases, evidence) = (app.releases(ids).await?, indicators(campaign).collect::<Vec<_>>());
    let blocks = app.store().blocks_on(&evidence).await?;
    let members = members.map(|member| (member, releases.remove(&all.releases[member.holder])));
    Ok(page(&caller, "A campaign", &One { params: &params, campaign, page: members, blocks }))
}
