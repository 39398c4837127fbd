//! Values as people type them, in a flag or a file.

use std::time::Duration;

use jiff::civil::Date;

/// Bytes, or a number with KB, MB or GB. Units count in 1024s however they are spelled.
pub fn parse_size(text: &str) -> Result<u64, String> {
    let lower = text.trim().to_ascii_lowercase();
    let (number, unit) = lower.split_at(lower.find(|c: char| c.is_alphabetic()).unwrap_or(lower.len()));
    let scale = match unit {
        "" | "b" => Some(1u64),
        "k" | "kb" | "kib" => Some(1 << 10),
        "m" | "mb" | "mib" => Some(1 << 20),
        "g" | "gb" | "gib" => Some(1 << 30),
        _ => None,
    };
    let bytes = number.trim().parse::<f64>().ok().zip(scale).map(|(number, scale)| number * scale as f64);
    let bytes = bytes.filter(|bytes| (1.0..=(1u64 << 50) as f64).contains(bytes));
    bytes.map(|bytes| bytes as u64).ok_or_else(|| "expected a size above zero, such as 500KB, 20MB or 1GB".to_owned())
}

pub fn parse_seconds(text: &str) -> Result<Duration, String> {
    let seconds = text.trim().parse::<f64>().ok().filter(|seconds| (0.001..=86_400.0).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or_else(|| "expected seconds, from 0.001 to 86400".to_owned())
}

pub(super) fn parse_count(text: &str) -> Result<usize, String> {
    text.parse().map_err(|_| "expected a whole number".to_owned())
}

pub fn parse_date(text: &str) -> Result<Date, String> {
    Date::strptime("%Y-%m-%d", text)
        .ok()
        .filter(|date| date.year() >= 1000)
        .ok_or_else(|| "expected a date as year-month-day, such as 2030-01-31".to_owned())
}

/// Whether a last day, counted in UTC, is over.
pub(crate) fn is_past(last: Date) -> bool {
    last < jiff::tz::Offset::UTC.to_datetime(jiff::Timestamp::now()).date()
}

/// A host in lower case. `*.` in front changes nothing, since subdomains always count.
pub fn parse_host(text: &str) -> Result<String, String> {
    let host = text.trim().trim_start_matches("*.").trim_matches('.').to_lowercase();
    let is_name = host
        .split('.')
        .all(|label| !label.is_empty() && label.chars().all(|c| c.is_alphanumeric() || matches!(c, '-' | '_')));
    if is_name || host.parse::<std::net::IpAddr>().is_ok() {
        Ok(host)
    } else {
        Err("expected a host such as api.example.com, with no scheme, port or path".to_owned())
    }
}

/// A glob with `/` between names, on every system.
pub fn parse_glob(text: &str) -> Result<String, String> {
    let glob = Some(text.trim().replace('\\', "/")).filter(|glob| !glob.is_empty()).ok_or("expected a glob")?;
    skillaudit_core::check_glob(&glob).map_err(|error| error.to_string())?;
    Ok(glob)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_take_any_usual_spelling() {
        for (text, bytes) in [("512", 512), ("2k", 2048), ("1.5 MB", 3 << 19), ("1GiB", 1 << 30)] {
            assert_eq!(parse_size(text), Ok(bytes));
        }
        for text in ["", "0", "-1MB", "MB", "1,5MB", "10 apples", "nan", "99999999GB"] {
            assert!(parse_size(text).is_err(), "{text}");
        }
    }

    #[test]
    fn a_host_is_only_a_host() {
        assert_eq!(parse_host("*.Corp.Example.").as_deref(), Ok("corp.example"));
        assert!(
            ["*", "", "https://a.example", "a.example/x", "a.example:8080"]
                .iter()
                .all(|text| parse_host(text).is_err())
        );
    }

    #[test]
    fn an_ambiguous_date_is_refused() {
        assert_eq!(parse_date("2030-02-01"), Ok(jiff::civil::date(2030, 2, 1)));
        assert!(["01/02/2030", "01-02-30", "2030-02-30"].iter().all(|text| parse_date(text).is_err()));
    }

    #[test]
    fn seconds_are_positive_and_finite() {
        assert_eq!(parse_seconds("0.5"), Ok(Duration::from_millis(500)));
        assert!(["0", "-1", "inf", "NaN", "3s"].iter().all(|text| parse_seconds(text).is_err()));
    }
}
