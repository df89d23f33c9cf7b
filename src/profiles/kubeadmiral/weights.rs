//! KubeAdmiral's dynamic weights: thousandths, by what is available.

use std::cmp::Reverse;

use super::keys::Version;
use super::resources::{gpus, resource_totals};
use crate::fleet::{Demand, Problem, Records, ResourceId, Target};

/// How far a cluster's weight may exceed its share of what is allocatable.
const HEADROOM: f64 = 1.4;
const UNREPORTED_RESOURCE: Problem = Problem { code: "unreported_resource", text: "unreported resource" };

/// As `f64::round` for a share in thousandths, without a call into the maths library.
fn rounded(share: f64) -> i32 {
    let whole = share as i32;
    whole + i32::from(share - f64::from(whole) >= 0.5)
}

pub fn dynamic(view: &Records, demand: &Demand, version: Version, clusters: &[&Target]) -> Result<Vec<i64>, Problem> {
    let resource = gpus(view, demand).map_or(ResourceId::CPU, |(gpu, _)| gpu);
    let whole = |amount: i64| match amount.max(0) {
        millis if resource == ResourceId::CPU => ((millis + 999) / 1000) as f64,
        units => units as f64,
    };
    let all_totals = clusters.iter().map(|target| resource_totals(target, resource));
    let (allocatable, available): (Vec<f64>, Vec<f64>) =
        all_totals.map(|it| (whole(it.allocatable), whole(it.available))).unzip();
    let (all_allocatable, all_available): (f64, f64) = (allocatable.iter().sum(), available.iter().sum());
    let unreported = || clusters.iter().any(|target| !target.report.capacity.lists(resource));
    if version != Version::Head && resource != ResourceId::CPU && all_allocatable > 0.0 && unreported() {
        return Err(UNREPORTED_RESOURCE);
    }
    let even = rounded(1000.0 / clusters.len().max(1) as f64);
    if all_available == 0.0 {
        return Ok(vec![even.into(); clusters.len()]);
    }
    let ceiling =
        |size: f64| if all_allocatable == 0.0 { even } else { rounded(size / all_allocatable * 1000.0 * HEADROOM) };
    let capped = |(size, free): (&f64, &f64)| rounded(free / all_available * 1000.0).min(ceiling(*size));
    let raw: Vec<i32> = allocatable.iter().zip(&available).map(capped).collect();
    let all_raw = f64::from(raw.iter().sum::<i32>());
    if all_raw == 0.0 {
        // Past 2,000 equal clusters every weight rounds to 0, and upstream places nothing.
        return Ok(vec![0; clusters.len()]);
    }
    // In a large fleet only a few small values occur, so each is scaled once. The table is never longer than the fleet.
    let most = raw.iter().copied().max().unwrap_or(0);
    let scale = |weight: i32| i64::from(rounded(f64::from(weight) / all_raw * 1000.0));
    let scaled: Vec<i64> = (0..=most).take(raw.len()).map(scale).collect();
    let mut weights: Vec<i64> =
        raw.iter().map(|it| scaled.get(*it as usize).copied().unwrap_or_else(|| scale(*it))).collect();
    // All the rounding error lands on one cluster, whose weight can go negative. Upstream breaks this tie by map order.
    let heaviest = (0..weights.len()).min_by_key(|at| (Reverse(weights[*at]), view.rank(clusters[*at].id)));
    if let Some(heaviest) = heaviest {
        weights[heaviest] += 1000 - weights.iter().sum::<i64>();
    }
    Ok(weights)
}
