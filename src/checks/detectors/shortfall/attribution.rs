//! Gives each overdue replica to a finding, so that there is one finding for each reason.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::cause::Reason;
use super::ledger::{Ledger, Open};
use super::missing::{Batch, FindingId, MissingReplicas};
use crate::checks::replica_status::ReplicaStatus;
use crate::fleet::{Cause, Detail, Finding, FindingKind, Name, Records, Replicas, TargetId, Time};

/// One demand's missing replicas and open findings.
#[derive(Clone, Default)]
pub struct Shortfall {
    pub missing: MissingReplicas,
    open: SmallVec<[Open; 1]>,
}

/// The moment at which a demand's findings are brought up to date.
pub struct Moment<'a> {
    pub now: Time,
    pub hub: &'a Records,
    pub subject: &'a Name,
    pub status: ReplicaStatus,
    /// Since when something has fitted, and where.
    pub fits_since: Option<Time>,
    pub fits_on: Option<TargetId>,
    pub reasons: &'a [Reason],
    pub findings: &'a mut Vec<Finding>,
}

impl Moment<'_> {
    fn describe(&self, kind: FindingKind, since: Time, reason: &Reason, missing: Replicas) -> Finding {
        let detail = Detail {
            have: Some(self.status.met),
            want: Some(self.status.wanted),
            on_target: reason.target.map(|_| reason.count.min(missing)),
            about: reason.api.clone(),
            held_by_rollout: reason.is_held,
            room_since: self.fits_since,
            room_on: self
                .fits_on
                .filter(|_| matches!(reason.cause, Cause::NotPlaced | Cause::NeverWoken))
                .map(|id| self.hub.target_name(id).clone()),
            ..Detail::default()
        };
        let target = reason.target.map(|id| self.hub.target_name(id).clone());
        Finding { target, missing, detail, ..Finding::new(kind, reason.cause, self.subject, since) }
    }
}

impl Shortfall {
    /// Ends those that have no missing replica left.
    pub fn end_findings(&mut self, at: Time, findings: &mut [Finding]) {
        // Most have one finding at most, and are reviewed too often to build a table each time.
        let counts = (self.open.len() > 1).then(|| self.missing.by_finding());
        self.open.retain(|open| {
            let is_over =
                counts.as_ref().map_or_else(|| self.missing.under(open.id) == 0, |it| !it.contains_key(&open.id));
            findings[open.id.0].until = is_over.then_some(at);
            !is_over
        });
    }

    pub fn has_empty_finding(&self) -> bool {
        let counts = self.missing.by_finding();
        self.open.iter().any(|open| !counts.contains_key(&open.id))
    }

    pub fn newly_overdue(&self, now: Time) -> Option<usize> {
        self.missing.0.iter().position(|batch| batch.finding.is_none() && batch.due <= now)
    }

    pub fn has_unavoidable(&self, kind: FindingKind, findings: &[Finding]) -> bool {
        self.open.iter().map(|open| &findings[open.id.0]).any(|it| it.kind == kind && !it.avoidable)
    }

    /// `could_have_run` is whether the control plane has had its time to run whatever fits.
    pub fn report(&mut self, position: usize, could_have_run: bool, moment: &mut Moment<'_>) {
        let batch = self.missing.0[position];
        // Replicas that stop after a loss was reported are another outage, whatever keeps them from coming back.
        let may_join = |open: &Open| {
            moment.findings[open.id.0].kind == batch.kind
                && (batch.kind == FindingKind::FailedScaleUp || batch.since <= open.raised_at)
        };
        let ledger = Ledger::new(&self.open, &self.missing, moment.reasons);
        let joined = |reason: &Reason| ledger.about(reason).into_iter().rev().find(may_join);
        let unreported = || moment.reasons.iter().filter(|reason| ledger.unreported(reason) > 0);
        if let Some((reason, open)) = unreported().find_map(|reason| Some((reason, joined(reason)?))) {
            let count = ledger.unreported(reason);
            return self.deepen(open, position, count, reason, moment);
        }
        let is_about_batch = |reason: &Reason| reason.target.is_some() && reason.target == batch.target;
        // A target that has just failed explains the replicas that stopped there, and not those that never ran.
        let stopped_on: FxHashSet<TargetId> = self.missing.0.iter().filter_map(|it| it.target).collect();
        let is_about_another = |reason: &Reason| reason.target.is_some_and(|id| stopped_on.contains(&id));
        let rank = |it: &&Reason| (!(could_have_run && it.could_run), !is_about_batch(it), is_about_another(it));
        let Some(reason) = unreported().min_by_key(rank).or(moment.reasons.first()) else { return };
        match joined(reason) {
            Some(open) => self.deepen(open, position, batch.count, reason, moment),
            None => {
                let id = self.raise(batch.kind, batch.since, reason, batch.count, moment);
                self.missing.assign(position, batch.count, id, reason.target);
            }
        }
    }

    fn raise(
        &mut self,
        kind: FindingKind,
        since: Time,
        reason: &Reason,
        count: Replicas,
        moment: &mut Moment<'_>,
    ) -> FindingId {
        let id = FindingId(moment.findings.len());
        moment.findings.push(moment.describe(kind, since, reason, count));
        self.open.push(Open { id, raised_at: moment.now, cause: reason.cause, target: reason.target });
        id
    }

    /// A finding's figures are those of its worst moment.
    fn deepen(&mut self, open: Open, position: usize, count: Replicas, reason: &Reason, moment: &mut Moment<'_>) {
        self.missing.assign(position, count, open.id, reason.target);
        let (missing, finding) = (self.missing.under(open.id), &moment.findings[open.id.0]);
        if missing > finding.missing {
            let Finding { kind, since, avoidable, cause, .. } = *finding;
            let mut worse = Finding { avoidable, cause, ..moment.describe(kind, since, reason, missing) };
            worse.detail.room_since = finding.detail.room_since.or(worse.detail.room_since);
            worse.detail.room_on = finding.detail.room_on.clone();
            moment.findings[open.id.0] = worse;
        }
    }

    /// Something has fitted from `since` until now. Marks the findings of that kind whose replicas could have run.
    pub fn blame(&mut self, kind: FindingKind, since: Time, moment: &mut Moment<'_>) {
        let ledger = Ledger::new(&self.open, &self.missing, moment.reasons);
        let could_run: FxHashSet<FindingId> =
            moment.reasons.iter().filter(|it| it.could_run).flat_map(|it| ledger.about(it)).map(|it| it.id).collect();
        let of_kind: SmallVec<[Open; 2]> =
            self.open.iter().filter(|it| moment.findings[it.id.0].kind == kind).copied().collect();
        for open in of_kind.iter().filter(|it| could_run.contains(&it.id)) {
            let finding = &mut moment.findings[open.id.0];
            if !std::mem::replace(&mut finding.avoidable, true) {
                finding.detail.room_since = moment.fits_since;
            }
        }
        // What could run may be under a finding about a reason that has passed, or that explains only part of it.
        let surplus = |open: &Open| ledger.reported(open) - ledger.explained(open);
        let donors = of_kind.iter().filter(|open| !moment.findings[open.id.0].avoidable && surplus(open) > 0);
        let donor = donors.max_by_key(|open| surplus(open)).map(|open| (*open, surplus(open)));
        let reason = moment.reasons.iter().find(|it| it.could_run && ledger.unreported(it) > 0);
        if let (Some((donor, count)), Some(reason)) = (donor, reason) {
            self.split(donor, count, since, reason, moment);
        }
    }

    /// Moves that many replicas from the donor to an avoidable finding.
    fn split(&mut self, donor: Open, mut count: Replicas, since: Time, reason: &Reason, moment: &mut Moment<'_>) {
        let Finding { kind, since: first_missing, .. } = moment.findings[donor.id.0];
        if since <= donor.raised_at && count == self.missing.under(donor.id) {
            // It could have run all along, so only its cause was read too early.
            moment.findings[donor.id.0] =
                Finding { avoidable: true, ..moment.describe(kind, first_missing, reason, count) };
            let reread = Open { cause: reason.cause, target: reason.target, ..donor };
            return self.open.iter_mut().filter(|open| open.id == donor.id).for_each(|open| *open = reread);
        }
        let id = self.raise(kind, since.max(first_missing), reason, count, moment);
        moment.findings[id.0].avoidable = true;
        while count > 0
            && let Some(position) = self.missing.0.iter().rposition(|batch| batch.finding == Some(donor.id))
        {
            let Batch { count: there, .. } = self.missing.0[position];
            self.missing.assign(position, count, id, reason.target);
            count -= there;
        }
        self.end_findings(since.max(donor.raised_at), moment.findings);
    }
}
