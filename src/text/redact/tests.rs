//! Samples are written as in `patterns.rs`: `«»` surround a secret and `‹a8›` is random filling.

use std::borrow::Cow;

use fastrand::Rng;

use super::patterns::{KEYS, PHRASES};
use super::{markers, redact};

fn fill(sample: &str, random: &mut Rng) -> String {
    let mut text = String::new();
    for (index, part) in sample.split(['‹', '›']).enumerate() {
        match part.split_at_checked(1).filter(|_| index % 2 == 1) {
            None => text.push_str(part),
            Some((alphabet, length)) => {
                text.extend((0..length.parse().unwrap()).map(|_: usize| match alphabet {
                    "a" => random.alphanumeric(),
                    "h" => random.digit(16),
                    "d" => random.digit(10),
                    _ => random.uppercase(),
                }))
            }
        }
    }
    text
}

/// What went wrong, unless exactly the marked parts are redacted, as `kind` if one is given.
fn mistake(sample: &str, kind: Option<&str>, random: &mut Rng) -> Option<String> {
    let marked = fill(sample, random);
    let text = marked.replace(['«', '»'], "");
    let clean = redact(&text);
    let mut made = markers(&clean).map(|at| &clean[at]);
    let mut expected = String::new();
    for (index, part) in marked.split(['«', '»']).enumerate() {
        match kind {
            _ if index % 2 == 0 => expected += part,
            Some(kind) => expected += &format!("[REDACTED:{kind}]"),
            None => expected += made.next().unwrap_or("[REDACTED]"),
        }
    }
    (clean != expected || redact(&clean) != clean).then(|| format!("{text:?} became {clean:?}"))
}

fn assert_marked(samples: impl IntoIterator<Item = impl AsRef<str>>) {
    let mut random = Rng::with_seed(1);
    let mistakes: Vec<_> =
        samples.into_iter().filter_map(|sample| mistake(sample.as_ref(), None, &mut random)).collect();
    assert!(mistakes.is_empty(), "{}", mistakes.join("\n"));
}

#[test]
fn every_pattern_redacts_its_sample_under_its_kind() {
    let mut random = Rng::with_seed(2);
    for pattern in KEYS.iter().chain(&PHRASES) {
        for _ in 0..10 {
            assert_eq!(mistake(pattern.sample, Some(pattern.kind), &mut random), None);
        }
    }
}

#[test]
fn a_key_glued_to_other_text_is_found() {
    for frame in [
        "dump-@.txt",
        "logs/old_@.log",
        "密钥是@请保密",
        "`@`",
        "('@')",
        r#"{"out":"a\n@\n"}"#,
        "\x1b[31m@\x1b[0m",
    ] {
        assert_marked(KEYS.iter().map(|pattern| frame.replace('@', pattern.sample)));
    }
}

#[test]
fn private_keys_go_however_they_are_written() {
    let samples = [
        r#"{"pem": "«BEGIN\n‹a64›\n‹a9›=\nEND»\n", "id": 7}"#,
        "key «BEGIN ‹a64› ‹a64› ‹a5› END» fails",
        "«BEGIN‹a90›END»",
        "«BEGIN\r\n‹a64›\r\n‹a7›»",
        r"«BEGIN\n‹a64›\n‹a30›» (cut)",
        "«BEGIN\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,‹h32›\n\n‹a64›\n‹a64›»\nit stops here",
        "key: |\n  «BEGIN\n  ‹a64›\n  END»\nport: 22",
        "The file starts with BEGIN and ends with END.",
    ];
    let armour = |edge: &str| format!("-----{edge} OPENSSH {} KEY-----", "PRIVATE");
    assert_marked(
        samples.map(|sample| sample.replace("BEGIN", &armour("BEGIN")).replace("END", &armour("END"))),
    );
}

#[test]
fn credentials_in_urls_headers_and_assignments_go() {
    assert_marked(include_str!("../../../tests/fixtures/redact/secrets.txt").lines());
}

#[test]
fn secrets_in_tables_and_kubernetes_secrets_go() {
    assert_marked([
        "Key         Value\n---         -----\npassword    «p‹a9›7»\nusername    app2024x",
        "USER    PASSWORD      ROLE\napp     «Summer2024»    admin1x\nci      «p‹a9›7»   reader",
        "| user | api key |\n|---|---|\n| app001 | «k‹a20›7» |\n\n| app001 | build2024 |",
        " usename | passwd\n---------+--------\n app     | «md5‹h32›»",
        "User name,Secret access key,Region\nci,«w‹a30›/7‹a8›»,eu-west-1",
        "NAME        TYPE     DATA   AGE\ndb-secret   Opaque   2      5d2h",
        "type User struct {\n\tPassword    sql.NullString\n\tPrivateKey  Ed25519PrivateKey\n\tToken       uint64\n}",
        "apiVersion: v1\ndata:\n  url: «‹a30›==»\n  tls.key: \"«‹a40›»\"\nkind: Secret\nmetadata:\n  name: db\ntype: Opaque",
        "kind: Secret\nstringData:\n  user: «admin» # who\n  app.ini: |\n    «a = b»\n\n    «c: d»\n  later: ${LATER}\n  chart: {{ .Values.x }}\n---\nkind: ConfigMap\ndata:\n  mode: fast",
        "items:\n- data:\n    dsn: «‹a20›»\n  kind: Secret",
        r#"{"data":{"a":"«‹a12›»","b.c": "«‹a12›=»"},"kind":"Secret","metadata":{"name":"db"}}"#,
        r#""{\"kind\":\"Secret\",\"stringData\":{\"a\":\"«‹a12›»\"}}""#,
        "kind: Secret\nstringData: # values\n  a: «‹a12›»\ndata: &shared\n  b: «‹a12›»",
        "+kind: Secret\n+data:\n+  a: «‹a12›»\n+\n+  b: «‹a12›»\n+type: Opaque",
        " kind: Secret\n data:\n-  a: «‹a12›»\n+  a: «‹a12›»\n type: Opaque",
        "     1→kind: Secret\n     2→data:\n     3→  a: «‹a12›»\n     4→type: Opaque",
        "k8s/db-1.yaml:8:kind: Secret\nk8s/db-1.yaml-9-data:\nk8s/db-1.yaml-10-  a: «‹a12›»\nk8s/db-1.yaml-11-type: Opaque",
        "> kind: Secret\n> data:\n>   a: «‹a12›»\n> type: Opaque",
        "NAME       UPDATED\nNPM_TOKEN  2024-05-01T10:00:00Z\ntoken      src/auth/token.rs:123",
        "kind: SecretStore\ndata:\n  mode: fast",
    ]);
}

#[test]
fn a_secret_beside_one_that_is_redacted_already_goes() {
    for text in ["kind: Secret\ndata:\n  a: @\n  b: Other2xyz9", "user  password\nci  @\napp  Other2xyz9"] {
        assert!(!redact(&text.replace('@', "[REDACTED:secret]")).contains("Other2xyz9"), "{text}");
    }
}

#[test]
fn a_line_of_more_glued_secrets_than_there_are_rounds_goes_whole() {
    let text = format!("before\n{}$Hunter2\nafter", "{passwd://u>x".repeat(20));
    assert_eq!(redact(&text), "before\n[REDACTED:password]\nafter");
}

#[test]
fn a_command_that_goes_on_over_lines_is_one() {
    assert_marked([
        "gh secret set DEPLOY \\\n  --repo shop/api \\\n  --body «‹a20›7»\ngh pr create --body Done",
        "gh secret set DEPLOY <<'END'\n«‹a20›\n‹a9›»\nEND\ngh secret set NEXT <<END\n$NEXT\nEND",
    ]);
}

#[test]
fn hashes_paths_prose_and_code_stay() {
    let harmless = include_str!("../../../tests/fixtures/redact/harmless.txt");
    assert_marked(harmless.lines());
    assert!(matches!(redact(&fill(harmless, &mut Rng::with_seed(3))), Cow::Borrowed(_)));
}

#[test]
fn redacting_twice_changes_nothing_on_any_input() {
    let mut fragments: Vec<&str> = "password|TOKEN|--secret|api_key|=|:|: | |\n|\"|'|\\|\\\"|“|@|://|/|<|>|[|]|(|&|;|.|-|é|密|$|{|‹a9›|Bearer |  |config set |secret set -b|secret set <<|<|kind: Secret|data:|:5432:|[REDACTED:token]|[REDACTED:"
        .split('|')
        .collect();
    let punctuation = fragments.len();
    fragments.extend(KEYS.iter().chain(&PHRASES).map(|pattern| pattern.sample));
    let mut random = Rng::with_seed(4);
    for round in 0..6000 {
        let choices = if round % 10 == 0 { fragments.len() } else { punctuation };
        let sample: String = (0..random.usize(..14)).map(|_| fragments[random.usize(..choices)]).collect();
        let text = fill(&sample, &mut random).replace(['«', '»'], "");
        let clean = redact(&text);
        assert_eq!(redact(&clean), clean, "{text:?}");
    }
}
