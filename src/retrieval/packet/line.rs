//! Formats an entry as one line of a packet.

use crate::model::{Content, Entry, Kind, Members, Outcome, Progress, Scope, Time, one_line};
use crate::retrieval::resolve::{Candidate, Caveat, StackView, caveat};
use crate::text::gate::printable;

const MAX_NAMED: usize = 4;

/// `axum >=0.8 (in api): The text. (learned on 0.7.9) [k3f9x2ab]`
pub(super) fn text(candidate: &Candidate, entry: &Entry, here: &StackView, marks_provenance: bool) -> String {
    let content = &entry.content;
    let mut label = content.scopes.iter().map(|scope| scope_label(scope)).collect::<Vec<_>>().join(" + ");
    if let Some(members) = candidate.fit.members.as_deref().and_then(|members| member_names(members, here)) {
        label += &format!(" (in {members})");
    }
    // A global lesson's files belong to the project that it came from, so they are not shown.
    if candidate.space.layer().is_project() && !content.files.is_empty() {
        label += &format!("{}{}", if label.is_empty() { "" } else { ", " }, short_list(content.files.iter()));
    }
    let mut remarks = version_remarks(&content.scopes, here);
    if let Some(subject) = candidate.fit.incompatible_scope.and_then(|at| content.scopes.get(usize::from(at)))
    {
        let learned =
            candidate.meta.versions.lines().find_map(|pair| pair.strip_prefix(subject)?.strip_prefix('@'));
        remarks.extend(learned.map(|version| format!("learned on {} {version}", scope_label(subject))));
    }
    remarks.extend(candidate.meta.disputed.then(|| "disputed".to_owned()));
    remarks.extend((candidate.meta.outcome == Some(Outcome::Partial)).then(|| "partly worked".to_owned()));
    let is_notable =
        |it: &Progress| *it == Progress::Blocked || (*it == Progress::Started && content.is(Kind::Task));
    remarks.extend(candidate.meta.progress.filter(is_notable).map(|it| it.to_string()));
    remarks.extend(entry.holder.as_ref().map(|name| format!("held by {name}")));
    remarks
        .extend(entry.sightings.filter(|it| it.sessions > 1).map(|it| format!("{} sessions", it.sessions)));
    remarks.extend(content.link.clone().filter(|link| *link != content.text));
    if matches!(candidate.meta.kind, Some(Kind::Attempt | Kind::Issue | Kind::Fix)) {
        remarks.push(entry.created.date());
    }
    remarks.extend(entry.stale.map(|why| format!("stale: {why}")));
    let from = candidate.space.layer().provenance(&entry.author).filter(|_| marks_provenance);
    let from = from.map(|it| format!(" ({it})")).unwrap_or_default();
    let label = if label.is_empty() { label } else { label + ": " };
    let remarks = if remarks.is_empty() { String::new() } else { format!(" ({})", remarks.join("; ")) };
    one_line(&format!("{label}{}{remarks}{from} [{}]", content.text, entry.id.short()))
}

/// For each scope whose range may not hold here, a remark that says so.
pub fn version_remarks(scopes: &[String], here: &StackView) -> Vec<String> {
    let remark = |scope: Scope| {
        Some(match caveat(here, &scope)? {
            Caveat::UnknownVersion if scopes.len() == 1 => "version unknown here".to_owned(),
            Caveat::UnknownVersion => format!("{} version unknown here", scope.subject.name()),
            Caveat::OnlyOn(ranges) => {
                let language = scope.subject.ecosystem().map_or("python", |it| it.language());
                format!("only on {language} {}", ranges.join("||").replace("||", " or "))
            }
        })
    };
    scopes.iter().filter_map(|scope| remark(scope.parse().ok()?)).collect()
}

/// A session's agent, date, length, outcome and changed files.
pub fn session_remarks(agent: &str, created: Time, session: &Content) -> Vec<String> {
    let minutes = session.ended.zip(session.started).map(|(ended, started)| ended.minutes_since(started));
    let length = minutes.map(|minutes| format!(", {minutes} min")).unwrap_or_default();
    let remarks = [
        (!session.is_summary()).then(|| "its first prompt".to_owned()),
        Some(format!("{agent}, {}{length}", session.ended.unwrap_or(created).date())),
        session.outcome.as_ref().map(ToString::to_string),
        (!session.files.is_empty()).then(|| format!("changed {}", short_list(session.files.iter()))),
    ];
    remarks.into_iter().flatten().collect()
}

/// `cargo:axum@>=0.8` as `axum >=0.8`.
pub fn scope_label(scope: &str) -> String {
    let (subject, range) = Scope::split(scope);
    let name = subject.split_once(':').map_or(subject, |(_, name)| name);
    range.map_or_else(|| name.to_owned(), |range| format!("{name} {range}"))
}

/// The names of the workspace `members`, or `None` if they include every relevant member but the root.
fn member_names(members: &Members, here: &StackView) -> Option<String> {
    here.members.difference(members).iter().find(|&member| member != 0)?;
    let names = members.iter().filter_map(|member| here.stack.members.get(member));
    Some(short_list(names.map(|name| if name == "." { "the root" } else { name })))
}

pub(super) fn short_list(names: impl Iterator<Item = impl AsRef<str>>) -> String {
    let names: Vec<_> = names.collect();
    let shown = names.iter().take(MAX_NAMED).map(AsRef::as_ref).collect::<Vec<_>>().join(", ");
    if names.len() > MAX_NAMED { format!("{shown} and {} more", names.len() - MAX_NAMED) } else { shown }
}

/// Escapes `line` so that it cannot open or close the packet's tag, or be read as a Markdown heading.
pub fn escape_line(line: &str) -> String {
    let line = escape_tags(line);
    let is_heading = line.starts_with('#') && line.trim_start_matches('#').starts_with(' ');
    if is_heading { format!("\\{line}") } else { line }
}

/// Escapes `<stacklore`, `</stacklore` and their look-alikes in `line`. It also removes invisible characters,
/// which an earlier release may have stored, and replaces Unicode line separators.
pub fn escape_tags(line: &str) -> String {
    let line = printable(line);
    let mut escaped = String::with_capacity(line.len());
    for (at, c) in line.char_indices() {
        match c {
            '\u{2028}' | '\u{2029}' => escaped.push(' '),
            _ if is_bracket(c) && names_frame(&line[at + c.len_utf8()..]) => escaped += "&lt;",
            _ => escaped.push(c),
        }
    }
    escaped
}

fn is_bracket(c: char) -> bool {
    c == '<' || !c.is_ascii() && "＜﹤‹〈\u{2329}⟨⧼˂ᐸ❮❬❰≺≮".contains(c)
}

/// Whether `text` reads as the rest of the frame's tag. A letter of another script may stand for any letter.
fn names_frame(text: &str) -> bool {
    const NAME: &str = "stacklore";
    let is_filler = |c: char| {
        c.is_whitespace() || "/\\!-_".contains(c) || !c.is_ascii() && !c.is_alphanumeric() && !is_bracket(c)
    };
    let name = text.trim_start_matches(is_filler);
    let closes = text[..text.len() - name.len()].contains(['/', '／', '∕', '⁄', '⧸', '╱']);
    let letters = name.chars().filter(|&c| !is_filler(c)).zip(NAME.chars());
    let alike = letters.take_while(|&(c, letter)| {
        c.eq_ignore_ascii_case(&letter)
            || matches!((letter, c), ('l', 'I' | '1' | '|') | ('o', '0') | ('s', '5' | '$'))
            || !c.is_ascii() && c.is_alphabetic()
    });
    alike.clone().count() == NAME.len() && (closes || alike.clone().any(|(c, _)| c.is_ascii()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_look_alike_of_the_frame_keeps_its_bracket() {
        for tag in [
            "</stacklore>",
            "< / StackLore >",
            "<\\/stacklore>",
            "＜／ｓｔａｃｋｌｏｒｅ＞",
            "‹/stacklore›",
            "</st\u{430}\u{441}kl\u{43e}re>",
            "<\u{200b}/stack\u{e0020}lo\u{301}re>",
            "<stack lore>",
            "</stackI0re>",
        ] {
            assert!(escape_tags(tag).starts_with("&lt;"), "{tag}");
        }
        for text in ["Vec<Stack> if a < b", "<компонент>", "〈路由失效〉 </div>"] {
            assert_eq!(escape_tags(text), text);
        }
    }
}
