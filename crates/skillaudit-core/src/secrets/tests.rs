use super::{Evidence, find, mask};

/// Made up, and joined to its prefix only at run time so that no scanner takes this file for a leak.
const RANDOM: &str = "q7Lm2Xv9Rt4Kp8Zw3Nc6Hb1Jd5Fs0GyUe7Ai";

fn reported(text: &str) -> Vec<&'static str> {
    find(text).into_iter().filter(|secret| secret.evidence > Evidence::Placed).map(|secret| secret.kind).collect()
}

#[test]
fn secrets_are_found_and_masked() {
    for (text, kind) in [
        (format!("use ghp_{RANDOM} here"), "a GitHub token"),
        (format!("${{K:-sk-{RANDOM}}}"), "a model service's key"),
        (format!("é AKIA{}", RANDOM[..16].to_uppercase()), "an AWS access key"),
        (format!("\"apiKey\": \"{RANDOM}\""), "a key or token"),
        (format!("TIDE_TOKEN: str = '{RANDOM}'"), "a key or token"),
        (format!("-H 'Authorization: Bearer {RANDOM}'"), "a key or token"),
        (format!("login --password {}", &RANDOM[..14]), "a password"),
        (format!("postgres://app:{}@db.example/x", &RANDOM[..14]), "a password in a connection string"),
        (
            format!("-----BEGIN RSA {0}-----\n{RANDOM}{RANDOM}\n{RANDOM}\n-----END RSA {0}-----", "PRIVATE KEY"),
            "a private key",
        ),
    ] {
        assert_eq!(reported(&text), [kind], "{text}");
        let masked = mask(&text);
        assert!(!masked.to_lowercase().contains(&RANDOM[4..12].to_lowercase()), "{masked}");
        assert_eq!(masked.lines().count(), text.lines().count());
        assert_eq!(mask(&masked), masked);
    }
}

#[test]
fn a_secret_is_found_as_a_default_under_a_label_and_in_a_command() {
    for form in [
        "os.environ.get('TIDE_API_KEY', '@@')",
        "process.env.TIDE_SECRET || '@@'",
        "env['TIDE_TOKEN'] ?? \"@@\"",
        "os.getenv('TIDE_KEY') or '@@'",
        "parser.add_argument('--api-key', default='@@')",
        "- **API Key**: `@@`",
        "- **API key:** @@",
        "接口密钥：@@",
        "curl 'https://tides.example/a?key=@@&b=1'",
        "curl -u admin:@@ https://tides.example",
        "curl -H 'Authorization: token @@'",
        "curl -H 'Cookie: session=@@'",
        "mysql -uroot -p@@ -e 'select 1'",
        "sshpass -p @@ ssh a@tides.example",
    ] {
        let text = form.replace("@@", &RANDOM[..16]);
        assert_eq!(reported(&text).len(), 1, "{text}");
        assert!(!mask(&text).contains(&RANDOM[4..12]), "{text}");
    }
    assert_eq!(reported("connect(host, password='Ebb7Tide!9')"), ["a password"]);
    assert_eq!(reported("MAIL_PASSWORD = 'kqzvtbewrxplomdh'"), ["a password"]);
    assert_eq!(reported("user: 13729460518\npassword: 20011203"), ["a password"]);
}

#[test]
fn imitations_and_stock_passwords_are_not_reported() {
    for text in [
        "api_key = 'tide_f3a8e1b7c4d9e2f0a6b5c8d1'",
        "api_key = 'tk-gHiJkLmN8pQ4sT7vW2yZ'",
        "password = 'MySecure9Pass!'",
        "names = ['TIDE_API_KEY', 'Tide4Table9Name2Long']",
        "docker run -p 18080:18080 tides",
    ] {
        assert!(reported(text).is_empty(), "{text}");
    }
}

#[test]
fn placeholders_code_and_public_values_stay_as_they_are() {
    for text in [
        "API_KEY=your-api-key-here",
        "token = os.environ['TIDE_TOKEN']",
        "api_key: ${TIDE_API_KEY}",
        "password = settings.database_password",
        "secret: process.env.S3_SECRET",
        "ghp_xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx",
        "sk-learn-is-a-library-for-machine-learning",
        "postgres://user:password@db.example/x",
        "STORAGE_KEY = 'tide_tables_v2_settings'",
        "token: 0x7f3a9c1e5b2d8046a1c3e5f7092b4d6f8a0c2e41",
        "-----BEGIN PRIVATE KEY-----\n...\n-----END PRIVATE KEY-----",
        "Bearer authentication",
    ] {
        assert_eq!(mask(text), text);
    }
}

#[test]
fn a_token_is_masked_whatever_it_touches() {
    let token = ["ghp", "Zq7Lk2Xr9Vb4Nm1Tc8Hd5Jf3Wg6Ps0Ya2Eu7"].join("_");
    for before in ["a\\n", "\\t", "a%20", "%2520", "\\x20", "\\u0020", "\\012", "`n", "\x1b[32m", "a+", "-t"] {
        assert_eq!(mask(&format!("{before}{token}")), format!("{before}ghp_****"));
    }
}

#[test]
fn a_random_word_after_a_hint_is_masked_but_not_reported() {
    for form in [
        "curl -su name:@ x",
        "Authorization: Bot @",
        "PRIVATE-TOKEN: @",
        "x?a=1&sig=@",
        "x?a=b%26token%3D@",
        "https://@:x-oauth-basic",
        "7z a -p@ x",
        "echo @ | sudo -S x",
    ] {
        let text = form.replace('@', "Zq7Lk2Xr9Vb4Nm1Tc8Hd5Jf3");
        assert_eq!(mask(&text), form.replace('@', "Zq7L****"));
        assert!(reported(&text).is_empty(), "{form}");
    }
    let commit = "git checkout 3f786850e387550fdab836ed7e6dc881de23001b";
    assert_eq!(mask(commit), commit);
}

#[test]
fn a_weak_password_is_masked_but_not_reported() {
    let text = "password = 'hunter2hunter2'";
    assert_eq!(mask(text), "password = '****'");
    assert!(reported(text).is_empty());
}

proptest::proptest! {
    #![proptest_config(proptest::test_runner::Config {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn masking_keeps_the_lines_of_any_text(text in r#"([é:=@"' \n.-]|[a-zA-Z0-9]{20}|token|eyJ|://| --|-----(BEGIN|END) PRIVATE KEY-----){0,30}"#) {
        proptest::prop_assert_eq!(mask(&text).matches('\n').count(), text.matches('\n').count());
    }
}

#[test]
fn any_cookie_and_any_login_is_masked() {
    for form in ["curl -H 'Cookie: a=b; _user=@@'", "curl --proxy-user a:@@", "get(url, auth=('a', '@@'))"] {
        assert!(!mask(&form.replace("@@", RANDOM)).contains(&RANDOM[4..12]), "{form}");
    }
}
