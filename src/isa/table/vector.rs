//! The rows of the vector ALU and of the matrix core. Their names follow `v_`.

use super::Row;
use crate::isa::Logic;

pub const ARITHMETIC: &[Row] = rows! {
    1 Move                 "mov_{b16,b32,b64} dual_mov_b32 accvgpr_{mov,read,write}_b32";
    1 Select               "cndmask_{b16,b32}" TakesLaneMask;
    1 Select               "dual_cndmask_b32" ReadsVcc;
    2 Swap                 "swap_{b16,b32}" Accumulates;
    0 Nop                  "nop pipeflush clrexcp";

    1 Add                  "add_{f16,f32,f64,i32,u16} add_nc_{i16,i32,u16,u32,u64}
                            dual_add_{f32,f64,nc_u32}";
    1 Add                  "add_i16" KeepsOtherHalf;
    1 Add                  "add_u32" CarriesOnGfx8;
    2 Add                  "add_co_u32";
    2 AddWithCarry         "{addc,addc_co,add_co_ci}_u32" TakesLaneMask;
    1 Subtract             "sub_{f16,f32,i32,u16} sub_nc_{i16,i32,u16,u32,u64}
                            dual_sub_{f32,nc_u32}";
    1 Subtract             "sub_i16" KeepsOtherHalf;
    1 Subtract             "sub_u32" CarriesOnGfx8;
    2 Subtract             "sub_co_u32";
    2 SubtractWithBorrow   "{subb,subb_co,sub_co_ci}_u32" TakesLaneMask;
    1 Subtract             "subrev_{f16,f32,u16,nc_u32} dual_subrev_f32" Reversed;
    1 Subtract             "subrev_u32" Reversed CarriesOnGfx8;
    2 Subtract             "subrev_co_u32" Reversed;
    2 SubtractWithBorrow   "{subbrev,subbrev_co,subrev_co_ci}_u32" Reversed TakesLaneMask;
    1 Add3                 "add3_u32";
    1 AddAndShiftLeft      "add_lshl_u32";
    1 ShiftLeftAndAdd      "lshl_add_{u32,u64}";
    1 XorAndAdd            "xad_u32";
    1 AddAndMin            "add_min_{i32,u32}";
    1 AddAndMax            "add_max_{i32,u32}";

    1 Multiply             "mul_{f16,f32,f64,u64,i32_i24,u32_u24} mul_lo_{u16,i32,u32}
                            dual_mul_{f32,f64}";
    1 Multiply             "mul_legacy_f32 {,dual_}mul_dx9_zero_f32" ZeroWins;
    1 MultiplyHigh         "mul_hi_{i32,u32,i32_i24,u32_u24}";
    1 MultiplyAdd          "mad_{f16,f32,i16,u16,u32,i32_i16,u32_u16,i32_i24,u32_u24}
                            mad_nc_{i64_i32,u64_u32}
                            {madak,madmk}_{f16,f32}";
    2 MultiplyAdd          "mad_{,co_}{i64_i32,u64_u32}";
    1 MultiplyAdd          "mad_legacy_{f16,i16,u16}" ClearsHighHalf;
    1 MultiplyAdd          "mad_legacy_f32" ZeroWins;
    1 MultiplyAdd          "mac_{f16,f32}" Accumulates;
    1 MultiplyAdd          "mac_legacy_f32" Accumulates ZeroWins;
    1 FusedMultiplyAdd     "{fma,fmaak,fmamk}_{f16,f32,f64}
                            dual_{fma,fmaak,fmamk}_f32 dual_fma_f64";
    1 FusedMultiplyAdd     "fma_legacy_f16" ClearsHighHalf;
    1 FusedMultiplyAdd     "fma_{legacy,dx9_zero}_f32" ZeroWins;
    1 FusedMultiplyAdd     "fmac_{f16,f32,f64} dual_fmac_f32" Accumulates;
    1 FusedMultiplyAdd     "fmac_{legacy,dx9_zero}_f32" Accumulates ZeroWins;
    2 DivideScale          "div_scale_{f32,f64}";
    1 DivideMultiplyAdd    "div_fmas_{f32,f64}" ReadsVcc;
    1 DivideFixup          "div_fixup_{f16,f32,f64}";
    1 DivideFixup          "div_fixup_legacy_f16" ClearsHighHalf;

    1 Min                  "min_{i16,i32,i64,u16,u32,u64} min_{,num_}{f16,f32,f64}
                            dual_min_{f32,i32,num_f32,num_f64}";
    1 Max                  "max_{i16,i32,i64,u16,u32,u64} max_{,num_}{f16,f32,f64}
                            dual_max_{f32,i32,num_f32,num_f64}";
    1 Min3                 "min3_{i16,i32,u16,u32} min3_{,num_}{f16,f32}";
    1 Max3                 "max3_{i16,i32,u16,u32} max3_{,num_}{f16,f32}";
    1 Median3              "med3_{i16,i32,u16,u32} med3_{,num_}{f16,f32}";
    1 MinThenMax           "minmax_{i32,u32} minmax_{,num_}{f16,f32}";
    1 MaxThenMin           "maxmin_{i32,u32} maxmin_{,num_}{f16,f32}";
    1 Min                  "minimum_{f16,f32,f64}" PropagatesNan;
    1 Max                  "maximum_{f16,f32,f64}" PropagatesNan;
    1 Min3                 "minimum3_{f16,f32}" PropagatesNan;
    1 Max3                 "maximum3_{f16,f32}" PropagatesNan;
    1 MinThenMax           "minimummaximum_{f16,f32}" PropagatesNan;
    1 MaxThenMin           "maximumminimum_{f16,f32}" PropagatesNan;

    1 Ceiling              "ceil_{f16,f32,f64}";
    1 Floor                "floor_{f16,f32,f64}";
    1 Truncate             "trunc_{f16,f32,f64}";
    1 RoundToEven          "rndne_{f16,f32,f64}";
    1 Fraction             "fract_{f16,f32,f64}";
    1 Mantissa             "frexp_mant_{f16,f32,f64}";
    1 Exponent             "frexp_exp_{i16_f16,i32_f32,i32_f64}";
    1 ScaleByPowerOfTwo    "ldexp_{f16,f32,f64}";
    1 TrigonometricSegment "trig_preop_f64";
    1 Random               "prng_b32";

    1 Compare              "cmp_{f,t,eq,lt,le,gt,ge}_{f16,f32,f64,i16,i32,i64,u16,u32,u64}
                            cmp_ne_{i16,i32,i64,u16,u32,u64}
                            cmp_{tru,lg,o,u,neq,nlg,nlt,nle,ngt,nge}_{f16,f32,f64}";
    1 Compare              "cmpx_{f,t,eq,lt,le,gt,ge}_{f16,f32,f64,i16,i32,i64,u16,u32,u64}
                            cmpx_ne_{i16,i32,i64,u16,u32,u64}
                            cmpx_{tru,lg,o,u,neq,nlg,nlt,nle,ngt,nge}_{f16,f32,f64}" WritesExec;
    1 Classify             "cmp_class_{f16,f32,f64}";
    1 Classify             "cmpx_class_{f16,f32,f64}" WritesExec;
};

pub const BITS: &[Row] = rows! {
    1 Bitwise(Logic::And)  "and_{b16,b32} dual_and_b32";
    1 Bitwise(Logic::Or)   "or_{b16,b32}";
    1 Bitwise(Logic::Xor)  "xor_{b16,b32}";
    1 Bitwise(Logic::Xnor) "xnor_b32";
    1 Not                  "not_{b16,b32}";
    1 Or3                  "or3_b32";
    1 Xor3                 "xor3_b32";
    1 AndThenOr            "and_or_b32";
    1 TruthTable           "bitop3_{b16,b32} dual_bitop2_b32";
    1 ShiftLeft            "lshlrev_{b16,b32,b64} dual_lshlrev_b32" Reversed;
    1 ShiftRight           "lshrrev_{b16,b32,b64} ashrrev_{i16,i32,i64}
                            dual_{lshrrev_b32,ashrrev_i32}" Reversed;
    1 ShiftLeftAndOr       "lshl_or_b32";
    1 AlignBits            "alignbit_b32";
    1 AlignBytes           "alignbyte_b32";
    1 PermuteBytes         "perm_b32";
    1 LookUpPacked         "perm_pk16_{b4,b6,b8}_u4";
    1 ExtractBits          "bfe_{i32,u32}";
    1 InsertBits           "bfi_b32";
    1 BitMask              "bfm_b32";
    1 ReverseBits          "bfrev_b32";
    1 CountOnes            "bcnt_u32_b32";
    1 CountTrailingZeros   "ffbl_b32 ctz_i32_b32";
    1 CountLeadingZeros    "ffbh_u32 clz_i32_u32";
    1 CountLeadingSigns    "{ffbh,cls}_i32";
    1 PackLowLow           "pack_b32_f16";
};

pub const LANES: &[Row] = rows! {
    1 ReadLane            "readlane_b32" IgnoresExec;
    1 WriteLane           "writelane_b32" IgnoresExec Merges;
    1 ReadFirstLane       "readfirstlane_b32";
    1 CountLowLanesBelow  "mbcnt_lo_u32_b32";
    1 CountHighLanesBelow "mbcnt_hi_u32_b32";
    1 PermuteInRows       "permlane16_{,var_}b32" PermutesLanes;
    1 PermuteAcrossRows   "permlanex16_{,var_}b32" PermutesLanes;
    1 SwapWaveHalves      "permlane64_b32" PermutesLanes;
    2 SwapLanes(16)       "permlane16_swap_b32" PermutesLanes Accumulates;
    2 SwapLanes(32)       "permlane32_swap_b32" PermutesLanes Accumulates;
    1 PermuteInGroups     "permlane_{bcast,up,down,xor,idx_gen}_b32" PermutesLanes;
    1 MoveFromIndexed     "movrels_b32" ReadsM0 IndexesRegisters;
    1 MoveToIndexed       "movreld_b32" ReadsM0 IndexesRegisters;
    1 MoveIndexed         "movrelsd_b32" ReadsM0 IndexesRegisters;
    1 MoveSplitIndexed    "movrelsd_2_b32" ReadsM0 IndexesRegisters;
    2 SwapIndexed         "swaprel_b32" ReadsM0 IndexesRegisters Accumulates;
};

pub const CONVERSIONS: &[Row] = rows! {
    1 Convert           "cvt_f16_{f32,i16,u16,fp8,bf8} cvt_f64_{f32,i32,u32} cvt_{i16,u16}_f16
                         cvt_{i32,u32}_{f32,f64} cvt_i32_i16 cvt_u32_u16";
    1 Convert           "cvt_f32_{f16,bf16,f64,i32,u32,fp8,bf8}";
    1 ConvertByte(0)    "cvt_f32_ubyte0=f32_u8";
    1 ConvertByte(1)    "cvt_f32_ubyte1=f32_u8";
    1 ConvertByte(2)    "cvt_f32_ubyte2=f32_u8";
    1 ConvertByte(3)    "cvt_f32_ubyte3=f32_u8";
    1 ConvertDown       "cvt_{flr,floor}_i32_f32";
    1 ConvertToNearest  "cvt_{rpi,nearest}_i32_f32";
    1 ConvertNormalized "cvt_norm_{i16,u16}_f16";
    1 ConvertOffset     "cvt_off_f32_i4";
    1 ConvertRandomly   "cvt_sr_{f16,bf16}_f32 cvt_sr_{fp8,bf8}_{f16,f32}" Merges;
    1 ConvertPairRandomly "cvt_sr_pk_{f16,bf16}_f32";
    1 ConvertPair       "cvt_pk_{f16,bf16,i16,u16}_f32 cvt_pk_{i16_i32,u16_u32}
                         cvt_pk_{f16,f32}_{fp8,bf8}";
    1 ConvertPair       "cvt_pk_{fp8,bf8}_{f16,f32}" Merges;
    1 PackTowardZero    "cvt_{pkrtz,pk_rtz}_f16_f32";
    1 PackNormalized    "cvt_{pknorm,pk_norm}_{i16,u16}_{f16,f32}";
    1 PackIntoByte      "cvt_pk_u8_f32";
    1 PackIntoByte      "cvt_pkaccum_u8_f32" Accumulates;
    1 PackSaturated     "sat_pk_u8_i16 sat_pk4_{i4_i8,u4_u8}";
    1 ShiftRightAndPack "ashr_pk_{i8,u8}_i32";

    1 ConvertScaled(1)  "cvt_scalef32_f32_{fp8,bf8}";
    1 ConvertScaled(1)  "cvt_scalef32_f16_{fp8,bf8}" Merges;
    1 ConvertScaled(2)  "cvt_scalef32_pk_{f16,f32}_{fp4,fp8,bf8}";
    1 ConvertScaled(2)  "cvt_scalef32_pk_bf16_{fp4,fp8,bf8}";
    1 ConvertScaled(2)  "cvt_scalef32_pk_{fp4,fp8}_{f16,bf16,f32}" Merges;
    1 ConvertScaled(2)  "cvt_scalef32_pk_bf8_{f16,bf16,f32}" Merges;
    1 ConvertScaled(8)  "cvt_scalef32_pk8_{fp4,fp8,bf8}_{f16,bf16,f32}
                         cvt_scale_pk8_{f16,bf16,f32}_{fp4,fp8,bf8}";
    1 ConvertScaled(16) "cvt_scalef32_pk16_{fp6,bf6}_{f16,bf16,f32}
                         cvt_scale_pk16_{f16,bf16,f32}_{fp6,bf6}";
    1 ConvertScaled(32) "cvt_scalef32_pk32_{fp6,bf6}_{f16,bf16} cvt_scalef32_2xpk16_{fp6,bf6}_f32
                         cvt_scalef32_pk32_{f16,bf16,f32}_{fp6,bf6}";
    1 ConvertScaledRandomly(1)  "cvt_scalef32_sr_{fp8,bf8}_{f16,bf16,f32}" Merges;
    1 ConvertScaledRandomly(2)  "cvt_scalef32_sr_pk_fp4_{f16,bf16,f32}" Merges;
    1 ConvertScaledRandomly(8)  "cvt_scalef32_sr_pk8_{fp4,fp8,bf8}_{f16,bf16,f32}";
    1 ConvertScaledRandomly(16) "cvt_scalef32_sr_pk16_{fp6,bf6}_{f16,bf16,f32}";
    1 ConvertScaledRandomly(32) "cvt_scalef32_sr_pk32_{fp6,bf6}_{f16,bf16,f32}";
};

pub const GRAPHICS: &[Row] = rows! {
    1 CubeMap          "cube{id,ma,sc,tc}_f32";
    1 AverageBytes     "lerp_u8";
    1 MultiplyForLight "mullit_f32";
    1 SumOfDifferences "sad_{u8,hi_u8,u16,u32} msad_u8 {qsad,mqsad}_pk_u16_u8 mqsad_u32_u8";
    1 PartitionScreen  "screen_partition_4se_b32";
    1 Interpolate      "interp_{mov,p1,p10}_f32 interp_{p1ll,p1lv}_f16 interp_p2_{,legacy_}f16
                        interp_{p10,p2}_{,rtz_}f16_f32" ReadsM0;
    1 Interpolate      "interp_p2_f32" ReadsM0 Accumulates;
};

/// These names follow `v_pk_`.
pub const PACKED: &[Row] = rows! {
    1 Move             "mov_b32";
    1 Add              "add_{f16,bf16,f32,i16,u16}";
    1 Subtract         "sub_{i16,u16}";
    1 Multiply         "mul_{f16,bf16,f32,lo_u16}";
    1 MultiplyAdd      "mad_{i16,u16}";
    1 FusedMultiplyAdd "fma_{f16,bf16,f32}";
    1 FusedMultiplyAdd "fmac_f16" Accumulates;
    1 AddAndMin        "add_min_{i16,u16}";
    1 AddAndMax        "add_max_{i16,u16}";
    1 Min              "min_{f16,i16,u16,num_f16,num_bf16}";
    1 Max              "max_{f16,i16,u16,num_f16,num_bf16}";
    1 Min3             "min3_{i16,u16,num_f16}";
    1 Max3             "max3_{i16,u16,num_f16}";
    1 Min              "minimum_f16" PropagatesNan;
    1 Max              "maximum_f16" PropagatesNan;
    1 Min3             "minimum3_f16" PropagatesNan;
    1 Max3             "maximum3_f16" PropagatesNan;
    1 ShiftLeft        "lshlrev_b16" Reversed;
    1 ShiftRight       "lshrrev_b16 ashrrev_i16" Reversed;
};

pub const MIXED_PRECISION: &[Row] = rows! {
    1 MixedMultiplyAdd "{mad,fma}_mix_f32 fma_mix_f32_bf16";
    1 MixedMultiplyAdd "{mad,fma}_mixlo_f16 fma_mixlo_bf16" Merges;
    1 MixedMultiplyAdd "{mad,fma}_mixhi_f16 fma_mixhi_bf16" Merges HighHalf;
    1 Dot(2)           "dot2_{f32_f16,f32_bf16,f16_f16,bf16_bf16,i32_i16,u32_u16}";
    1 Dot(2)           "dot2c_{f32_f16,f32_bf16,i32_i16} dot2acc_f32_f16
                        dual_dot2acc_f32_{f16,bf16}" Accumulates;
    1 Dot(4)           "dot4_{i32_i8,i32_iu8,u32_u8} dot4_f32_{fp8,bf8}_{fp8,bf8}";
    1 Dot(4)           "dot4c_i32_i8" Accumulates;
    1 Dot(8)           "dot8_{i32_i4,i32_iu4,u32_u4}";
    1 Dot(8)           "dot8c_i32_i4" Accumulates;
    0 LoadMatrixScale  "mfma_ld_scale_b32 wmma_ld_scale_paired_b32 wmma_ld_scale16_paired_b64";
};

pub const TRANSCENDENTAL: &[Row] = rows! {
    1 Exp2                 "exp_{f16,bf16,f32,legacy_f32} s_exp_{f16,f32}";
    1 Log2                 "log_{f16,bf16,f32,legacy_f32} s_log_{f16,f32}";
    1 Reciprocal           "rcp_{f16,bf16,f32,f64,iflag_f32} s_rcp_{f16,f32}";
    1 ReciprocalSquareRoot "rsq_{f16,bf16,f32,f64} s_rsq_{f16,f32}";
    1 SquareRoot           "sqrt_{f16,bf16,f32,f64} s_sqrt_{f16,f32}";
    1 Sine                 "sin_{f16,bf16,f32}";
    1 Cosine               "cos_{f16,bf16,f32}";
    1 HyperbolicTangent    "tanh_{f16,bf16,f32}";
};

pub const MATRIX: &[Row] = rows! {
    1 MatrixMultiply "
        mfma_f32_{4x4x1,16x16x1,16x16x4,32x32x1,32x32x2}f32
        mfma_f32_{4x4x1_16b,16x16x1_4b,16x16x4,32x32x1_2b,32x32x2}_f32
        mfma_f32_{4x4x4,16x16x4,16x16x16,32x32x4,32x32x8}{f16=f32_f16,bf16_1k=f32_bf16}
        mfma_f32_{4x4x2,16x16x2,16x16x8,32x32x2,32x32x4}bf16=f32_bf16
        mfma_f32_{4x4x4_16b,16x16x4_4b,16x16x16,16x16x32,32x32x4_2b,32x32x8,32x32x16}_{f16,bf16}
        mfma_f32_{16x16x8,32x32x4}_xf32
        mfma_f32_{16x16x32,32x32x16}_{fp8,bf8}_{fp8,bf8}
        mfma_f64_{4x4x4,16x16x4,4x4x4_4b_,16x16x4_}f64
        mfma_i32_{4x4x4,16x16x4,16x16x16,32x32x4,32x32x8}i8=i32_i8
        mfma_i32_{4x4x4_16b,16x16x4_4b,16x16x32,16x16x64,32x32x4_2b,32x32x16,32x32x32}_i8
        wmma_{f32,f16}_16x16x{16,32}_f16 wmma_{f32,bf16}_16x16x{16,32}_bf16
        wmma_bf16f32_16x16x32_bf16 wmma_f32_16x16x4_f32
        wmma_f32_16x16x16_{fp8,bf8}_{fp8,bf8} wmma_{f32,f16}_16x16x{64,128}_{fp8,bf8}_{fp8,bf8}
        wmma_i32_16x16x{16_iu4,16_iu8,32_iu4,64_iu8} wmma_{,scale_,scale16_}f32_32x16x128_f4";
    1 MatrixMultiply "
        mfma_{,scale_}f32_{16x16x128,32x32x64}_f8f6f4
        wmma_{,scale_,scale16_}f32_16x16x128_f8f6f4" ChoosesFormats;
    1 SparseMatrixMultiply "
        smfmac_f32_{16x16x32,16x16x64,32x32x16,32x32x32}_{f16,bf16}
        smfmac_f32_{16x16x64,16x16x128,32x32x32,32x32x64}_{fp8,bf8}_{fp8,bf8}
        smfmac_i32_{16x16x64,16x16x128,32x32x32,32x32x64}_i8
        swmmac_{f32,f16}_16x16x{32,64}_f16 swmmac_{f32,bf16}_16x16x{32,64}_bf16
        swmmac_bf16f32_16x16x64_bf16
        swmmac_{f32_16x16x32,f32_16x16x128,f16_16x16x128}_{fp8,bf8}_{fp8,bf8}
        swmmac_i32_16x16x{32_iu4,32_iu8,64_iu4,128_iu8}" Accumulates;
};

pub const ILLEGAL: &[Row] = rows! {
    0 Illegal "illegal";
};
