//! Which targets a policy allows.

use crate::fleet::{
    Api, Apis, Aspect, Comparison, DemandKind, Effect, Labels, Operator, Origin, Policy, PropertyTest, Quantity,
    ReportedResource, Selector, Taint, Target, TargetKind, Term, Toleration,
};

/// One of a policy's ordered alternatives. `None` stands for the whole fleet, if it has none.
pub type Alternative<'a> = Option<&'a [Term]>;

fn has_labels(selector: &Selector, labels: &Labels) -> bool {
    selector.0.iter().all(|requirement| {
        let value: Option<&str> = labels.get(&requirement.key).map(|value| &**value);
        // A label can hold several values, joined by commas.
        let has = |wanted: &str| value.is_some_and(|value| value == wanted || value.split(',').any(|it| it == wanted));
        let number = || value?.parse::<i64>().ok();
        match &requirement.operator {
            Operator::In(values) => values.iter().any(|it| has(it)),
            Operator::NotIn(values) => values.iter().all(|it| !has(it)),
            Operator::Exists => value.is_some(),
            Operator::DoesNotExist => value.is_none(),
            Operator::Above(bound) => number() > Some(*bound),
            Operator::Below(bound) => number().is_some_and(|number| number < *bound),
        }
    })
}

fn has_property(test: &PropertyTest, target: &Target) -> bool {
    let report = &target.report;
    let reported = || {
        let (resource, used) = match test.property.reported? {
            ReportedResource::Capacity(resource) => (resource, 0),
            ReportedResource::Available(resource) => (resource, report.used.millis(resource)),
        };
        let (_, limit) = report.capacity.limits().find(|(it, _)| *it == resource && report.capacity.lists(resource))?;
        Quantity::from_millis((i128::from(limit.as_millis()) - used).max(0))
    };
    let value = target.spec.properties.get(&test.property.name).copied().or_else(reported);
    value.is_some_and(|value| match test.comparison {
        Comparison::AtLeast => value >= test.value,
        Comparison::AtMost => value <= test.value,
        Comparison::Equal => value == test.value,
        Comparison::Unequal => value != test.value,
        Comparison::Above => value > test.value,
        Comparison::Below => value < test.value,
    })
}

/// Leaves out the tests on reported resources, which the demand's own replicas could make false.
fn is_in_term(term: &Term, target: &Target) -> bool {
    term.only.iter().all(|only| only.contains(&target.id))
        && !term.except.contains(&target.id)
        && has_labels(&term.selector, &target.spec.labels)
        && term.properties.iter().filter(|it| it.property.reported.is_none()).all(|it| has_property(it, target))
}

pub fn alternatives(policy: &Policy) -> impl Iterator<Item = Alternative<'_>> {
    let listed = policy.rules.alternatives.as_ref();
    listed.into_iter().flatten().map(|terms| Some(&terms[..])).chain(listed.is_none().then_some(None))
}

pub fn is_in(alternative: Alternative<'_>, target: &Target) -> bool {
    alternative.is_none_or(|terms| terms.iter().any(|term| is_in_term(term, target)))
}

/// Whether such a demand ever goes on such a target.
pub fn is_right_kind(policy: &Policy, target: &Target) -> bool {
    match (policy.kind, &policy.purpose) {
        (DemandKind::Workspace, _) => target.kind == TargetKind::Shard,
        (_, Some(purpose)) => target.kind == TargetKind::Cluster && target.spec.purposes.contains(&purpose.name),
        (_, None) => target.kind == TargetKind::Cluster && target.origin == Origin::Declared,
    }
}

/// By its kind, name, labels and properties.
pub fn is_selected(policy: &Policy, target: &Target) -> bool {
    is_right_kind(policy, target)
        && policy.only.iter().all(|only| only.binary_search(&target.id).is_ok())
        && has_labels(&policy.selector, &target.spec.labels)
        && (policy.affinity.is_empty() || policy.affinity.iter().any(|term| is_in_term(term, target)))
        && policy.rules.needed_labels.iter().all(|label| target.spec.labels.contains_key(label))
        && alternatives(policy).any(|alternative| is_in(alternative, target))
}

/// Whether the target has a taint with that effect which the policy does not tolerate.
pub fn is_tainted(policy: &Policy, target: &Target, effect: Effect) -> bool {
    let covers = |toleration: &Toleration, taint: &Taint| {
        toleration.key.iter().all(|key| *key == taint.key)
            && toleration.value.iter().all(|value| *value == taint.value)
            && toleration.effect.iter().all(|effect| *effect == taint.effect)
    };
    let mut taints = target.spec.taints.iter().filter(|taint| taint.effect == effect);
    taints.any(|taint| !policy.tolerations.iter().any(|toleration| covers(toleration, taint)))
}

/// Whether replicas that are there belong there, APIs aside.
pub fn may_stay(policy: &Policy, target: &Target) -> bool {
    is_selected(policy, target) && !is_tainted(policy, target, Effect::NoExecute)
}

/// Whether a demand that goes everywhere is meant for it, health and room aside.
pub fn is_matching(policy: &Policy, target: &Target) -> bool {
    !target.is_terminating() && may_stay(policy, target)
}

/// Whether more may come, APIs aside.
pub fn may_come(policy: &Policy, target: &Target) -> bool {
    may_stay(policy, target) && !is_tainted(policy, target, Effect::NoSchedule)
}

/// The first rule that keeps new replicas off the target, APIs aside.
pub fn broken_rule(policy: &Policy, target: &Target) -> Option<Aspect> {
    let rules = [
        (!is_right_kind(policy, target), Aspect::Purpose),
        (policy.only.iter().any(|only| !only.contains(&target.id)), Aspect::Only),
        (!has_labels(&policy.selector, &target.spec.labels), Aspect::Selector),
        (!is_selected(policy, target), Aspect::Affinity),
        (is_tainted(policy, target, Effect::NoExecute), Aspect::NoExecute),
        (is_tainted(policy, target, Effect::NoSchedule), Aspect::NoSchedule),
    ];
    rules.into_iter().find_map(|(is_broken, rule)| is_broken.then_some(rule))
}

/// Whether it also passes the affinity's tests on reported resources, which count only for new replicas.
pub fn reports_enough(policy: &Policy, target: &Target) -> bool {
    let passes = |term: &Term| is_in_term(term, target) && term.properties.iter().all(|it| has_property(it, target));
    policy.affinity.is_empty() || policy.affinity.iter().any(passes)
}

/// Whether [`reports_enough`] can change with no change to the target's spec.
pub fn tests_reports(policy: &Policy) -> bool {
    policy.affinity.iter().flat_map(|term| &term.properties).any(|it| it.property.reported.is_some())
}

pub fn missing_api<'a>(policy: &'a Policy, served: &Apis) -> Option<&'a Api> {
    let Apis::Only(served) = served else { return None };
    policy.apis.iter().find(|api| served.get(*api).is_none())
}

/// Whether a write to a target could change what it is eligible for, room aside.
pub fn may_have_changed(old: Option<&Target>, new: &Target, gone: bool) -> bool {
    let differs = |old: &Target| {
        (old.health, old.deleted_at, &old.report.apis) != (new.health, new.deleted_at, &new.report.apis)
            || !old.has_same_spec(new)
    };
    gone || old.is_none_or(differs)
}
