//! The desk in JSON. Every operation here needs a token.

mod acts;
mod lists;
mod tokens;

use skillaudit_lineage::Campaign;
use utoipa::openapi::SecurityRequirement;

use super::Entry;
use crate::http::Routes;
use crate::http::desk::Page;
use crate::store::{Appeal, Block, Event, Reach, Record, Token};

/// All that is sent from here.
pub(super) type Answers = (
    (Entry, Reach, Record, tokens::Issued, lists::Queue, lists::Held),
    (Page<Appeal>, Page<Block>, Page<Campaign>, Page<Event>, Page<Token>, Page<lists::Alike>, Page<lists::Dispute>),
);

pub(super) fn routes() -> Routes {
    let mut routes = acts::routes().merge(lists::routes()).merge(tokens::routes());
    let paths = routes.get_openapi_mut().paths.paths.values_mut();
    for operation in paths.flat_map(|path| [&mut path.get, &mut path.post, &mut path.delete]).flatten() {
        operation.security = Some(vec![SecurityRequirement::new("token", [""; 0])]);
        operation.tags = Some(vec!["desk".to_owned()]);
    }
    routes
}
