//! Turns the inputs of a value into the rows that the user sees, and picks the one to follow.

use std::collections::HashMap;

use super::copies::Label;
use super::inputs::InputRow;
use super::scene::Scene;
use super::views::{Cell, Link, Mark, Spot};
use crate::gemm::RightValue;

pub struct LabelledInputs<'a> {
    pub scene: &'a Scene<'a>,
    pub inputs: Vec<InputRow>,
    /// What the inputs are copies of.
    pub labels: HashMap<Spot, Label>,
    /// The value is a part of this element of D, which ends wrong.
    pub right_value: Option<&'a RightValue>,
}

impl LabelledInputs<'_> {
    /// Whether a factor of a product is not what the wrong element's sum needs there. Kernels fill
    /// up K with zeros and with any finite partners, so a product of zero needs more to count.
    fn is_misplaced(&self, spot: Spot) -> bool {
        let (Some(right), &[first, second]) = (self.right_value, &self.inputs[spot.row].data[..])
        else {
            return false;
        };
        let partner = Spot {
            column: 1 - spot.column,
            ..spot
        };
        let [own_factor, partner_factor] =
            [spot, partner].map(|spot| right.factor_at(self.labels.get(&spot)?.address));
        let is_zero = [first, second].map(|datum| self.scene.read(datum) == Some(0));
        let is_unknown = !self.labels.contains_key(&spot) && !is_zero[spot.column];
        match (own_factor, partner_factor) {
            _ if is_unknown => self
                .scene
                .is_unwritten(self.inputs[spot.row].data[spot.column]),
            (Some((own_input, own_k)), Some((input, k))) => own_input == input || own_k != k,
            (Some(_), None) => false,
            (None, Some(_)) => true,
            (None, None) => is_zero == [false; 2],
        }
    }

    /// A copy of an element explains itself, so the cursor goes to an input that has been computed.
    pub fn most_telling(&self) -> Spot {
        let mut spots = Vec::new();
        for (row, input) in self.inputs.iter().enumerate() {
            spots.extend((0..input.data.len()).map(|column| Spot { row, column }));
        }
        let rank = |spot: &Spot| {
            (
                !self.is_misplaced(*spot),
                !self.inputs[spot.row].is_main,
                self.labels.contains_key(spot),
            )
        };
        spots.into_iter().min_by_key(rank).unwrap_or_default()
    }

    /// Each row has its label.
    pub fn rows(&self) -> Vec<(String, Vec<Cell>)> {
        let scene = self.scene;
        let data = self.inputs.iter().flat_map(|input| &input.data);
        let width = data
            .map(|&datum| scene.brief(datum).len())
            .max()
            .unwrap_or(0);
        let mut rows = Vec::new();
        for (row, input) in self.inputs.iter().enumerate() {
            let mut cells = Vec::new();
            for (column, &datum) in input.data.iter().enumerate() {
                let spot = Spot { row, column };
                let about = match self.labels.get(&spot) {
                    // Two factors must fit a row, and their registers are shown at the cursor.
                    Some(label) if input.data.len() > 1 => label.text.clone(),
                    Some(label) => format!("{}: {}", scene.place_of(datum), label.text),
                    None => scene.place_of(datum),
                };
                let mut cell = Cell::linked(
                    format!("{:>width$}  {about}", scene.brief(datum)),
                    Link::Datum(datum),
                );
                if self.is_misplaced(spot) {
                    cell.mark = Mark::Wrong;
                }
                cells.push(cell);
            }
            if cells.is_empty() {
                cells.push(Cell::plain(format!("{:>width$}", input.remark)));
            }
            rows.push((input.role.clone(), cells));
        }
        rows
    }
}
