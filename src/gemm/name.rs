//! What Tensile's name for a kernel says, as in `Cijk_Ailk_Bljk_F8H_HHS_BH_MT128x16x64`.

use std::sync::LazyLock;

use regex::Regex;

const TYPE: &str = "F8B8N?|B8F8N?|F8N?|B8N?|I8|[SDHBI]";

/// `B8F8S_BH` could also be two inputs and a type, so the form with three types is tried first.
static PROBLEM: LazyLock<[Regex; 2]> = LazyLock::new(|| {
    let inputs = format!("(?:(?<a>{TYPE})(?<b>{TYPE})_)?");
    let results = format!("(?<dest>{TYPE})(?<compute>[SDHI])_");
    let forms = [
        format!("(?<mac>{TYPE}){results}"),
        format!("{inputs}(?<mac>{TYPE})(?:{results})?"),
    ];
    forms.map(|types| {
        let pattern =
            format!("Cijk_A(?<of_a>ilk|lik)_B(?<of_b>ljk|jlk)_{types}(?:_MX_)?(?:B|H|BH)(?:_|$)");
        Regex::new(&pattern).expect("the pattern is valid")
    })
});
static TILE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"_MT(\d{1,4})x(\d{1,4})x(\d{1,4})(?:_|$)").expect("the pattern is valid")
});

/// The types are Tensile's letters for them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Types {
    pub inputs: [String; 2],
    /// The inputs are converted to this before they are multiplied.
    pub multiplied: String,
    pub result: String,
    pub compute: String,
}

pub struct NamedProblem {
    pub types: Types,
    pub transposes: [bool; 2],
}

pub fn problem(name: &str) -> Option<NamedProblem> {
    let found = PROBLEM.iter().find_map(|form| form.captures(name))?;
    let multiplied = &found["mac"];
    let type_of = |group| {
        found
            .name(group)
            .map_or(multiplied, |letters| letters.as_str())
            .to_owned()
    };
    Some(NamedProblem {
        types: Types {
            inputs: [type_of("a"), type_of("b")],
            multiplied: multiplied.to_owned(),
            result: type_of("dest"),
            compute: type_of("compute"),
        },
        transposes: [&found["of_a"] == "lik", &found["of_b"] == "jlk"],
    })
}

/// The tile's lengths along M, N and K.
pub fn tile(name: &str) -> Option<[u64; 3]> {
    let (_, lengths) = TILE.captures(name)?.extract::<3>();
    Some(lengths.map(|length| length.parse().unwrap_or(0)))
}

pub fn has_vector_scales(name: &str) -> bool {
    name.split('_').any(|word| word == "SABV")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn letters(name: &str) -> String {
        let Types {
            inputs: [a, b],
            multiplied,
            result,
            compute,
        } = problem(name).unwrap().types;
        [a, b, multiplied, result, compute].join(" ")
    }

    #[test]
    fn the_types_come_from_each_form_of_name() {
        assert_eq!(
            letters("Custom_Cijk_Ailk_Bljk_F8H_HHS_BH_Bias"),
            "F8 H H H S"
        );
        assert_eq!(letters("Cijk_Alik_Bljk_BBS_BH_MT16x16x128"), "B B B B S");
        assert_eq!(letters("Cijk_Alik_Bljk_F8BS_BH"), "F8 F8 F8 B S");
        assert_eq!(letters("Cijk_Alik_Bjlk_SB_MT64x64x8"), "S S S S S");
        assert_eq!(letters("Cijk_Alik_Bjlk_S_MX_B_Bias"), "S S S S S");
        assert_eq!(letters("Cijk_Alik_Bjlk_I8II_BH"), "I8 I8 I8 I I");
        assert_eq!(letters("Cijk_Alik_Bjlk_B8F8S_BH_Bias"), "B8 B8 B8 F8 S");
        assert!(problem("my_gemm").is_none());
    }

    #[test]
    fn transposes_and_the_tile_come_from_the_name() {
        let name = "Cijk_Alik_Bljk_HHS_BH_MT128x16x64_MI16x16x1";
        assert_eq!(problem(name).unwrap().transposes, [true, false]);
        assert_eq!(
            problem("Cijk_Ailk_Bjlk_DB").unwrap().transposes,
            [false, true]
        );
        assert_eq!(tile(name), Some([128, 16, 64]));
    }
}
