//! The shapes of secrets: a kind, literals that every match contains, a regex, and a sample that a test runs.
//!
//! In a sample, `«»` surround the secret, and `‹a8›` stands for eight random letters and digits
//! (`h` hexadecimal, `U` capitals, `d` digits), so that nothing here looks like a real key.

use std::sync::OnceLock;

pub struct Pattern {
    pub kind: &'static str,
    /// Every match contains one of these.
    pub literals: &'static [&'static str],
    /// The [`characters`] that all the literals share, which are quicker to check than the literals.
    pub shared: u128,
    /// The regex. The secret is group 1, or else the whole match. A leading `<` means "not inside a word".
    pub source: &'static str,
    pub compiled: OnceLock<regex_lite::Regex>,
    #[cfg_attr(not(test), expect(dead_code, reason = "only tests read the sample"))]
    pub sample: &'static str,
}

const fn pattern(
    kind: &'static str,
    literals: &'static [&'static str],
    source: &'static str,
    sample: &'static str,
) -> Pattern {
    let (mut shared, mut index) = (u128::MAX, 0);
    while index < literals.len() {
        shared &= characters(literals[index].as_bytes());
        index += 1;
    }
    Pattern { kind, literals, shared, source, compiled: OnceLock::new(), sample }
}

/// A set of ASCII characters, one bit each.
pub const fn characters(mut bytes: &[u8]) -> u128 {
    let mut set = 0;
    while let [first, rest @ ..] = bytes {
        set |= 1 << (*first & 0x7f);
        bytes = rest;
    }
    set
}

/// Secrets within one word. Where two start together, the first row names the kind.
#[rustfmt::skip]
pub static KEYS: [Pattern; 60] = [
    pattern("aws-key", &["AKIA", "ASIA", "ABIA", "ACCA"], r"A(?:KIA|SIA|BIA|CCA)[A-Z0-9]{16,}", "«AKIA‹U16›»"),
    pattern("aws-key", &["ABSK"], r"ABSK[A-Za-z0-9+/]{60,}=*", "«ABSK‹a110›»"),
    pattern("github-token", &["ghp_", "gho_", "ghu_", "ghs_", "ghr_"], r"gh[pousr]_[A-Za-z0-9]{20,}", "«ghp_‹a36›»"),
    pattern("github-token", &["github_pat_"], r"github_pat_[A-Za-z0-9]{16}\w*", "«github_pat_‹a22›_‹a59›»"),
    pattern("gitlab-token", &["glpat-"], r"glpat-[\w-]{18,}(?:\.[0-9a-z]{2}\.[0-9a-z]{9})?", "«glpat-‹a20›»"),
    pattern("gitlab-token", &["gldt-", "glrt-", "glptt-", "glcbt-", "gloas-", "glagent-"],
        r"gl(?:dt|rt|ptt|cbt|oas|agent)-[\w-]{20,}", "«glrt-‹a24›»"),
    pattern("anthropic-key", &["sk-ant-"], r"sk-ant-[a-z]+[0-9]{2}-[\w-]{8,}", "«sk-ant-api03-‹a40›_‹a52›-AA»"),
    pattern("anthropic-key", &["sk-ant-"], r"<sk-ant-[\w-]{20,}", "«sk-ant-‹a40›»"),
    pattern("openrouter-key", &["sk-or-v1-"], r"sk-or-v1-[A-Za-z0-9]{32,}", "«sk-or-v1-‹h64›»"),
    pattern("openai-key", &["sk-"], r"<sk-(?:(?:proj|svcacct|admin|None)-[\w-]{20,}|[A-Za-z0-9]{20}[\w-]*)", "«sk-‹a48›»"),
    pattern("openai-key", &["sk-"], r"sk-(?:(?:proj|svcacct|admin)-[\w-]{48,}|[A-Za-z0-9]{20}T3BlbkFJ[\w-]+)",
        "key«sk-proj-‹a40›_‹a60›»"),
    pattern("google-key", &["AIza"], r"AIza[\w-]{30,}", "«AIza‹a35›»"),
    pattern("google-secret", &["GOCSPX-"], r"GOCSPX-[\w-]{20,}", "«GOCSPX-‹a28›»"),
    pattern("google-token", &["ya29."], r"ya29\.(?:[a-z]\.)?[\w-]{20,}", "«ya29.‹a90›»"),
    pattern("google-token", &["1//0"], r"<1//0[\w-]{40,}", "«1//0‹a90›»"),
    pattern("slack-token", &["xox", "xapp-"], r"(?:xox[abceoprs]|xapp)-[A-Za-z0-9-]{10,}", "«xoxb-‹d12›-‹d13›-‹a24›»"),
    pattern("stripe-key", &["k_live_", "k_test_"], r"<[sr]k_(?:live|test)_[A-Za-z0-9]{16,}", "«rk_test_‹a16›»"),
    pattern("stripe-key", &["k_live_", "k_test_"], r"[sr]k_(?:live|test)_[A-Za-z0-9]{24,}", "key«sk_live_‹a24›»"),
    pattern("stripe-secret", &["whsec_"], r"whsec_[A-Za-z0-9+/]{20,}=*", "«whsec_‹a32›»"),
    pattern("npm-token", &["npm_"], r"npm_[A-Za-z0-9]{30,}", "«npm_‹a36›»"),
    pattern("pypi-token", &["pypi-Ag"], r"pypi-Ag[\w-]{30,}", "«pypi-Ag‹a120›»"),
    pattern("crates-token", &["cio"], r"<cio[A-Za-z0-9]{32,}", "«cio‹a32›»"),
    pattern("rubygems-key", &["rubygems_"], r"rubygems_[0-9a-f]{48,}", "«rubygems_‹h48›»"),
    pattern("docker-token", &["dckr_"], r"dckr_[po]at_[\w-]{20,}", "«dckr_pat_‹a27›»"),
    pattern("huggingface-token", &["hf_"], r"hf_[A-Za-z0-9]{30,}", "«hf_‹a34›»"),
    pattern("groq-key", &["gsk_"], r"gsk_[A-Za-z0-9]{40,}", "«gsk_‹a52›»"),
    pattern("xai-key", &["xai-"], r"xai-[A-Za-z0-9]{60,}", "«xai-‹a80›»"),
    pattern("perplexity-key", &["pplx-"], r"pplx-[A-Za-z0-9]{40,}", "«pplx-‹a48›»"),
    pattern("replicate-token", &["r8_"], r"<r8_[A-Za-z0-9]{37,}", "«r8_‹a37›»"),
    pattern("sendgrid-key", &["SG."], r"SG\.[\w-]{20,}\.[\w-]{20,}", "«SG.‹a22›.‹a43›»"),
    pattern("twilio-key", &["SK"], r"SK[0-9a-f]{32,}", "«SK‹h32›»"),
    pattern("mailchimp-key", &["-us"], r"<[0-9a-f]{32}-us[0-9]{1,2}\b", "«‹h32›-us14»"),
    pattern("azure-secret", &["Q~"], r"[\w~.]{3}[0-9]Q~[\w~.-]{31,34}", "«‹a3›8Q~‹a34›»"),
    pattern("azure-key", &["JQQJ99"], r"[A-Za-z0-9]{52}JQQJ99[A-Za-z0-9]{18,}=*", "«‹a52›JQQJ99‹a26›»"),
    pattern("digitalocean-token", &["_v1_"], r"do[opr]_v1_[0-9a-f]{40,}", "«dop_v1_‹h64›»"),
    pattern("telegram-token", &[":AA"], r"[0-9]{6,}:AA[\w-]{30,}", "https://chat.example/bot«‹d10›:AA‹a33›»/getMe"),
    pattern("shopify-token", &["shp"], r"shp(?:at|ca|pa|ss)_[0-9a-fA-F]{32,}", "«shpat_‹h32›»"),
    pattern("square-token", &["sq0"], r"sq0(?:atp|csp)-[\w-]{22,}", "«sq0atp-‹a22›»"),
    pattern("vault-token", &["hvs.", "hvb."], r"hv[sb]\.[A-Za-z0-9]{8}[\w-]{16,}", "«hvs.‹a90›»"),
    pattern("terraform-token", &[".atlasv1."], r"[A-Za-z0-9]{14}\.atlasv1\.[\w=-]{40,}", "«‹a14›.atlasv1.‹a67›»"),
    pattern("atlassian-token", &["ATATT3"], r"ATATT3[\w=-]{40,}", "«ATATT3‹a180›»"),
    pattern("databricks-token", &["dapi"], r"dapi[0-9a-f]{32,}", "«dapi‹h32›»"),
    pattern("doppler-token", &["dp."], r"dp\.(?:pt|st|sa|ct)\.(?:[\w-]+\.)?[A-Za-z0-9]{40,}", "«dp.pt.‹a43›»"),
    pattern("grafana-token", &["glsa_", "glc_"], r"gl(?:sa|c)_[A-Za-z0-9+/]{32}[\w+/=]*", "«glsa_‹a32›_‹h8›»"),
    pattern("linear-key", &["lin_api_"], r"lin_api_[A-Za-z0-9]{32,}", "«lin_api_‹a40›»"),
    pattern("netlify-token", &["nfp_"], r"nfp_[A-Za-z0-9]{36,}", "«nfp_‹a36›»"),
    pattern("notion-token", &["ntn_"], r"ntn_[A-Za-z0-9]{40,}", "«ntn_‹a46›»"),
    pattern("planetscale-token", &["pscale_"], r"pscale_(?:pw|tkn|oauth)_[\w-]{32,}", "«pscale_pw_‹a43›»"),
    pattern("postman-key", &["PMAK-"], r"PMAK-[0-9a-f]{24}-[0-9a-f]{34,}", "«PMAK-‹h24›-‹h34›»"),
    pattern("sentry-token", &["sntry"], r"sntry[su]_[\w+/=]{40,}", "«sntryu_‹h64›»"),
    pattern("supabase-key", &["sbp_", "sb_secret_"], r"sbp_[0-9a-f]{40,}|sb_secret_[\w-]{22,}", "«sbp_‹h40›»"),
    pattern("tailscale-key", &["tskey-"], r"tskey-[a-z]+-[A-Za-z0-9]+-[A-Za-z0-9]{20,}", "«tskey-auth-‹a12›-‹a32›»"),
    pattern("jwt", &["eyJ"], r"eyJ[\w-]{8,}=*\.(?:eyJ[\w=-]*|[\w=-]{8,})(?:\.[\w-]+(?:\.[\w-]{12,})*)?", "«eyJ‹a30›.eyJ‹a60›.‹a43›»"),
    pattern("discord-token", &[".G", ".X", ".Y"], r"<[MNO][DTjz][\w-]{22,26}\.[GXY][\w-]{5}\.[\w-]{27,}", "«MT‹a24›.G‹a5›.‹a38›»"),
    pattern("webhook", &["hooks.slack.com/"], r"hooks\.slack\.com/[a-z]+/([A-Z0-9]+/[\w/]{16,})",
        "https://hooks.slack.com/services/«T‹U8›/B‹U8›/‹a24›»"),
    pattern("webhook", &["/api/webhooks/"], r"/api/webhooks/[0-9]+/([\w-]{30,})", "https://discord.com/api/webhooks/‹d18›/«‹a68›»"),
    pattern("webhook", &["/webhookb2/"], r"/webhookb2/([\w@/-]{40,})", "https://a.webhook.office.com/webhookb2/«‹h32›@‹h32›/‹h32›»"),
    pattern("webhook", &["hooks.zapier.com/"], r"/hooks/catch/([0-9]+/\w+)", "https://hooks.zapier.com/hooks/catch/«‹d7›/‹a7›»"),
    pattern("private-key", &["AGE-SECRET-KEY-"], r"AGE-SECRET-KEY-1[A-Z0-9]{50,}", "«AGE-SECRET-KEY-1‹U58›»"),
    // A key block in base64, as in a kubeconfig: the header, then PRIVATE, RSA, EC or OPENSSH.
    pattern("private-key", &["LS0tLS1CRUdJTi"], r"LS0tLS1CRUdJTiB(?:QUklW|SU0EgUFJJ|FQyBQUklW|PUEVOU1NI)[A-Za-z0-9+/]+=*",
        "«LS0tLS1CRUdJTiB‹›QUklW‹a200›»"),
];

/// Secrets that are recognised by the words around them.
#[rustfmt::skip]
pub static PHRASES: [Pattern; 15] = [
    // A whole block, however its lines are broken, quoted or indented.
    pattern("private-key", &["PRIVATE KEY"], concat!(
        r"-{4,5} ?BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-{4,5}(?:\r?\n|\\[nr]|(?:-?[^-])*?[A-Za-z0-9+/]{12})",
        r"(?:-?[^-])*-+ ?END [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-*"),
        "«-----BEGIN RSA ‹›PRIVATE KEY-----\n‹a64›\n‹a6›==\n-----END RSA ‹›PRIVATE KEY-----»\nnext"),
    // A block that lost its end: the armour's headers, the full lines, and a last short one.
    pattern("private-key", &["PRIVATE KEY"], concat!(
        r"-*BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-+(?:(?:\s|\\+[nr])+[A-Z][A-Za-z]*(?:-[A-Za-z]+)?: [^\n\\]{1,80})*",
        r#"(?:(?:[\s"',>#-]|\\+[nr])*(?:[A-Za-z0-9+/=]{16,}|MI[A-Za-z0-9+/]{3,}))+"#,
        r"(?:(?:\r?\n *|\\+n)[A-Za-z0-9+/=]+(?:\.\.\.|…|$))?"),
        "«-----BEGIN ‹›PRIVATE KEY-----\n‹a64›\n‹a20›»\nand then it failed"),
    // A block that lost its start.
    pattern("private-key", &["PRIVATE KEY"],
        r"(?:[A-Za-z0-9+/=]{40,}(?:\s|\\+[nr])+)+(?:[A-Za-z0-9+/=]+(?:\s|\\+[nr])+)?-+END [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-*",
        "it ends in «‹a64›\n‹a10›\n-----END ‹›PRIVATE KEY-----»"),
    pattern("private-key", &["Private-Lines:"], r"Private-Lines: [0-9]+\s+([A-Za-z0-9+/=]{16,}(?:\s+[A-Za-z0-9+/=]{8,})*)",
        "Private-Lines: 2\n«‹a64›\n‹a24›»\nPrivate-MAC"),
    // After the header's name, anything but a plain word or a variable is the credential.
    pattern("authorization", &["uthorization", "UTHORIZATION"], concat!(
        r#"(?i:authorization)[\\"'\]]* ?[:=,] ?[\\"'\[]*(?i:bearer|basic|token|bot|apikey|api-key|negotiate) +"#,
        r"((?:[\w.~+/-]*[0-9][\w.~+/-]*[\w+/]|[\w+/-]{3,}[0-9=]|[\w+/]*[a-z][A-Z][\w+/]*[a-z][A-Z][\w+/]*",
        r"|[\w-]{15,}|\w+\.\w+\.\w+)=*)"),
        "Authorization: Basic «‹a22›==»"),
    pattern("authorization", &["earer ", "EARER "], concat!(
        r"(?i:bearer) +((?:[\w.~+/-]{11,}[0-9][\w.~+/-]*[\w+/]|[\w.~+/-]*[0-9][\w.~+/-]{10,}[\w+/]",
        r"|[\w-]{11,}[0-9]|[A-Za-z]{32,})=*)"),
        "sent Bearer «‹a20›7‹a9›»."),
    pattern("cookie", &["ookie: "], r#"[Cc]ookie: (?:[\w.-]+=[^\s;]{0,15}; )*[\w.-]+=([\w%+/=.:-]{16,}(?:; [\w.-]+=[\w%+/=.:-]{16,})*)"#,
        "Set-Cookie: session=«‹a32›»; Path=/"),
    pattern("password", &["curl "], r#"curl [^\n|]*?(?:-u ?|--user[ =])["']?[\w.@$-]+:([^\s"'`]+)"#, "curl -s -u admin:«‹a9›» localhost"),
    pattern("password", &["mysql", "mariadb"], r#"(?:mysql|mariadb)[a-z]* (?:[^\n|;&]*? )?-p["']?([^\s"'`]{4,})"#, "mysql -u root -p«‹a9›» shop"),
    pattern("password", &["docker login", "sshpass", "redis-cli"],
        r#"(?:docker login (?:[^\n|;&]*? )?-p|sshpass -p|redis-cli (?:[^\n|;&]*? )?-a) ?["']?([^\s"'`]{4,})"#,
        "docker login -u ci -p «‹a9›» registry.example"),
    pattern("password", &["PASSWORD '", "password '", "IDENTIFIED BY", "identified by"],
        r"(?i:(?:with|login|encrypted|user \w+) password|identified by) '([^'\n]+)'", "CREATE USER app WITH PASSWORD '«‹a9›»';"),
    pattern("password", &["ENV "], r#"ENV \w*(?:PASSWORD|SECRET|TOKEN|API_KEY) +["']?([^\s"'=]{6,})"#, "ENV DB_PASSWORD «‹a9›»"),
    pattern("password", &["assword is ", "assword was "], r#"assword (?:is|was) ["'`]?([A-Za-z][\w@$!#]+[0-9][\w@$!#]*)"#,
        "The password is «w‹a6›7»."),
    pattern("password", &["machine "], r"machine \S+\s+login \S+\s+password (\S+)", "machine a.example login me password «‹a9›»"),
    pattern("password", &["@tcp(", "@unix("], r#"\w:([^\s"'`:]+)@(?:tcp|unix)\("#, "app:«‹a9›»@tcp(db:3306)/shop"),
];
