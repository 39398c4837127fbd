//! Sizes and times as people type them.

use std::time::Duration;

/// Bytes, or a number with KB, MB or GB. Units count in 1024s however they are spelled.
pub(super) fn parse_size(text: &str) -> Result<u64, String> {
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

pub(super) fn parse_seconds(text: &str) -> Result<Duration, String> {
    let seconds = text.trim().parse::<f64>().ok().filter(|seconds| (0.001..=86_400.0).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or_else(|| "expected seconds, from 0.001 to 86400".to_owned())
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
    fn seconds_are_positive_and_finite() {
        assert_eq!(parse_seconds("0.5"), Ok(Duration::from_millis(500)));
        assert!(["0", "-1", "inf", "NaN", "3s"].iter().all(|text| parse_seconds(text).is_err()));
    }
}
