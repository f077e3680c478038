/// A name made fit to be one part of a path.
pub fn slug(name: &str) -> String {
    let keep = |c: char| if c.is_alphanumeric() || "-_.".contains(c) { c } else { '_' };
    let slug: String = name.trim_start_matches('.').chars().take(40).map(keep).collect();
    if slug.is_empty() { "unnamed".into() } else { slug }
}
