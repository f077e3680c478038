//! How a column or an expression of a view depends on the secret.

use spillcheck_protocol::Aggregate;

#[derive(Clone)]
pub(super) enum Lineage {
    Public,
    Affine(Affine),
    /// A list of secret values, as `string_agg` makes.
    Listed,
    /// In some other way, on values of this level.
    Derived(Level),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Level {
    /// Counts of people by their secret.
    Counts,
    /// One row's secret.
    Row,
    /// Any other aggregate, or something unknown.
    Other,
}

/// `scale × quantity + shift`, give or take `slack`. Each part is SQL, to be run beside the value.
#[derive(Clone)]
pub(super) struct Affine {
    /// `None` for one row's own secret.
    pub quantity: Option<Aggregate>,
    /// The rows that take part, with spaces between them.
    pub members: String,
    /// Null where the value is not of this form.
    pub scale: String,
    pub shift: String,
    pub slack: String,
}

impl Lineage {
    pub fn level(&self) -> Option<Level> {
        match self {
            Self::Public => None,
            Self::Affine(Affine { quantity: None, .. }) => Some(Level::Row),
            Self::Affine(Affine { quantity: Some(it), .. }) if it.is_count() => Some(Level::Counts),
            Self::Affine(_) | Self::Listed => Some(Level::Other),
            Self::Derived(level) => Some(*level),
        }
    }

    /// That of any function of `parts`.
    pub fn mixed(parts: impl IntoIterator<Item = Self>) -> Self {
        parts.into_iter().filter_map(|it| it.level()).max().map_or(Self::Public, Self::Derived)
    }

    pub fn map(self, change: impl FnOnce(Affine) -> Affine) -> Self {
        if let Self::Affine(affine) = self { Self::Affine(change(affine)) } else { self }
    }
}

impl Affine {
    pub const PARTS: [&str; 4] = ["members", "scale", "shift", "slack"];

    pub fn plain(quantity: Option<Aggregate>, members: String) -> Self {
        let [scale, shift, slack] = ["1::numeric", "0::numeric", "0::numeric"].map(String::from);
        Self { quantity, members, scale, shift, slack }
    }

    pub fn parts(&self) -> [&String; 4] {
        [&self.members, &self.scale, &self.shift, &self.slack]
    }

    /// With each part in the column that `place` names.
    pub fn stored(&self, place: impl Fn(&str) -> String) -> Self {
        let [members, scale, shift, slack] = Self::PARTS.map(place);
        Self { quantity: self.quantity.clone(), members, scale, shift, slack }
    }

    /// Multiplied or divided by a public number.
    pub fn scaled(self, sign: char, by: &str) -> Self {
        let by = format!("nullif(({by})::numeric, 0)");
        let (scale, shift) =
            (format!("({} {sign} {by})", self.scale), format!("({} {sign} {by})", self.shift));
        Self { scale, shift, slack: format!("({} {sign} abs({by}))", self.slack), ..self }
    }

    pub fn shifted(self, by: &str) -> Self {
        Self { shift: format!("({} + ({by})::numeric)", self.shift), ..self }
    }

    /// Rounded at `places`: to the nearest for a `lean` of 0, down for -1 and up for 1.
    pub fn rounded(self, places: &str, lean: i8) -> Self {
        let half = format!("0.5 * power(10.0, -({places}))");
        Self { slack: format!("({} + {half})", self.slack), ..self }
            .shifted(&format!("{lean} * {half}"))
    }

    pub fn only_where(self, condition: &str) -> Self {
        Self { scale: format!("(CASE WHEN {condition} THEN {} END)", self.scale), ..self }
    }
}
