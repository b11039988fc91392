//! The values that a parameter takes. Membership is Python's: `true == 1 == 1.0`.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::text::join_or;
use crate::yaml::{Node, flow_text};

/// The most values that a message spells out.
const SHOWN_VALUES: usize = 16;
const MAX_CHOICES: usize = 1025;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Steps {
    min: i64,
    max: i64,
    step: std::num::NonZeroU32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ListOf {
    max_len: usize,
    item: Box<Allowed>,
}

/// The union of its parts.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Allowed {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    values: Vec<serde_json::Value>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    ranges: Vec<Steps>,
    /// `i / 100` for each `i`.
    #[serde(skip_serializing_if = "Option::is_none")]
    hundredths: Option<Steps>,
    /// Lists, each given by what its places take.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tuples: Vec<Vec<Allowed>>,
    /// What the items of a tuple must multiply to.
    #[serde(skip_serializing_if = "Option::is_none")]
    product: Option<Steps>,
    #[serde(skip_serializing_if = "Option::is_none")]
    list: Option<ListOf>,
}

impl Steps {
    fn nearest(self, number: f64) -> f64 {
        let (min, step) = (self.min as f64, f64::from(self.step.get()));
        let last = ((self.max as f64 - min) / step).floor();
        min + ((number - min) / step).round().min(last).max(0.0) * step
    }

    fn contains(self, number: f64) -> bool {
        self.nearest(number) == number
    }
}

impl fmt::Display for Steps {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} to {}", self.min, self.max)?;
        if self.step.get() > 1 {
            write!(f, " in steps of {}", self.step)
        } else {
            Ok(())
        }
    }
}

impl Allowed {
    pub fn contains(&self, node: &Node) -> bool {
        self.values.iter().any(|value| node.equals(value))
            || node
                .as_number()
                .is_some_and(|number| self.nearest(number) == Some(number))
            || node
                .as_list()
                .is_some_and(|items| self.contains_list(items))
    }

    fn contains_list(&self, items: &[Node]) -> bool {
        let fits = |places: &Vec<Self>| {
            places.len() == items.len()
                && places
                    .iter()
                    .zip(items)
                    .all(|(place, item)| place.contains(item))
        };
        let product = items.iter().filter_map(Node::as_number).product();
        (self.tuples.iter().any(fits) && self.product.is_none_or(|steps| steps.contains(product)))
            || self.list.as_ref().is_some_and(|list| {
                items.len() <= list.max_len && items.iter().all(|item| list.item.contains(item))
            })
    }

    /// The allowed number closest to `number`; of two, the lower.
    pub fn nearest(&self, number: f64) -> Option<f64> {
        let listed = self.values.iter().filter_map(serde_json::Value::as_f64);
        let stepped = self.ranges.iter().map(|steps| steps.nearest(number));
        let fraction = self
            .hundredths
            .map(|steps| steps.nearest(number * 100.0) / 100.0);
        let order = |a: &f64, b: &f64| {
            (a - number)
                .abs()
                .total_cmp(&(b - number).abs())
                .then(a.total_cmp(b))
        };
        listed.chain(stepped).chain(fraction).min_by(order)
    }

    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.values.iter().filter_map(serde_json::Value::as_str)
    }

    /// The values one by one, with only the start of a long range.
    pub fn choices(&self) -> Vec<String> {
        let stepped = |steps: &Steps| {
            (steps.min..=steps.max)
                .step_by(steps.step.get() as usize)
                .take(MAX_CHOICES)
        };
        let listed = Self {
            values: self.values.clone(),
            ..Self::default()
        }
        .parts();
        listed
            .into_iter()
            .chain(
                self.ranges
                    .iter()
                    .flat_map(stepped)
                    .map(|number| number.to_string()),
            )
            .collect()
    }

    /// Every part, in full.
    pub fn parts(&self) -> Vec<String> {
        let word = |value: &serde_json::Value| match value.as_str() {
            Some(text) if !text.is_empty() => text.to_owned(),
            _ => flow_text(value),
        };
        let mut parts: Vec<String> = self.values.iter().map(word).collect();
        parts.extend(self.ranges.iter().map(Steps::to_string));
        parts.extend(self.hundredths.map(|s| {
            format!(
                "{} to {} in hundredths",
                s.min as f64 / 100.0,
                s.max as f64 / 100.0
            )
        }));
        let product = self
            .product
            .map(|steps| format!(" with a product of {steps}"))
            .unwrap_or_default();
        parts.extend(self.tuples.iter().map(|places| {
            let places: Vec<String> = places.iter().map(|place| place.parts().join("|")).collect();
            format!("[{}]{product}", places.join(", "))
        }));
        parts.extend(
            self.list
                .iter()
                .map(|list| format!("a list of up to {} items, each {}", list.max_len, list.item)),
        );
        parts
    }
}

impl fmt::Display for Allowed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = self.parts();
        let shown = if self.tuples.len() > 1 {
            3
        } else {
            SHOWN_VALUES
        };
        match parts.len().checked_sub(shown) {
            Some(more @ 2..) => write!(f, "{} or one of {more} more", parts[..shown].join(", ")),
            _ => f.write_str(&join_or(parts)),
        }
    }
}
