use spillcheck_table::OrderBy;

/// "unknown key `colum`; did you mean `column`?", naming the nearest of `valid`, or several
/// where none is near.
pub fn unknown<'a>(what: &str, given: &str, valid: impl IntoIterator<Item = &'a str>) -> String {
    let given: String = given.chars().take(80).collect();
    let lower = given.to_lowercase();
    let likeness = |name: &str| {
        let name = name.to_lowercase();
        strsim::normalized_damerau_levenshtein(&lower, &name) + strsim::jaro_winkler(&lower, &name)
    };
    let mut valid: Vec<_> = valid.into_iter().collect();
    valid.order_by(|a, b| likeness(b).total_cmp(&likeness(a)));
    match valid.as_slice() {
        [] => format!("unknown {what} `{given}`"),
        [nearest, ..] if likeness(nearest) > 1.1 => {
            format!("unknown {what} `{given}`; did you mean `{nearest}`?")
        }
        all => {
            let more = if all.len() > MAX_LISTED { ", ..." } else { "" };
            format!(
                "unknown {what} `{given}`; the choices, nearest first, are `{}`{more}",
                all[..all.len().min(MAX_LISTED)].join("`, `")
            )
        }
    }
}

const MAX_LISTED: usize = 12;

/// Declares an enum whose variants have fixed spellings in files and messages.
macro_rules! spelled {
    ($(#[$meta:meta])* $name:ident, $what:literal {
        $($(#[$variant_meta:meta])* $variant:ident = $spelling:literal,)*
    }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        pub enum $name {
            $($(#[$variant_meta])* #[serde(rename = $spelling)] $variant,)*
        }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $spelling,)*
                }
            }
        }

        impl std::str::FromStr for $name {
            type Err = String;

            fn from_str(given: &str) -> Result<Self, String> {
                match given {
                    $($spelling => Ok(Self::$variant),)*
                    _ => Err($crate::unknown($what, given, [$($spelling),*])),
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.name())
            }
        }
    };
}

pub(crate) use spelled;
