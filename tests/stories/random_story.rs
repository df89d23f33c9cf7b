//! Draws small stories: fleets, policies, timings, and events that often fall on one instant.

use std::ops::Range;

use fleetsim::internals::random::{Random, Source, Stream, SubjectKey};

/// The last event is at this minute, and every fault that ends has ended by `LAST_FAULT_MINUTE`.
const LAST_EVENT_MINUTE: u64 = 24;
pub const LAST_FAULT_MINUTE: i64 = 45;
pub const DURATION_MINUTES: i64 = 120;

/// `FLEETSIM_STORIES=100000` widens a search, and `FLEETSIM_FIRST_STORY` moves it.
pub fn seeds(quick: u64) -> Range<u64> {
    let number = |name: &str| std::env::var(name).ok().map(|text| text.parse::<u64>().unwrap());
    let first = number("FLEETSIM_FIRST_STORY").unwrap_or(0);
    first..first + number("FLEETSIM_STORIES").unwrap_or(quick)
}

pub struct Dice(Random);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(Stream::new(seed, "story").open(SubjectKey::default(), 0))
    }

    /// Both ends included.
    pub fn between(&mut self, low: u64, high: u64) -> u64 {
        low + self.0.below(high - low + 1)
    }

    pub fn one_in(&mut self, times: u64) -> bool {
        self.0.below(times) == 0
    }

    pub fn pick<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        choices[self.0.below(choices.len() as u64) as usize]
    }
}

pub struct RandomStory {
    dice: Dice,
    clusters: u64,
    workloads: u64,
}

impl RandomStory {
    pub fn text(seed: u64) -> String {
        let mut dice = Dice::new(seed);
        let (clusters, workloads) = (dice.between(1, 5), dice.between(1, 3));
        let mut story = Self { dice, clusters, workloads };
        let mut text = format!("seed = {seed}\nduration = '{DURATION_MINUTES}m'\nexpect.ignore_unavoidable = true\n");
        text += &story.timing();
        if text.contains("failover = '10m'") {
            // A failover that is set later than the deadline rightly misses it.
            text += "checks.recovery_deadline = '15m'\n";
        }
        text += &list("cluster", (1..=clusters).map(|number| story.cluster(number)).collect());
        text += &list("workload", (1..=workloads).map(|number| story.workload(number)).collect());
        let has_others = story.dice.one_in(3);
        if has_others {
            text += &story.workspaces_and_requests();
        }
        let mut at = String::new();
        let event = |_| {
            if at.is_empty() || !story.dice.one_in(3) {
                let fraction = story.dice.pick(&["", "", "50ms", "500ms", "1s", "3s", "20s"]);
                let minute = story.dice.between(1, LAST_EVENT_MINUTE / 4) * 4;
                at = format!("{minute}m{fraction}");
            }
            let action = if has_others && story.dice.one_in(2) { story.other_action() } else { story.action() };
            format!("at = '{at}', action = {action}")
        };
        let count = Dice::new(!seed).between(0, 9);
        text + &list("event", (0..count).map(event).collect())
    }

    /// The same story, with releases and misbehaving members among its events.
    pub fn with_releases(seed: u64) -> String {
        let (text, mut dice) = (Self::text(seed), Dice::new(seed));
        let (clusters, workloads) = (dice.between(1, 5), dice.between(1, 3));
        let mut story = Self { dice: Dice::new(seed ^ (1 << 40)), clusters, workloads };
        let events: String = (0..story.dice.between(1, 5))
            .map(|_| {
                let minute = story.dice.between(1, LAST_EVENT_MINUTE / 4) * 4;
                let fraction = story.dice.pick(&["", "", "50ms", "1s", "3s", "20s", "90s"]);
                format!("    {{ at = '{minute}m{fraction}', action = {} }},\n", story.release_or_misbehaviour())
            })
            .collect();
        format!("{}{events}]\n", text.strip_suffix("]\n").unwrap())
    }

    fn release_or_misbehaviour(&mut self) -> String {
        let (clusters, lasts) = (self.some_clusters(), self.lasts());
        let workload = format!("workload = 'w{}'", self.dice.between(1, self.workloads));
        let keys = match self.dice.between(0, 11) {
            0..=4 => {
                let size =
                    self.dice.pick(&["", "", "resources.cpu = 0.5, ", "resources.cpu = 2, ", "resources.cpu = 3, "]);
                let fails = if self.dice.one_in(3) { format!("fails_on = {clusters}, ") } else { String::new() };
                return format!(
                    "'release', {size}{fails}{}",
                    if self.dice.one_in(4) { "workload = '*'" } else { &workload }
                );
            }
            5 => {
                let change = self.dice.pick(&[
                    "replicas = '200%'",
                    "rollout.max_unavailable = 0",
                    "rollout.max_unavailable = 2",
                ]);
                return format!("'edit', {workload}, {change}");
            }
            6 | 7 => "'degrade'".to_owned(),
            8 => {
                format!("'refuse_deletes'{}", if self.dice.one_in(2) { format!(", {workload}") } else { String::new() })
            }
            _ => {
                let lies = [
                    "apis = []",
                    "apis = 'jobs.batch'",
                    "ready = true",
                    "ready = false",
                    "capacity.cpu = 2",
                    "capacity.cpu = 50",
                ];
                format!("'misreport', {}", self.dice.pick(&lies))
            }
        };
        format!("{keys}, cluster = {clusters}, {lasts}")
    }

    fn timing(&mut self) -> String {
        let choices: [(&str, &[&str]); 7] = [
            ("watch", &["0s", "50ms", "2s", "0s..4s"]),
            ("reconcile", &["0s", "200ms", "1s", "0s..2s"]),
            ("apply", &["0s", "3s", "0s..8s"]),
            ("startup", &["0s", "1s", "1m"]),
            ("provision", &["0s", "10s"]),
            ("heartbeat", &["1s", "20s"]),
            ("failover", &["0s", "30s", "3m", "10m"]),
        ];
        let mut line = |(key, values): (&str, &[&str])| {
            self.dice.one_in(2).then(|| format!("timing.{key} = '{}'\n", self.dice.pick(values)))
        };
        choices.into_iter().filter_map(&mut line).collect()
    }

    fn cluster(&mut self, number: u64) -> String {
        let dice = &mut self.dice;
        let mut keys = format!(
            "name = 'c{number}', labels = {{ zone = '{}', tier = '{}' }}",
            dice.pick(&["a", "b", "c"]),
            dice.pick(&["gold", "gold", "lead"])
        );
        if !dice.one_in(4) {
            keys += &format!(", capacity = {{ cpu = {} }}", dice.pick(&["0", "2", "3", "5", "8", "12", "30"]));
        }
        keys +=
            dice.pick(&["", "", "", "", "", "", "", ", cordoned = true", ", taints = 'bad:NoSchedule'", ", apis = []"]);
        keys + if number > 1 && dice.one_in(10) { ", at = '12m'" } else { "" }
    }

    fn a_cluster(&mut self) -> String {
        format!("c{}", self.dice.between(1, self.clusters))
    }

    fn some_clusters(&mut self) -> String {
        match self.dice.between(0, 7) {
            0 => "'*'".to_owned(),
            1 | 2 => format!("['{}', '{}']", self.a_cluster(), self.a_cluster()),
            _ => format!("'{}'", self.a_cluster()),
        }
    }

    /// One of that many keys.
    fn policy_key(&mut self, which: u64) -> String {
        match which {
            0 => format!("clusters = {}", self.dice.pick(&["1", "1", "2", "2", "3", "'all'"])),
            1 => format!("mode = '{}'", self.dice.pick(&["duplicate", "duplicate", "divide"])),
            2 => format!("selector = '{}'", self.dice.pick(&["tier=gold", "zone!=a", "zone in (a,b)", ""])),
            3 => format!("only = {}", self.some_clusters()),
            4 => format!("max = {{ {} = {} }}", self.a_cluster(), self.dice.between(0, 3)),
            5 => format!("min = {{ {} = {} }}", self.a_cluster(), self.dice.between(1, 3)),
            6 => format!(
                "weights = {{ '*' = {}, {} = {} }}",
                self.dice.between(0, 2),
                self.a_cluster(),
                self.dice.between(0, 3)
            ),
            7 => format!("spread = {}", self.dice.pick(&["'zone'", "'zone'", "[]"])),
            8 => format!("apis = {}", self.dice.pick(&["'jobs.batch'", "'jobs.batch'", "[]"])),
            9 => format!("tolerations = {}", self.dice.pick(&["'bad'", "'bad:NoSchedule'", "[]"])),
            _ => format!(
                "budget = {}",
                self.dice.pick(&["{ min_available = 1 }", "{ max_unavailable = 1 }", "{ min_available = '50%' }"])
            ),
        }
    }

    fn workload(&mut self, number: u64) -> String {
        let mut keys = format!("name = 'w{number}', replicas = {}", self.dice.between(0, 8));
        keys += self.dice.pick(&[
            "",
            ", resources = { cpu = 1 }",
            ", resources = { cpu = 1 }",
            ", resources = { cpu = 2 }",
        ]);
        for which in 0..=10 {
            // A `min` above a `max` is refused.
            if self.dice.one_in(if which < 2 { 2 } else { 6 }) && !(which == 5 && keys.contains("max =")) {
                keys += &format!(", {}", self.policy_key(which));
            }
        }
        match self.dice.between(0, 5) {
            0 => keys + &format!(", placed = {{ c1 = {} }}", self.dice.between(1, 6)),
            1 => keys + ", at = '8m'",
            _ => keys,
        }
    }

    fn workspaces_and_requests(&mut self) -> String {
        let dice = &mut self.dice;
        format!(
            "shard = [{{ name = 's', count = 2, labels = {{ tier = 'gold' }}, capacity = {{ workspaces = {} }} }}]
workspace = [{{ name = 'space', count = 3{} }}]
purpose = [{{ name = 'p', tenancy = {} }}]
request = [{{ name = 'team/r', count = 3, purpose = 'p', randomize_name = {}{} }}]\n",
            dice.between(1, 4),
            dice.pick(&["", ", selector = 'tier=gold'"]),
            dice.between(1, 3),
            dice.one_in(3),
            dice.pick(&["", ", every = '4m'"]),
        )
    }

    fn lasts(&mut self) -> String {
        format!("for = '{}'", self.dice.pick(&["0s", "2s", "45s", "3m", "4m", "8m", "20m", "forever"]))
    }

    fn action(&mut self) -> String {
        let (clusters, lasts) = (self.some_clusters(), self.lasts());
        let workload =
            if self.dice.one_in(4) { "*".to_owned() } else { format!("w{}", self.dice.between(1, self.workloads)) };
        let on_clusters = |verb: &str, keys: &str| format!("'{verb}', cluster = {clusters}, {lasts}{keys}");
        let on_workload = |verb: &str, keys: &str| format!("'{verb}', workload = '{workload}'{keys}");
        match self.dice.between(0, 19) {
            0..=4 => on_clusters(
                self.dice.pick(&["cordon", "drain", "partition", "crash", "crash", "terminate", "upgrade"]),
                "",
            ),
            5 => format!("'lose', cluster = {clusters}"),
            6 => on_clusters("taint", self.dice.pick(&[", taints = 'bad:NoExecute'", ", taints = 'bad:NoSchedule'"])),
            7 => on_clusters(
                "label",
                self.dice.pick(&[", labels = { tier = 'lead' }", ", labels = { tier = 'gold', zone = 'a' }"]),
            ),
            8 => on_clusters("resize", &format!(", capacity = {{ cpu = {} }}", self.dice.between(0, 12))),
            9 => on_clusters("set_apis", ", apis = []"),
            10..=12 => on_workload("scale", &format!(", replicas = {}", self.dice.between(0, 12))),
            13..=15 => {
                let which = self
                    .dice
                    .pick(&["0", "0", "1", "2", "3", "4", "4", "5", "6", "7", "8", "9", "10"])
                    .parse()
                    .unwrap();
                on_workload(if which == 0 { "scale" } else { "edit" }, &format!(", {}", self.policy_key(which)))
            }
            16 | 17 => on_workload(self.dice.pick(&["evict", "evict", "delete", "create", "rebalance", "touch"]), ""),
            _ => {
                let fault = self.dice.pick(&[
                    "'restart'",
                    "'lag', delay = '0s..20s'",
                    "'api_errors', rate = 0.5",
                    "'api_errors', rate = 1",
                ]);
                let controller = self.dice.pick(&["", "", ", controller = 'scheduler'", ", controller = 'sync'"]);
                format!("{fault}{controller}, for = '{}'", self.dice.pick(&["0s", "1s", "20s", "1m"]))
            }
        }
    }

    fn other_action(&mut self) -> String {
        let (request, lasts) = (format!("'team/r-{}'", self.dice.between(1, 3)), self.lasts());
        let shard = self.dice.pick(&["shard = 's-1'", "shard = 's-2'", "shard = 's'"]);
        let target = if self.dice.one_in(2) { shard.to_owned() } else { format!("cluster_of = {request}") };
        match self.dice.between(0, 7) {
            0..=2 => format!(
                "'{}', {target}, {lasts}",
                self.dice.pick(&["cordon", "drain", "partition", "crash", "terminate"])
            ),
            3 => format!("'lose', {target}"),
            4 => format!("'label', {shard}, labels = {{ tier = 'lead' }}, {lasts}"),
            5 => format!("'{}', workspace = 'space-1'", self.dice.pick(&["evict", "delete", "create"])),
            _ => format!(
                "'{}', request = {request}",
                self.dice.pick(&["restore", "restore", "evict", "delete", "create"])
            ),
        }
    }
}

fn list(key: &str, entries: Vec<String>) -> String {
    format!("{key} = [\n{}]\n", entries.iter().map(|keys| format!("    {{ {keys} }},\n")).collect::<String>())
}
