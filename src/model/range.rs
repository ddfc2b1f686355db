//! Version ranges: one grammar for scopes, and the package managers' own for requirements.

use std::fmt;

use super::Ecosystem;
use super::version::{Version, WrittenVersion};

/// Longer than any real range. It bounds the work of matching one.
const MAX_LEN: usize = 256;

/// Alternatives, each a list of comparators that must all hold.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Range(Vec<Vec<Comparator>>);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
struct Comparator(Op, WrittenVersion);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Op {
    Series,
    Not,
    AtLeast,
    Above,
    AtMost,
    Below,
}

impl Op {
    fn symbol(self) -> &'static str {
        match self {
            Self::Series => "",
            Self::Not => "!=",
            Self::AtLeast => ">=",
            Self::Above => ">",
            Self::AtMost => "<=",
            Self::Below => "<",
        }
    }
}

/// Who wrote a range, and for which ecosystem.
#[derive(Clone, Copy)]
enum Dialect {
    /// In a scope, a bare version means its series in every ecosystem.
    Scope(Option<Ecosystem>),
    Manifest(Ecosystem),
}

impl Dialect {
    fn ecosystem(self) -> Option<Ecosystem> {
        match self {
            Self::Scope(ecosystem) => ecosystem,
            Self::Manifest(ecosystem) => Some(ecosystem),
        }
    }
}

/// The versions from `.0` up to, but not including, `.1`.
type Span = (Version, Version);

impl Range {
    /// Parses a range as people type it. `None` if it is not one.
    pub fn parse(text: &str) -> Option<Self> {
        Self::typed_for(text, None)
    }

    /// Like [`Self::parse`], with the meaning that `ecosystem` gives to `~` and to a version's suffix.
    pub fn typed_for(text: &str, ecosystem: Option<Ecosystem>) -> Option<Self> {
        // The plain form is stored and parsed again, and can be several times as long. Short ranges skip the cost.
        let fits = |range: &Self| text.len() < MAX_LEN / 8 || range.to_string().len() <= MAX_LEN;
        Self::parse_as(text, Dialect::Scope(ecosystem)).filter(fits)
    }

    /// Parses a manifest's requirement. `None` for a tag, a URL or anything else with no versions.
    pub fn from_requirement(text: &str, ecosystem: Ecosystem) -> Option<Self> {
        Self::parse_as(text, Dialect::Manifest(ecosystem))
    }

    fn parse_as(text: &str, dialect: Dialect) -> Option<Self> {
        if text.len() > MAX_LEN {
            return None;
        }
        // Maven puts a comma between alternative intervals.
        let alternatives = text.replace("||", "|").replace("],", "]|").replace("),", ")|");
        alternatives.split('|').map(|part| comparators(part, dialect)).collect::<Option<_>>().map(Self)
    }

    /// Whether it is `*`, which allows every version.
    pub fn is_any(&self) -> bool {
        self.0.iter().any(Vec::is_empty)
    }

    pub fn is_empty(&self) -> bool {
        self.spans().is_empty()
    }

    pub fn contains(&self, version: &Version) -> bool {
        let within = |&(from, to): &Span| from <= *version && *version < to;
        self.0.iter().any(|all| all.iter().all(|comparator| comparator.spans().iter().any(within)))
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        !intersect(&self.spans(), &other.spans()).is_empty()
    }

    /// Whether every version in `other` is in this range.
    pub fn covers(&self, other: &Self) -> bool {
        let mut own = self.spans();
        own.sort();
        let extend =
            |reached: Version, &(from, to): &Span| if from <= reached { reached.max(to) } else { reached };
        other.spans().into_iter().all(|(from, to)| own.iter().fold(from, extend) >= to)
    }

    /// The same for two spellings of a range, such as `^1.0.0` and `1`.
    pub fn spans(&self) -> Vec<Span> {
        let everything = vec![(Version::default(), Version::MAX)];
        let narrow = |spans: Vec<Span>, comparator: &Comparator| intersect(&spans, &comparator.spans());
        self.0.iter().flat_map(|all| all.iter().fold(everything.clone(), narrow)).collect()
    }
}

fn intersect(left: &[Span], right: &[Span]) -> Vec<Span> {
    let pairs = left.iter().flat_map(|a| right.iter().map(move |b| (a.0.max(b.0), a.1.min(b.1))));
    pairs.filter(|(from, to)| from < to).collect()
}

impl Comparator {
    fn spans(&self) -> [Span; 2] {
        let Self(op, bound) = *self;
        let (min, at, max) = (Version::default(), bound.version, Version::MAX);
        // A partial bound such as `1.2` stands for its whole series, `1.2.*`.
        let past = |exact: Version| if bound.is_partial() { bound.series_end() } else { exact };
        let nothing = (min, min);
        match op {
            Op::Series => [(at, bound.series_end()), nothing],
            Op::Not => [(min, at), (past(at.successor()), max)],
            Op::AtLeast => [(at, max), nothing],
            Op::Above => [(past(at.above()), max), nothing],
            Op::AtMost => [(min, past(at.successor())), nothing],
            Op::Below => [(min, at), nothing],
        }
    }
}

/// `[1.0,2.0)`, `(,2.0]` or `[1.5]`, as Maven and NuGet write them. Gradle also has `]1.0,2.0[`.
fn interval(text: &str, dialect: Dialect) -> Option<Vec<Comparator>> {
    let inner = text.strip_prefix(['[', '(', ']'])?.strip_suffix([']', ')', '['])?;
    let (from, to) = inner.split_once(',').unwrap_or((inner, inner));
    let lower = if text.starts_with('[') { Op::AtLeast } else { Op::Above };
    let upper = if text.ends_with(']') { Op::AtMost } else { Op::Below };
    let comparator = |(op, bound): (Op, &str)| {
        let bound = WrittenVersion::parse(bound, dialect.ecosystem())?;
        Some(Comparator(op, WrittenVersion { parts: bound.parts.max(3), ..bound }))
    };
    let bounds = [(lower, from), (upper, to)].into_iter().filter(|(_, bound)| !bound.trim().is_empty());
    bounds.map(comparator).collect::<Option<Vec<_>>>().filter(|all| !all.is_empty())
}

fn comparators(text: &str, dialect: Dialect) -> Option<Vec<Comparator>> {
    if text.trim_start().starts_with(['[', '(', ']']) {
        return interval(text.trim(), dialect);
    }
    if let Some((from, to)) = text.split_once(" - ") {
        // Whatever `<=` means in a manifest, this form takes the whole series of its end.
        return comparators(&format!(">={from},<={to}"), Dialect::Scope(dialect.ecosystem()));
    }
    let mut all = Vec::new();
    let mut rest = text.trim();
    loop {
        let (op, after) = rest.split_at(rest.find(|c| !"<>=!~^".contains(c))?);
        let after = after.trim_start();
        let (version, after) = after.split_at(after.find([',', ' ', '<', '>']).unwrap_or(after.len()));
        expand(op, version, dialect, &mut all)?;
        rest = after.trim_start_matches([',', ' ']);
        if rest.is_empty() {
            return Some(all);
        }
    }
}

/// Adds the plain comparators that `op` and `version` stand for.
fn expand(op: &str, version: &str, dialect: Dialect, all: &mut Vec<Comparator>) -> Option<()> {
    use Ecosystem::*;
    if let (Some(least), "", Dialect::Scope(_)) = (version.strip_suffix('+'), op, dialect)
        && !least.ends_with('.')
    {
        return expand(">=", least.trim_end_matches('+'), dialect, all);
    }
    let mut numbers = version;
    while let Some(shorter) = [".*", ".x", ".X", ".+"].iter().find_map(|any| numbers.strip_suffix(any)) {
        numbers = shorter;
    }
    if matches!(numbers, "*" | "x" | "X") {
        return matches!(op, "" | "=" | "==").then_some(());
    }
    let wildcard = numbers.len() < version.len();
    let mut bound = WrittenVersion::parse(numbers, dialect.ecosystem())?;
    let op = match dialect {
        _ if op == "~" && dialect.ecosystem() == Some(Composer) => "~=",
        Dialect::Manifest(Cargo) if op.is_empty() && !wildcard => "^",
        Dialect::Manifest(Go) if op.is_empty() => ">=",
        Dialect::Manifest(Nuget) if op.is_empty() && !wildcard => ">=",
        // To these, 2.0 is 2.0.0 and not the series.
        Dialect::Manifest(Pypi) if !wildcard && matches!(op, "==" | "!=" | ">" | "<=") => {
            bound.parts = bound.parts.max(3);
            op
        }
        Dialect::Manifest(Gem | Composer | Maven) if !wildcard && !op.starts_with(['~', '^']) => {
            bound.parts = bound.parts.max(if matches!(op, ">=" | "<") { 0 } else { 3 });
            // Their versions may have a fourth number or a patch, which an exact one leaves out.
            if matches!(op, "" | "=" | "==") {
                all.extend([Comparator(Op::AtLeast, bound), Comparator(Op::AtMost, bound)]);
                return Some(());
            }
            op
        }
        Dialect::Manifest(Cargo | Go | Npm | Pypi | Gem | Composer | Maven | Nuget) | Dialect::Scope(_) => op,
    };
    let mut up_to = |end| all.extend([Comparator(Op::AtLeast, bound), Comparator(Op::Below, end)]);
    match op {
        "^" => up_to(bound.next_incompatible()),
        "~" => up_to(bound.next_series(bound.parts.min(2))),
        "~=" | "~>" => up_to(bound.next_series((bound.parts - 1).max(1))),
        "" | "=" | "==" | "===" => all.push(Comparator(Op::Series, bound)),
        _ => {
            let plain = [Op::Not, Op::AtLeast, Op::Above, Op::AtMost, Op::Below];
            all.push(Comparator(plain.into_iter().find(|it| it.symbol() == op)?, bound));
        }
    }
    Some(())
}

/// The plain form, which is what is stored.
impl fmt::Display for Range {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_any() {
            return f.write_str("*");
        }
        let one = |Comparator(op, bound): &Comparator| format!("{}{bound}", op.symbol());
        let spell = |all: &Vec<Comparator>| all.iter().map(one).collect::<Vec<_>>().join(",");
        f.write_str(&self.0.iter().map(spell).collect::<Vec<_>>().join("||"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn holds(range: &str, version: &str) -> bool {
        Range::parse(range).unwrap().contains(&Version::parse(version).unwrap())
    }

    #[test]
    fn a_range_is_refused_if_its_stored_form_would_be() {
        for piece in ["~2", "[1]", "^0.0.1"] {
            let typed = |count| Range::parse(&vec![piece; count].join("|"));
            assert!(typed(10).is_some() && typed(36).is_none(), "{piece}");
            assert!((1..36).filter_map(typed).all(|it| Range::parse(&it.to_string()).is_some()), "{piece}");
        }
    }

    #[test]
    fn ranges_agree_with_the_package_managers() {
        let rows: Vec<serde_json::Value> =
            serde_json::from_str(include_str!("../../tests/fixtures/versions.json")).unwrap();
        assert!(rows.len() > 100);
        for row in rows {
            let (range, version) = (row["range"].as_str().unwrap(), row["version"].as_str().unwrap());
            let stored = Range::parse(range).unwrap().to_string();
            assert_eq!(holds(&stored, version), row["matches"], "{row}");
        }
    }

    #[test]
    fn order_and_requirements_agree_with_bundler_composer_maven_and_nuget() {
        #[derive(serde::Deserialize)]
        struct Answers {
            /// Ascending, with `=` between equal versions.
            order: String,
            /// Those that count as their release here, and not to the tool.
            qualified: String,
            /// The versions that each allows, of those that are not qualified.
            requirements: std::collections::BTreeMap<String, String>,
        }
        let all: std::collections::BTreeMap<Ecosystem, Answers> =
            serde_json::from_str(include_str!("../../tests/fixtures/version-order.json")).unwrap();
        assert_eq!(all.len(), 4);
        let mut wrong = Vec::new();
        for (ecosystem, Answers { order, qualified, requirements }) in all {
            let parse = |text| Version::parse_in(text, Some(ecosystem)).expect(text);
            let is_plain = |text: &str| !qualified.split(' ').any(|it| it == text);
            let ranked =
                order.split(' ').zip(0..).flat_map(|(equal, at)| equal.split('=').map(move |it| (it, at)));
            for ((a, a_rank), (b, b_rank)) in ranked.clone().flat_map(|a| ranked.clone().map(move |b| (a, b)))
            {
                let own = parse(a).cmp(&parse(b));
                if own != i32::cmp(&a_rank, &b_rank) && (own.is_ne() || is_plain(a) && is_plain(b)) {
                    wrong.push(format!("{ecosystem:?}: {a} is {own:?} than {b}"));
                }
            }
            for (requirement, allowed) in &requirements {
                let range = Range::from_requirement(requirement, ecosystem).expect(requirement);
                for (version, _) in ranked.clone().filter(|it| is_plain(it.0)) {
                    if range.contains(&parse(version)) != allowed.split(' ').any(|it| it == version) {
                        wrong.push(format!("{ecosystem:?}: {requirement} on {version}"));
                    }
                }
            }
        }
        assert_eq!(wrong, [""; 0]);
    }

    #[test]
    fn a_range_covers_another_only_without_a_gap() {
        let covers = |a, b| Range::parse(a).unwrap().covers(&Range::parse(b).unwrap());
        assert!(covers(">=2", "^2.1") && covers("3 || 2", ">=2.5,<3.5"));
        assert!(!covers(">=2", ">=1") && !covers("2 || 4", ">=2,<5"));
    }

    #[test]
    fn a_partial_bound_means_its_whole_series() {
        assert!(holds("<=0.8", "0.8.4") && !holds(">0.8", "0.8.4") && !holds("!=0.8", "0.8.4"));
    }

    #[test]
    fn typed_spellings_are_stored_plain() {
        for (typed, plain) in [
            ("^1.2", ">=1.2,<2"),
            ("^0.8.4", ">=0.8.4,<0.9"),
            ("~1.2.3", ">=1.2.3,<1.3"),
            ("~=1.4", ">=1.4,<2"),
            ("~=1.4.2", ">=1.4.2,<1.5"),
            ("1.x", "1"),
            ("5+", ">=5"),
            ("0.8.x+, <2 || 3.1+", ">=0.8,<2||>=3.1"),
            ("1.2.*", "1.2"),
            ("==2.0", "2.0"),
            (">= 4.1 , < 5", ">=4.1,<5"),
            (">=1 <2 || v3", ">=1,<2||3"),
            ("1.2 - 2", ">=1.2,<=2"),
        ] {
            assert_eq!(Range::parse(typed).unwrap().to_string(), plain);
        }
        for wrong in ["", ">=", "=>1", ">>1", "latest", "1 ||", ">=one", ">*"] {
            assert_eq!(Range::parse(wrong), None, "{wrong}");
        }
    }

    #[test]
    fn a_requirement_is_read_in_its_own_dialect() {
        let allows = |ecosystem, requirement, range| {
            Range::from_requirement(requirement, ecosystem).unwrap().overlaps(&Range::parse(range).unwrap())
        };
        assert!(allows(Ecosystem::Cargo, "1.2", ">=1.9") && !allows(Ecosystem::Cargo, "0.7", ">=0.8"));
        assert!(!allows(Ecosystem::Npm, "1.2", ">=1.9") && allows(Ecosystem::Npm, "^1.2", ">=1.9"));
        assert!(allows(Ecosystem::Pypi, ">2.0", "2.0") && !allows(Ecosystem::Pypi, "==2.0", ">=2.0.1"));
    }
}
