//! The outages whose verdict a change turns.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use crate::experiment::survey::{Loss, SurveyError, Surveyor, Trials};
use crate::fleet::Name;
use crate::report::counted;
use crate::results::{Outage, Preview, Survey};

/// Those that are survived only before or only after, as they are after. Of the others, `preview` gets counts and notes.
pub fn compare(
    before: Trials<'_>,
    trials: Trials<'_>,
    each: &[String],
    preview: &mut Preview,
    on_run: &(dyn Fn(u64) + Sync),
) -> Result<Survey, SurveyError> {
    let (before, after) = (Surveyor::of_present(before, each)?, Surveyor::new(trials, each)?);
    after.domains.count(1)?;
    let [earlier, losses] = [&before, &after].map(|it| it.domains.losses(1, 0).collect_vec());
    let on_run = || on_run((earlier.len() + losses.len()) as u64 * trials.seeds);
    let earlier: BTreeMap<String, Outage> =
        before.outages(&earlier, &on_run)?.into_iter().map(|it| (it.label(), it)).collect();
    let failing_sorts: BTreeSet<&Name> = earlier.values().filter(|it| !it.survived).map(|it| &it.each).collect();
    let all = after.outages(&losses, &on_run)?;
    (preview.outages_compared, preview.outages_survived) = (all.len(), all.iter().filter(|it| it.survived).count());
    preview.notes.extend(after.notes.iter().cloned());
    let (mut changed, mut outages): (Vec<Loss>, Vec<Outage>) = Default::default();
    for (loss, outage) in losses.iter().zip(all) {
        let (old, label) = (earlier.get(&outage.label()), outage.label());
        match old {
            Some(old) if !old.survived && !outage.survived && outage.missing() > old.missing() => {
                let (now, then) = (counted(outage.missing(), "replica"), old.missing());
                preview
                    .notes
                    .push(format!("{label} was not survived before, and now leaves {now} short, up from {then}"));
            }
            None if !outage.survived && failing_sorts.contains(&outage.each) => {
                preview.notes.push(format!("{label} is new and is not survived, like others of its sort"));
            }
            _ if outage.survived != old.is_none_or(|it| it.survived) => {
                changed.push(loss.clone());
                outages.push(Outage { survived_before: old.map(|it| it.survived), ..outage });
            }
            _ => {}
        }
    }
    after.add_remedies(&changed, &mut outages, &|| {})?;
    Ok(Survey { outages, ..trials.empty_survey() }.ranked())
}
