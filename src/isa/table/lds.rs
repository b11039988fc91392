//! The rows of the local and the global data share. Their names follow `ds_`.

use super::Row;
use crate::isa::Update;

pub const ACCESSES: &[Row] = rows! {
    1 Load  "{read,load}_{i8,u8,i16,u16,b32,b64,b96,b128}";
    1 Load  "{read,load}_{i8,u8,u16}_d16" HalfRegister;
    1 Load  "{read,load}_{i8,u8,u16}_d16_hi" HalfRegister HighHalf;
    1 Load  "{read2,load_2addr}_{b32,b64}" TwoAddresses;
    1 Load  "{read2st64,load_2addr_stride64}_{b32,b64}" TwoAddresses Stride64;
    1 Load  "{read,load}_addtid_b32" AddsLaneId ReadsM0;
    1 Load  "read_b64_tr_{b4,b8,b16} read_b96_tr_b6
             load_{tr4_b64=b64_b4,tr6_b96=b96_b6,tr8_b64=b64_b8,tr16_b128=b128_b16}" Transposes;
    0 Store "{write,store}_{b8,b16,b32,b64,b96,b128}";
    0 Store "{write,store}_{b8,b16}_d16_hi" HalfRegister HighHalf;
    0 Store "{write2,store_2addr}_{b32,b64}" TwoAddresses;
    0 Store "{write2st64,store_2addr_stride64}_{b32,b64}" TwoAddresses Stride64;
    0 Store "{write,store}_addtid_b32" AddsLaneId ReadsM0;
};

pub const ATOMICS: &[Row] = rows! {
    0 Atomic(Update::Add)             "add_{u32,u64,f32,f64}";
    1 Atomic(Update::Add)             "add_rtn_{u32,u64,f32,f64}";
    0 Atomic(Update::Add)             "pk_add_{f16,bf16}" Packed;
    1 Atomic(Update::Add)             "pk_add_rtn_{f16,bf16}" Packed;
    0 Atomic(Update::Subtract)        "sub_{u32,u64}";
    1 Atomic(Update::Subtract)        "sub_rtn_{u32,u64}";
    0 Atomic(Update::Subtract)        "rsub_{u32,u64}" Reversed;
    1 Atomic(Update::Subtract)        "rsub_rtn_{u32,u64}" Reversed;
    0 Atomic(Update::SubtractOrKeep)  "cond_sub_u32";
    1 Atomic(Update::SubtractOrKeep)  "cond_sub_rtn_u32";
    0 Atomic(Update::SubtractOrZero)  "sub_clamp_u32";
    1 Atomic(Update::SubtractOrZero)  "sub_clamp_rtn_u32";
    0 Atomic(Update::Increment)       "inc_{u32,u64}";
    1 Atomic(Update::Increment)       "inc_rtn_{u32,u64}";
    0 Atomic(Update::Decrement)       "dec_{u32,u64}";
    1 Atomic(Update::Decrement)       "dec_rtn_{u32,u64}";
    0 Atomic(Update::Min)             "min_{i32,i64,u32,u64} min_{,num_}{f32,f64}";
    1 Atomic(Update::Min)             "min_rtn_{i32,i64,u32,u64} min_{,num_}rtn_{f32,f64}";
    0 Atomic(Update::Max)             "max_{i32,i64,u32,u64} max_{,num_}{f32,f64}";
    1 Atomic(Update::Max)             "max_rtn_{i32,i64,u32,u64} max_{,num_}rtn_{f32,f64}";
    0 Atomic(Update::And)             "and_{b32,b64}";
    1 Atomic(Update::And)             "and_rtn_{b32,b64}";
    0 Atomic(Update::Or)              "or_{b32,b64}";
    1 Atomic(Update::Or)              "or_rtn_{b32,b64}";
    0 Atomic(Update::Xor)             "xor_{b32,b64}";
    1 Atomic(Update::Xor)             "xor_rtn_{b32,b64}";
    0 Atomic(Update::MaskedOr)        "mskor_{b32,b64}";
    1 Atomic(Update::MaskedOr)        "mskor_rtn_{b32,b64}";
    0 Atomic(Update::CompareAndSwap)  "cmpstore_{b32,b64,f32,f64}";
    1 Atomic(Update::CompareAndSwap)  "cmpstore_rtn_{b32,b64,f32,f64}";
    0 Atomic(Update::CompareAndSwap)  "cmpst_{b32,b64,f32,f64}" Reversed;
    1 Atomic(Update::CompareAndSwap)  "cmpst_rtn_{b32,b64,f32,f64}" Reversed;
    1 Atomic(Update::Swap)            "{wrxchg,storexchg}_rtn_{b32,b64}";
    1 Atomic(Update::Swap)            "{wrxchg2,storexchg_2addr}_rtn_{b32,b64}" TwoAddresses;
    1 Atomic(Update::Swap)            "{wrxchg2st64,storexchg_2addr_stride64}_rtn_{b32,b64}"
                                      TwoAddresses Stride64;
    1 Atomic(Update::SwapIfFlagged)   "condxchg32_rtn_b64";
    1 Atomic(Update::Wrap)            "wrap_rtn_b32";
    0 Atomic(Update::ArriveAtBarrier) "atomic_async_barrier_arrive_b64" Uncounted;
    1 Atomic(Update::ArriveAtBarrier) "atomic_barrier_arrive_rtn_b64";
    0 Atomic(Update::FromLds)         "{add,sub,rsub,inc,dec}_src2_{u32,u64} add_src2_f32
                                       {min,max}_src2_{i32,i64,u32,u64,f32,f64}
                                       {and,or,xor,write}_src2_{b32,b64}";
};

pub const OTHER: &[Row] = rows! {
    1 PushToLanes       "permute_b32";
    1 PullFromLanes     "bpermute_b32";
    1 PullFromLanes     "bpermute_fi_b32" FetchesInactive;
    1 Swizzle           "swizzle_b32";
    1 Append            "append" ReadsM0;
    1 Consume           "consume" ReadsM0;
    1 OrderedCount      "ordered_count";
    1 UpdateStreamCount "{add,sub}_gs_reg_rtn";
    0 SynchronizeWaves  "gws_{init,barrier} gws_sema_{v,p,br,release_all}" ReadsM0;
    2 RayStack          "bvh_stack_{,push4_pop1_,push8_pop1_}rtn_b32 bvh_stack_push8_pop2_rtn_b64"
                        Accumulates;
    0 Nop               "nop";
};

/// These names are whole.
pub const PARAMETERS: &[Row] = rows! {
    1 LoadParameter "{lds,ds}_{param,direct}_load=b32" ReadsM0 CountsAsExport;
};
