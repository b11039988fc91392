//! One of the two kernels that are compared.

use foldhash::HashMap;

use super::Dataflow;
use super::recipe::{Id, Recipe, id_of};
use crate::isa::{Control, Trait};
use crate::program::{Address, Code, Paged, with_all_lanes};

pub struct Side<'a> {
    pub code: &'a Code<'a>,
    pub has_all_lanes: Paged<bool>,
    /// The key is the kind of the instruction.
    recipes: HashMap<usize, Recipe>,
    /// These instructions make addresses in the code, which change whenever code is added. Their
    /// shapes name the address by its rank among those of its sort.
    shapes_of_addresses: HashMap<usize, Id>,
}

impl<'a> Side<'a> {
    pub fn new(code: &'a Code<'a>) -> Result<Self, Dataflow> {
        let program = code.program;
        if !program.is_modelled() {
            let processor = code.target.processor();
            return Err(Dataflow::unknown(format!("{processor} is not modelled")));
        }
        if !code.flow.is_complete() {
            return Err(Dataflow::unknown(
                "the code has a jump or a word that cannot be followed",
            ));
        }
        let mut recipes = HashMap::default();
        for &index in &code.kinds {
            let instruction = &program[index];
            if instruction.has(Trait::IndexesRegisters) || instruction.has(Trait::Block) {
                let reason = format!("{} picks its registers at run time", instruction.mnemonic);
                return Err(Dataflow::unknown(reason));
            }
            recipes.insert(program.kind(index), Recipe::of(instruction, program.family));
        }
        Ok(Self {
            code,
            has_all_lanes: with_all_lanes(&code.flow),
            recipes,
            shapes_of_addresses: shapes_of_addresses(code)?,
        })
    }

    pub fn recipe(&self, index: usize) -> &Recipe {
        &self.recipes[&self.code.program.kind(index)]
    }

    pub fn shape(&self, index: usize) -> Id {
        match self.shapes_of_addresses.get(&index) {
            Some(&shape) => shape,
            None => self.recipe(index).shape,
        }
    }

    pub fn makes_address(&self, index: usize) -> bool {
        self.shapes_of_addresses.contains_key(&index)
    }
}

fn shapes_of_addresses(code: &Code<'_>) -> Result<HashMap<usize, Id>, Dataflow> {
    let program = code.program;
    let mut addresses = Vec::new();
    for address in Address::all(program) {
        match address {
            Ok(address) if code.flow.is_reached(address.origin) => addresses.push(address),
            Err(unknown) if code.flow.is_reached(unknown.origin) => {
                let place = code.place(unknown.origin);
                let reason = format!("the address that is made at {place} cannot be followed");
                return Err(Dataflow::unknown(reason));
            }
            _ => {}
        }
    }
    let mut targets: Vec<i64> = addresses.iter().map(|address| address.target).collect();
    targets.sort_unstable();
    targets.dedup();

    let mut shapes = HashMap::default();
    for address in addresses {
        let rank = targets.partition_point(|&target| target < address.target);
        shapes.insert(
            address.holder,
            id_of((&program[address.holder].mnemonic, rank)),
        );
    }
    let is_call = |&index: &usize| {
        matches!(
            program[index].control,
            Control::Call { .. } | Control::CallTo(_)
        )
    };
    for (rank, call) in code.flow.reached().filter(is_call).enumerate() {
        shapes.insert(call, id_of((&program[call].mnemonic, rank)));
    }
    Ok(shapes)
}
