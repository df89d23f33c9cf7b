//! kcp tells APIs of one name apart by the identity of their export. That is written `NAME@IDENTITY`.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::fleet::{Api, Apis};

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "snake_case")]
pub enum SyncState {
    Accepted,
    Pending,
    Incompatible,
}

/// What a sync target serves. Of several accepted identities for one name, only the last counts.
pub fn served<'a>(synced: impl Iterator<Item = (&'a Api, SyncState)>) -> Apis {
    let accepted = synced.filter(|(_, state)| *state == SyncState::Accepted);
    let last: BTreeMap<Option<&str>, &Api> = accepted.map(|(api, _)| (api.split('@').next(), api)).collect();
    Apis::Only(Arc::new(last.into_values().cloned().collect()))
}
