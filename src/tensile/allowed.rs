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

/// A value is allowed if any one of these fields allows it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Allowed {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    values: Vec<serde_json::Value>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    ranges: Vec<Steps>,
    /// Each step `i` allows the number `i / 100`.
    #[serde(skip_serializing_if = "Option::is_none")]
    hundredths: Option<Steps>,
    /// Each of these allows a list, and says what each of its places takes.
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
        let min = self.min as f64;
        let step = f64::from(self.step.get());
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
            write!(f, " in steps of {}", self.step)?;
        }
        Ok(())
    }
}

fn fills_places(items: &[Node], places: &[Allowed]) -> bool {
    places.len() == items.len()
        && places
            .iter()
            .zip(items)
            .all(|(place, item)| place.contains(item))
}

fn value_text(value: &serde_json::Value) -> String {
    match value.as_str() {
        Some(text) if !text.is_empty() => text.to_owned(),
        _ => flow_text(value),
    }
}

impl Allowed {
    pub fn contains(&self, node: &Node) -> bool {
        if self.values.iter().any(|value| node.equals(value)) {
            return true;
        }
        if let Some(number) = node.as_number() {
            return self.nearest(number) == Some(number);
        }
        node.as_list()
            .is_some_and(|items| self.contains_tuple(items) || self.contains_list(items))
    }

    fn contains_tuple(&self, items: &[Node]) -> bool {
        let product = items.iter().filter_map(Node::as_number).product();
        self.product.is_none_or(|steps| steps.contains(product))
            && self.tuples.iter().any(|places| fills_places(items, places))
    }

    fn contains_list(&self, items: &[Node]) -> bool {
        let Some(list) = &self.list else {
            return false;
        };
        items.len() <= list.max_len && items.iter().all(|item| list.item.contains(item))
    }

    /// Gives the allowed number that is closest to `number`. Of two, it gives the lower.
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

    /// Lists the values one by one, with only the start of a long range.
    pub fn choices(&self) -> Vec<String> {
        let mut choices: Vec<String> = self.values.iter().map(value_text).collect();
        for steps in &self.ranges {
            let numbers = (steps.min..=steps.max).step_by(steps.step.get() as usize);
            choices.extend(numbers.take(MAX_CHOICES).map(|number| number.to_string()));
        }
        choices
    }

    /// Describes each value, range and form of list that is allowed.
    pub fn parts(&self) -> Vec<String> {
        let mut parts: Vec<String> = self.values.iter().map(value_text).collect();
        parts.extend(self.ranges.iter().map(Steps::to_string));
        if let Some(steps) = self.hundredths {
            let min = steps.min as f64 / 100.0;
            let max = steps.max as f64 / 100.0;
            parts.push(format!("{min} to {max} in hundredths"));
        }
        for places in &self.tuples {
            let places: Vec<String> = places.iter().map(|place| place.parts().join("|")).collect();
            let mut text = format!("[{}]", places.join(", "));
            if let Some(steps) = self.product {
                text += &format!(" with a product of {steps}");
            }
            parts.push(text);
        }
        if let Some(ListOf { max_len, item }) = &self.list {
            parts.push(format!("a list of up to {max_len} items, each {item}"));
        }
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
        let more = parts.len().saturating_sub(shown);
        if more < 2 {
            return f.write_str(&join_or(parts));
        }
        write!(f, "{} or one of {more} more", parts[..shown].join(", "))
    }
}
