//! What clang writes for the AMDGPU builtins gets no error, no warning and no hint to drop a nop.

use crate::external::{project, tool};

const SOURCE: &str = include_str!("../../../fixtures/builtins.cpp");

/// Each row has the arguments, and the names of the builtins that take them.
const BUILTINS: &[(&str, &str)] = &[
    (
        "x",
        "rcp rcpf rcph sqrt sqrtf sqrth rsq rsqf rsqh sinf cosf sinh cosh logf exp2f tanhf fract
         fractf frexp_mant frexp_expf prng_b32 permlane64 cvt_off_f32_i4 rcp_bf16 exp2_bf16",
    ),
    (
        "x, y",
        "ldexp ldexpf trig_preop cvt_pkrtz cvt_pknorm_i16 cvt_pk_i16 cvt_pk_u16 mbcnt_lo mbcnt_hi
         ds_bpermute ds_permute classf cvt_scalef32_pk32_fp6_f16 cvt_scalef32_pk32_f32_fp6
         cvt_scalef32_pk32_bf16_bf6 cvt_scalef32_pk8_fp8_f32",
    ),
    (
        "x, y, z",
        "div_fixup div_fixupf fmed3f fmed3h perm alignbit alignbyte ubfe sbfe lerp sad_u8 msad_u8
         qsad_pk_u16_u8 mqsad_u32_u8 cubeid cvt_pk_u8_f32 fdot2_f16_f16 dot4_f32_fp8_bf8
         ashr_pk_i8_i32 cvt_scalef32_2xpk16_fp6_f32 cvt_scalef32_sr_pk32_fp6_f32
         wmma_f32_16x16x16_f16_w32 wmma_f32_16x16x16_bf16_w32 wmma_f32_16x16x16_f16_w64
         wmma_f32_16x16x16_f16_w32_gfx12 wmma_f16_16x16x16_f16_w32_gfx12
         wmma_f32_16x16x16_fp8_bf8_w32_gfx12 wmma_f32_16x16x16_f16_w64_gfx12",
    ),
    (
        "x, y, z, false",
        "fdot2 fdot2_f32_bf16 sdot2 udot2 sdot4 udot4 sdot8 udot8 cvt_pk_fp8_f32 cvt_pk_bf8_f32",
    ),
    (
        "x, y, z, true",
        "cvt_pk_fp8_f32 cvt_pk_bf8_f32 cvt_scalef32_pk_fp8_f16 cvt_scalef32_pk_bf8_bf16
         cvt_sr_f16_f32 cvt_sr_bf16_f32 wmma_f16_16x16x16_f16_w32 wmma_bf16_16x16x16_bf16_w64",
    ),
    ("x, y, z, int(y) > 0", "div_fmas div_fmasf"),
    ("x, y, z, 0", BYTE_WRITERS),
    ("x, y, z, 1", BYTE_WRITERS),
    ("x, y, z, 2", BYTE_WRITERS),
    ("x, y, z, 3", BYTE_WRITERS),
    ("z, x, y, y, 0", SCALED_WRITERS),
    ("z, x, y, y, 1", SCALED_WRITERS),
    (
        "z, x, y, 1, true",
        "cvt_scalef32_f16_fp8 cvt_scalef32_f16_bf8",
    ),
    ("x, 1", "cvt_f32_fp8 cvt_f32_bf8 cvt_pk_f32_fp8 ds_swizzle"),
    (
        "x, y, 1",
        "cvt_scalef32_f32_fp8 cvt_scalef32_f32_bf8 cvt_scalef32_pk_f32_fp8 cvt_scalef32_pk_f16_fp4
         cvt_scalef32_pk_bf16_fp4 cvt_scalef32_pk_bf16_fp8 cvt_scale_pk8_f32_fp8",
    ),
    ("x, y, z, 0x96", "bitop3_b32 bitop3_b16"),
    ("x, y, false, false", "permlane16_swap permlane32_swap"),
    ("x, y, trips, trips, false, false", "permlane16 permlanex16"),
    ("x, y, z, false, false", "permlane16_var permlanex16_var"),
    ("trips, trips, x", "writelane"),
    (
        "true, x, true, y, z, false",
        "sudot4 sudot8 wmma_i32_16x16x16_iu8_w32",
    ),
    (
        "x, y, z, 0, 0, 0",
        "mfma_f32_4x4x1f32 mfma_f32_16x16x1f32 mfma_f32_32x32x1f32 mfma_f32_16x16x4f32
         mfma_f32_32x32x2f32 mfma_f32_4x4x4f16 mfma_f32_16x16x4f16 mfma_f32_16x16x16f16
         mfma_f32_32x32x8f16 mfma_i32_4x4x4i8 mfma_f32_16x16x16bf16_1k mfma_f64_4x4x4f64
         mfma_f64_16x16x4f64 mfma_i32_16x16x32_i8 mfma_f32_32x32x16_fp8_bf8 mfma_f32_16x16x32_f16
         mfma_f32_32x32x16_bf16 mfma_i32_16x16x64_i8",
    ),
    (
        "x, y, z, y, 0, 0",
        "smfmac_f32_16x16x32_f16 smfmac_f32_32x32x32_fp8_fp8 smfmac_f32_16x16x64_f16",
    ),
    ("x, y, z, 0, 4, 0, y, 0, x", SCALED_PRODUCTS),
    ("x, y, z, 4, 4, 0, y, 0, x", SCALED_PRODUCTS),
    (
        "x, y, z, y",
        "swmmac_f32_16x16x32_f16_w32 swmmac_f32_16x16x32_fp8_fp8_w64",
    ),
    (
        "false, x, false, y, 0, z, false, false",
        "wmma_f32_16x16x4_f32 wmma_f32_16x16x32_f16 wmma_bf16_16x16x32_bf16",
    ),
    (
        "x, y, 0, z, false, false",
        "wmma_f32_16x16x64_fp8_fp8 wmma_f32_16x16x128_fp8_bf8 wmma_f16_16x16x128_bf8_bf8",
    ),
    ("0, x, 4, y, 0, z", "wmma_f32_16x16x128_f8f6f4"),
    ("4, x, 4, y, 0, z", "wmma_f32_16x16x128_f8f6f4"),
    ("x, y, 0, z", "wmma_f32_32x16x128_f4"),
    (
        "false, x, false, y, z, y, false, false",
        "swmmac_f32_16x16x64_f16",
    ),
    (
        "true, x, true, y, z, y, false, false",
        "swmmac_i32_16x16x128_iu8",
    ),
    ("lds + int(x)", "ds_append ds_consume"),
    (
        "(LOCAL float *)lds + int(x), y, 0, 0, false",
        "ds_faddf ds_fmaxf",
    ),
    (
        "(GLOBAL double *)data + int(x), y",
        "global_atomic_fadd_f64",
    ),
];

const BYTE_WRITERS: &str =
    "cvt_sr_fp8_f32 cvt_sr_bf8_f32 cvt_scalef32_pk_fp4_f16 cvt_scalef32_pk_fp4_bf16";
const SCALED_WRITERS: &str =
    "cvt_scalef32_pk_fp8_f32 cvt_scalef32_pk_bf8_f32 cvt_scalef32_pk_fp4_f32
    cvt_scalef32_sr_fp8_f32 cvt_scalef32_sr_bf8_f16 cvt_scalef32_sr_pk_fp4_f32";
const SCALED_PRODUCTS: &str = "mfma_scale_f32_16x16x128_f8f6f4 mfma_scale_f32_32x32x64_f8f6f4";

const WAVE64: &[&str] = &["-mwavefrontsize64"];
const EXPERT: &[&str] = &["-mllvm", "-amdgpu-expert-scheduling-mode"];
const SETUPS: [(&str, &[&str]); 16] = [
    ("gfx908", &[]),
    ("gfx90a", &[]),
    ("gfx90a:xnack+", &[]),
    ("gfx942", &[]),
    ("gfx950", &[]),
    ("gfx1030", &[]),
    ("gfx1030", WAVE64),
    ("gfx1100", &[]),
    ("gfx1100", WAVE64),
    ("gfx1151", &[]),
    ("gfx1151", WAVE64),
    ("gfx1200", &[]),
    ("gfx1200", WAVE64),
    ("gfx1200", EXPERT),
    ("gfx1250", &[]),
    ("gfx1250", EXPERT),
];

/// Clang offers these builtins on targets for which it cannot compile them.
fn is_missing(name: &str, target: &str) -> bool {
    let is_of_gfx90a = name.ends_with("_1k") || name.starts_with("mfma_f64");
    let is_of_gfx942 = name == "mfma_i32_16x16x32_i8" || name.starts_with("smfmac");
    let is_wmma = name.starts_with("wmma") || name.starts_with("swmmac");
    let names_wave_size = is_wmma && (name.contains("_w32") || name.contains("_w64"));
    match target {
        "gfx908" => is_of_gfx90a || is_of_gfx942,
        "gfx90a" | "gfx90a:xnack+" => is_of_gfx942,
        "gfx1200" => name.starts_with("wmma") && !name.ends_with("_gfx12"),
        "gfx1250" => names_wave_size,
        _ => false,
    }
}

fn source(target: &str) -> String {
    let mut source = SOURCE.to_owned();
    for (row, (arguments, names)) in BUILTINS.iter().enumerate() {
        for name in names.split_whitespace() {
            if is_missing(name, target) {
                continue;
            }
            source += &format!("#if __has_builtin(__builtin_amdgcn_{name})\n");
            source += &format!("KERNEL({row}, {name}, {arguments})\n#endif\n");
        }
    }
    source
}

#[test]
fn compiled_builtins_are_clean() {
    let project = project();
    let settings = "dialect = 'plain'\n[rules]\nduplicate-symbol = 'off'";
    project.write("wavebench.toml", settings);
    for (number, (target, flags)) in SETUPS.into_iter().enumerate() {
        project.write("builtins.cpp", source(target));
        let cpu = format!("-mcpu={target}");
        let output = format!("{}_{number}.s", target.replace([':', '+'], "_"));
        let mut arguments = vec!["--target=amdgcn-amd-amdhsa", "-nogpulib", &cpu, "-O2", "-S"];
        arguments.extend(flags);
        arguments.extend(["builtins.cpp", "-o", &output]);
        tool(&project, "clang-22", &arguments);
        let kernels = project.text(&output).matches(".amdhsa_kernel ").count();
        assert!(kernels > 50, "{target}: {kernels}");
    }

    let mut found = project.check(&[]).json()["diagnostics"]
        .as_array()
        .unwrap()
        .clone();
    for kernel in project.json(&["analyze", "."]).json()["kernels"]
        .as_array()
        .unwrap()
    {
        let hints = kernel["hints"].as_array().unwrap().iter();
        found.extend(hints.filter(|hint| hint["rule"] == "needless-nop").cloned());
    }
    let mut wrong = Vec::new();
    for one in found {
        wrong.push(format!(
            "{}:{}: {}",
            one["file"], one["line"], one["message"]
        ));
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
