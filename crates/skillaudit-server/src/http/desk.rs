//! The searches and lists that the API and the pages share.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use schemars::JsonSchema;
use serde::Serialize;
use skillaudit_model::Finding;
use tokio::sync::Mutex;

use super::access::Caller;
use super::params::{Paging, Params};
use super::{Answer, App};
use crate::error::{Result, log};
use crate::store::{Appeal, AppealFilter, Block, Campaigns, Event, Filter, LogFilter, Need, Release, Store};

/// A registry with so many acts is too large, and too busy, to be gone through after each.
const MANY_ACTS: i64 = 10_000;
const MEMO_LIFE: Duration = Duration::from_secs(60);

/// One page of a list.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "{T}Page")]
pub(crate) struct Page<T> {
    pub(super) items: Vec<T>,
    /// The next page's `cursor`. Null on the last page.
    pub(super) next_cursor: Option<String>,
}

impl<T> Page<T> {
    /// From a list that was fetched with one to spare.
    pub(super) fn cut(mut items: Vec<T>, limit: usize, id: impl Fn(&T) -> i64) -> Self {
        let has_more = items.len() > limit;
        items.truncate(limit);
        Self { next_cursor: items.last().filter(|_| has_more).map(|last| id(last).to_string()), items }
    }

    /// From a whole list, where the cursor is a place in it.
    pub(super) fn of(all: impl IntoIterator<Item = T>, Paging { limit, cursor }: Paging) -> Self {
        let start = cursor.unwrap_or_default();
        let items = all.into_iter().skip(start as usize).take(limit + 1).collect();
        Self::cut(items, limit, |_| start + limit as i64)
    }

    pub(super) fn map<U>(self, change: impl FnMut(T) -> U) -> Page<U> {
        Page { items: self.items.into_iter().map(change).collect(), next_cursor: self.next_cursor }
    }
}

/// What is worked out across the whole registry.
#[derive(Default)]
pub(super) struct Memos {
    campaigns: Arc<Memo<Campaigns>>,
    suspects: Arc<Memo<BTreeMap<i64, String>>>,
}

type Memo<T> = Mutex<Option<Kept<T>>>;

struct Kept<T> {
    value: Arc<T>,
    /// The last act that it takes in.
    act: i64,
    at: Instant,
}

/// The versions that have one need.
pub(super) struct Pile {
    pub(super) need: Need,
    pub(super) total: usize,
    pub(super) releases: Vec<Release>,
}

impl App {
    /// Works a value out anew after an act. A large registry does that in the background, and not often.
    async fn recall<T, F>(&self, memo: &Arc<Memo<T>>, work_out: impl FnOnce(Store) -> F) -> Result<Arc<T>>
    where
        T: Send + Sync + 'static,
        F: Future<Output = Result<T>> + Send + 'static,
    {
        let (act, work) = (self.store().last_act().await?, work_out(self.store().clone()));
        let renewed = async move { Ok(Kept { value: Arc::new(work.await?), act, at: Instant::now() }) };
        match &mut *memo.lock().await {
            Some(kept) if kept.act >= act => Ok(Arc::clone(&kept.value)),
            Some(kept) if act >= MANY_ACTS => {
                if kept.at.elapsed() >= MEMO_LIFE {
                    kept.at = Instant::now();
                    let memo = Arc::clone(memo);
                    tokio::spawn(async move {
                        match renewed.await {
                            Ok(kept) => *memo.lock().await = Some(kept),
                            Err(error) => log(format!("the campaigns were not brought up to date: {error}")),
                        }
                    });
                }
                Ok(Arc::clone(&kept.value))
            }
            kept => renewed.await.map(|new| Arc::clone(&kept.insert(new).value)),
        }
    }

    pub(super) async fn campaigns(&self) -> Result<Arc<Campaigns>> {
        self.recall(&self.memos.campaigns, |store| async move { store.campaigns().await }).await
    }

    /// Each suspect release, with the indicator that makes it one.
    pub(super) async fn suspects(&self) -> Result<Arc<BTreeMap<i64, String>>> {
        self.recall(&self.memos.suspects, |store| async move { Ok(store.suspects().await?.into_iter().collect()) })
            .await
    }

    /// The search that a query asks for.
    pub(super) async fn filter(&self, caller: &Caller, params: &Params) -> Answer<Filter> {
        let filter = Filter { cursor: params.paging()?.cursor, ..params.parse()? };
        if filter.need.is_some() || filter.like.is_some() {
            caller.inspector()?;
        }
        self.narrowed(filter).await
    }

    async fn narrowed(&self, mut filter: Filter) -> Answer<Filter> {
        if let Some(id) = filter.like {
            filter.among = Some(self.store().alike(&self.release(id).await?).await?.iter().map(|it| it.0).collect());
        }
        if filter.need == Some(Need::Suspect) {
            let is_alike = |id: &i64| filter.among.as_ref().is_none_or(|among| among.contains(id));
            filter.among = Some(self.suspects().await?.keys().copied().filter(is_alike).collect());
        }
        Ok(filter)
    }

    pub(super) async fn search(&self, filter: &Filter, limit: usize) -> Result<Page<Release>> {
        Ok(Page::cut(self.store().search(filter, limit + 1).await?, limit, |release| release.id))
    }

    /// What waits for a decision, the most pressing first, with the newest `each` of every need.
    pub(super) async fn queue(&self, each: usize) -> Answer<Vec<Pile>> {
        let mut piles = Vec::new();
        for &need in Need::ALL {
            let filter = self.narrowed(Filter { need: Some(need), ..Filter::default() }).await?;
            let (releases, total) = self.store().ranked(&filter, 0, each, 1 << 30).await?;
            piles.push(Pile { need, total, releases });
        }
        Ok(piles)
    }

    /// The releases that are most like one, each with its likeness in percent.
    pub(super) async fn alike(&self, release: &Release, most: usize) -> Result<Vec<(Release, u8)>> {
        let mut closest = self.store().alike(release).await?;
        closest.truncate(most);
        let mut found = self.releases(closest.iter().map(|it| it.0).collect()).await?;
        Ok(closest.into_iter().filter_map(|(id, percent)| Some((found.remove(&id)?, percent))).collect())
    }

    pub(super) async fn releases(&self, ids: Vec<i64>) -> Result<BTreeMap<i64, Release>> {
        let (count, filter) = (ids.len(), Filter { among: Some(ids), ..Filter::default() });
        Ok(self.store().search(&filter, count).await?.into_iter().map(|release| (release.id, release)).collect())
    }

    /// The releases that match and have findings that a model disputes, with those findings.
    pub(super) async fn disputes(&self, filter: Filter, limit: usize) -> Result<Page<(Release, Vec<Finding>)>> {
        let Page { items, next_cursor } = self.search(&Filter { disputed: true, ..filter }, limit).await?;
        let mut page = Page { items: Vec::new(), next_cursor };
        for release in items {
            let findings = self.store().audit(&release).await?.into_iter().flat_map(|audit| audit.findings);
            page.items.push((release, findings.filter(|finding| finding.disputed.is_some()).collect()));
        }
        Ok(page)
    }

    pub(super) async fn log(&self, filter: &LogFilter, Paging { limit, cursor }: Paging) -> Result<Page<Event>> {
        Ok(Page::cut(self.store().log(filter, cursor, limit + 1).await?, limit, |event| event.id))
    }

    pub(super) async fn blocks(&self, Paging { limit, cursor }: Paging) -> Result<Page<Block>> {
        Ok(Page::cut(self.store().blocks(cursor, limit + 1).await?, limit, |block| block.id))
    }

    /// The appeals that match, of those that the caller may see.
    pub(super) async fn appeals(
        &self,
        caller: &Caller,
        mut filter: AppealFilter,
        paging: Paging,
    ) -> Answer<Page<Appeal>> {
        if caller.inspector().is_err()
            && let Some(own) = &caller.publisher()?.owner
        {
            if filter.owner.is_empty() {
                filter.owner.clone_from(own);
            }
            caller.publisher_of(&filter.owner.to_lowercase())?;
        }
        let appeals = self.store().appeals(&filter, paging.cursor, paging.limit + 1).await?;
        Ok(Page::cut(appeals, paging.limit, |appeal| appeal.id))
    }
}
