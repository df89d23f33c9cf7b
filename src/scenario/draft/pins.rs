//! Writes a pin as the event that it would be in a file.

use toml::Value;

use crate::fleet::{Deviation, Hold, TargetKind};
use crate::scenario::plan::{Pin, Plan};

/// It has to name one demand and one target at most.
pub fn pin_to_toml(pin: &Pin, plan: &Plan) -> String {
    let text = |key: &'static str, text: &dyn ToString| (key, Value::String(text.to_string()));
    let mut keys: Vec<(&str, Value)> = vec![text("at", &pin.from), text("action", &pin.deviation.verb())];
    keys.extend(pin.controller.map(|name| text("controller", &name.as_str())));
    for id in &pin.demands {
        let kind = plan.demands.get(usize::from(*id)).map(|it| it.record.kind());
        keys.extend(kind.map(|kind| text(kind.into(), &plan.catalog.demands[*id].name)));
    }
    if let Some(targets) = &pin.targets {
        let declared = targets.declared.iter().filter_map(|id| plan.targets.get(usize::from(*id)));
        keys.extend(declared.map(|it| text(it.record.kind.into(), &it.record.name)));
        keys.extend(targets.patterns.iter().map(|name| text(TargetKind::Cluster.into(), name)));
    }
    keys.extend((pin.nth > 1).then(|| ("nth", Value::Integer(pin.nth.into()))));
    match pin.deviation {
        Deviation::Hold(Hold { delay, is_own, merges }) => {
            keys.push(text("delay", &delay));
            keys.extend((is_own && merges).then_some(("own", Value::Boolean(true))));
        }
        Deviation::RestartAfter(step) => keys.push(text("step", &<&str>::from(step))),
        Deviation::PickAnother(shift) => keys.push(("shift", Value::Integer(shift.try_into().unwrap_or(i64::MAX)))),
        Deviation::FailWrite | Deviation::LoseReply => {}
    }
    keys.iter().fold("[[event]]\n".to_owned(), |all, (key, value)| format!("{all}{key} = {value}\n"))
}
