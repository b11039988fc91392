//! One of the two kernels that are compared.

use std::cell::OnceCell;

use foldhash::HashMap;

use super::Dataflow;
use super::recipe::{Id, Recipe, id_of};
use crate::isa::{Control, Trait};
use crate::program::{Address, Code, Paged, with_all_lanes};

pub struct Side<'a> {
    pub code: &'a Code<'a>,
    pub has_all_lanes: Paged<bool>,
    /// There is one of these for each kind of instruction, made when it is first needed.
    recipes: Vec<OnceCell<Box<Recipe>>>,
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
        for &index in &code.kinds {
            let instruction = &program[index];
            if instruction.has(Trait::IndexesRegisters) || instruction.has(Trait::Block) {
                let reason = format!("{} picks its registers at run time", instruction.mnemonic);
                return Err(Dataflow::unknown(reason));
            }
        }
        Ok(Self {
            code,
            has_all_lanes: with_all_lanes(&code.flow),
            recipes: program.distinct().iter().map(|_| OnceCell::new()).collect(),
            shapes_of_addresses: shapes_of_addresses(code)?,
        })
    }

    pub fn recipe(&self, index: usize) -> &Recipe {
        let program = self.code.program;
        self.recipes[program.kind(index)]
            .get_or_init(|| Box::new(Recipe::of(&program[index], program.family)))
    }

    pub fn shape(&self, index: usize) -> Id {
        match self.shapes_of_addresses.get(&index) {
            Some(&shape) => shape,
            None => self.recipe(index).shape,
        }
    }

    /// Whether an instruction is the one at `other_index` of `other`, with the same registers.
    pub fn is_twin(&self, index: usize, other: &Self, other_index: usize) -> bool {
        let [own, theirs] = [&self.code.program[index], &other.code.program[other_index]];
        if own.control != Control::Next
            || self.makes_address(index)
            || other.makes_address(other_index)
        {
            return self.shape(index) == other.shape(other_index)
                && own.named_registers().eq(theirs.named_registers());
        }
        own.text == theirs.text && own.reads == theirs.reads && own.writes == theirs.writes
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
