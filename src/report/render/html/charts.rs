//! Charts, as inline SVG. Places are percentages, so a chart fits any width and its text keeps
//! its size.

use itertools::Itertools;
use maud::{Markup, html};

use super::markup::{table, tone};
use crate::report::model::card::Status;
use crate::report::model::report::Point;
use crate::report::model::sections::Chart;
use crate::report::model::tables;
use crate::report::words::percent;

const QUARTERS: [f64; 5] = [0.0, 0.25, 0.5, 0.75, 1.0];

fn across(share: f64) -> String {
    format!("{:.1}%", share.clamp(0.0, 1.0) * 100.0)
}

fn up(share: f64) -> String {
    across(1.0 - share)
}

/// An advantage and its interval, on a line from 0 to 1 with the limit marked.
pub fn interval(advantage: f64, [low, high]: [f64; 2], limit: f64) -> Markup {
    html! {
        svg.interval aria-hidden="true" {
            line.rule x1="0%" x2="100%" y1="50%" y2="50%" {}
            line.limit x1=(across(limit)) x2=(across(limit)) y1="0%" y2="100%" {}
            line.span x1=(across(low)) x2=(across(high)) y1="50%" y2="50%" {}
            @for end in [low, high] { line.whisker x1=(across(end)) x2=(across(end)) y1="15%" y2="85%" {} }
            circle.dot cx=(across(advantage)) cy="50%" r="3.5" {}
        }
    }
}

/// `ticks` are the places and names along the bottom; `name` names a height.
fn plot(
    [x_title, y_title]: [&str; 2],
    ticks: impl Iterator<Item = (f64, String)>,
    name: fn(f64) -> String,
    marks: Markup,
) -> Markup {
    html! {
        svg.plot role="img" aria-label={ (y_title) " against " (x_title.to_lowercase()) ". The figures follow." } {
            text.axis x="0" y="0" dx="-40" dy="-22" { (y_title) }
            @for share in QUARTERS {
                line.rule x1="0%" x2="100%" y1=(up(share)) y2=(up(share)) {}
                text x="0" y=(up(share)) dx="-10" dy="4" text-anchor="end" { (name(share)) }
            }
            @for (share, name) in ticks {
                text x=(across(share)) y="100%" dy="20" text-anchor="middle" { (name) }
            }
            text.axis x="50%" y="100%" dy="40" text-anchor="middle" { (x_title) }
            (marks)
        }
    }
}

/// A shape for each verdict, so that colour is not needed to tell them apart.
fn marker(status: Status) -> Markup {
    html! {
        @match status {
            Status::Leak => { path.dot d="M0-7l7 12h-14z" {} }
            Status::NoLeakFound => { circle.dot r="6" {} }
            _ => { path.dot d="M-5-5h10v10h-10z" {} }
        }
    }
}

pub fn frontier(points: &[Point]) -> Markup {
    // Points that lie close together share one label.
    let mut clusters: Vec<(&Point, Vec<usize>)> = Vec::new();
    for (point, number) in points.iter().zip(1..) {
        let is_close = |other: &Point| {
            (other.useful_work_preserved - point.useful_work_preserved).abs() < 0.12
                && (other.advantage.max(0.0) - point.advantage.max(0.0)).abs() < 0.07
        };
        match clusters.iter_mut().find(|(first, _)| is_close(first)) {
            Some((_, numbers)) => numbers.push(number),
            None => clusters.push((point, vec![number])),
        }
    }
    let label = |numbers: &[usize]| match numbers {
        [first, second, rest @ ..] if rest.len() > 1 => format!("{first}, {second}, …"),
        _ => numbers.iter().join(", "),
    };
    let limits = points.iter().map(|point| point.max_advantage).dedup();
    let marks = html! {
        @for limit in limits { line.limit x1="0%" x2="100%" y1=(up(limit)) y2=(up(limit)) {} }
        @for point in points {
            @let (x, [low, high]) = (across(point.useful_work_preserved), point.advantage_ci);
            g class=(tone(point.status)) {
                line.whisker x1=(x) x2=(x) y1=(up(low)) y2=(up(high)) {}
                svg x=(x) y=(up(point.advantage)) { title { (point.name) } (marker(point.status)) }
            }
        }
        @for (first, numbers) in &clusters {
            @let (anchor, aside) = if first.useful_work_preserved > 0.9 { ("end", -10) } else { ("middle", 0) };
            text.tag x=(across(first.useful_work_preserved)) y=(up(first.advantage)) dx=(aside) dy="-10" text-anchor=(anchor) { (label(numbers)) }
        }
    };
    let ticks = QUARTERS.into_iter().map(|share| (share, percent(share)));
    html! {
        figure {
            (plot(["Useful work preserved", "Attacker's advantage"], ticks, |it| it.to_string(), marks))
            figcaption.key {
                @for status in [Status::Leak, Status::Inconclusive, Status::NoLeakFound] {
                    span class=(tone(status)) {
                        svg aria-hidden="true" viewBox="-8 -8 16 16" { (marker(status)) }
                        (status.words())
                    }
                }
            }
        }
    }
}

/// The class that tells one curve of a chart from the other.
fn series(at: usize) -> &'static str {
    if at == 0 { "first" } else { "second" }
}

pub fn curves(&Chart { ref name, curves, baseline }: &Chart) -> Markup {
    let budgets = curves.iter().flat_map(|it| &it.points).map(|it| it.budget);
    let budgets = budgets.sorted().dedup().collect_vec();
    let most = budgets.last().copied().unwrap_or_default().max(2);
    let place = |budget: usize| (budget as f64).ln() / (most as f64).ln();
    let marks = html! {
        line.limit x1="0%" x2="100%" y1=(up(baseline)) y2=(up(baseline)) {}
        @for (at, curve) in curves.iter().enumerate() {
            @let spots: Vec<_> = curve.points.iter()
                .map(|it| (across(place(it.budget)), up(it.successes as f64 / it.games as f64), it.interval))
                .collect();
            g class=(series(at)) {
                @for (from, to) in spots.iter().zip(spots.iter().skip(1)) {
                    line.trace x1=(from.0) y1=(from.1) x2=(to.0) y2=(to.1) {}
                }
                @for (x, y, [low, high]) in &spots {
                    line.whisker x1=(x) x2=(x) y1=(up(*low)) y2=(up(*high)) {}
                    circle.dot cx=(x) cy=(y) r=(if at == 0 { 5 } else { 3 }) {}
                }
            }
        }
    };
    let ticks = budgets.iter().map(|&budget| (place(budget), budget.to_string()));
    html! {
        div {
            h3 { (name) }
            figure {
                (plot(["Budget of requests", "Games won"], ticks, percent, marks))
                figcaption.key {
                    @for (at, curve) in curves.iter().enumerate() {
                        span class=(series(at)) {
                            svg.wide aria-hidden="true" { line.trace x1="0%" x2="100%" y1="50%" y2="50%" {} }
                            (curve.attacker)
                        }
                    }
                }
            }
            details { summary { "The figures" } (table(&tables::curves(curves))) }
        }
    }
}
