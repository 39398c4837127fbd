//! The base score of a CVSS 3.x vector, by the formula in its specification.

pub(super) fn base_score(vector: &str) -> Option<f64> {
    let metrics = vector.strip_prefix("CVSS:3.")?;
    let metric = |name: &str| metrics.split('/').find_map(|pair| pair.strip_prefix(name)?.strip_prefix(':'));
    let weight = |name: &str, weights: &[(&str, f64)]| {
        let value = metric(name)?;
        weights.iter().find(|(letter, _)| *letter == value).map(|&(_, weight)| weight)
    };
    let scope_changes = metric("S")? == "C";
    let (low, high) = if scope_changes { (0.68, 0.5) } else { (0.62, 0.27) };
    let exploitability = 8.22
        * weight("AV", &[("N", 0.85), ("A", 0.62), ("L", 0.55), ("P", 0.2)])?
        * weight("AC", &[("L", 0.77), ("H", 0.44)])?
        * weight("PR", &[("N", 0.85), ("L", low), ("H", high)])?
        * weight("UI", &[("N", 0.85), ("R", 0.62)])?;
    let spared = |name| Some(1.0 - weight(name, &[("H", 0.56), ("L", 0.22), ("N", 0.0)])?);
    let harm: f64 = 1.0 - spared("C")? * spared("I")? * spared("A")?;
    let impact = if scope_changes { 7.52 * (harm - 0.029) - 3.25 * (harm - 0.02).powi(15) } else { 6.42 * harm };
    if impact <= 0.0 {
        return Some(0.0);
    }
    let score = (if scope_changes { 1.08 } else { 1.0 } * (impact + exploitability)).min(10.0);
    Some(((score * 100_000.0).round() / 10_000.0).ceil() / 10.0)
}

#[cfg(test)]
mod tests {
    use super::base_score;

    #[test]
    fn well_known_vectors_get_their_scores() {
        for (vector, score) in [
            ("CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H", Some(9.8)),
            ("CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:C/C:H/I:H/A:H", Some(10.0)),
            ("CVSS:3.0/AV:N/AC:L/PR:N/UI:R/S:C/C:L/I:L/A:N", Some(6.1)),
            ("CVSS:3.1/AV:L/AC:L/PR:L/UI:N/S:U/C:L/I:N/A:N", Some(3.3)),
            ("CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:N/I:N/A:N", Some(0.0)),
            ("CVSS:3.1/AV:N", None),
        ] {
            assert_eq!(base_score(vector), score, "{vector}");
        }
    }
}
