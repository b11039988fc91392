//! The rows of memory accesses. Their names follow that of an address space, such as `buffer_`.

use super::Row;
use crate::isa::Update;

pub const PLAIN: &[Row] = rows! {
    1 Load  "load_{ubyte,sbyte,ushort,sshort,dword,dwordx2,dwordx3,dwordx4}
             load_{u8,i8,u16,i16,b32,b64,b96,b128}";
    1 Load  "load_{ubyte,sbyte,short}_d16 load_d16_{u8,i8,b16}" HalfRegister;
    1 Load  "load_{ubyte,sbyte,short}_d16_hi load_d16_hi_{u8,i8,b16}" HalfRegister HighHalf;
    0 Store "store_{byte,short,dword,dwordx2,dwordx3,dwordx4} store_{b8,b16,b32,b64,b96,b128}";
    0 Store "store_{byte,short}_d16_hi store_d16_hi_{b8,b16}" HalfRegister HighHalf;
};

/// The format in memory is the descriptor's, so these types give the size of the data in registers.
pub const FORMATTED: &[Row] = rows! {
    1 Load  "load_format_{x=b32,xy=b64,xyz=b96,xyzw=b128}" Formatted;
    1 Load  "load_{format_d16,d16_format}_{x=b16,xy=b32,xyz=b48,xyzw=b64}" Formatted HalfRegister;
    1 Load  "load_{format_d16_hi,d16_hi_format}_x=b16" Formatted HalfRegister HighHalf;
    0 Store "store_format_{x=b32,xy=b64,xyz=b96,xyzw=b128}" Formatted;
    0 Store "store_{format_d16,d16_format}_{x=b16,xy=b32,xyz=b48,xyzw=b64}" Formatted HalfRegister;
    0 Store "store_{format_d16_hi,d16_hi_format}_x=b16" Formatted HalfRegister HighHalf;
};

/// An atomic writes its result only if a modifier asks for the old value.
pub const ATOMICS: &[Row] = rows! {
    1 Atomic(Update::Swap)           "atomic_swap{=b32,_x2=b64,_b32,_b64}";
    1 Atomic(Update::CompareAndSwap) "atomic_cmpswap{=b32,_x2=b64,_b32,_b64,_f32}
                                      atomic_fcmpswap{=f32,_x2=f64}";
    1 Atomic(Update::Add)            "atomic_add{=u32,_x2=u64,_u32,_u64,_f32,_f64}";
    1 Atomic(Update::Add)            "atomic_pk_add_{f16,bf16}" Packed;
    1 Atomic(Update::Subtract)       "atomic_sub{=u32,_x2=u64,_u32,_u64}";
    1 Atomic(Update::SubtractOrKeep) "atomic_cond_sub_u32";
    1 Atomic(Update::SubtractOrZero) "atomic_{csub=u32,csub_u32,sub_clamp_u32}";
    1 Atomic(Update::Increment)      "atomic_inc{=u32,_x2=u64,_u32,_u64}";
    1 Atomic(Update::Decrement)      "atomic_dec{=u32,_x2=u64,_u32,_u64}";
    1 Atomic(Update::Min)            "atomic_smin{=i32,_x2=i64} atomic_umin{=u32,_x2=u64}
                                      atomic_fmin{=f32,_x2=f64} atomic_min_{i32,i64,u32,u64}
                                      atomic_min_{,num_}{f32,f64}";
    1 Atomic(Update::Max)            "atomic_smax{=i32,_x2=i64} atomic_umax{=u32,_x2=u64}
                                      atomic_fmax{=f32,_x2=f64} atomic_max_{i32,i64,u32,u64}
                                      atomic_max_{,num_}{f32,f64}";
    1 Atomic(Update::And)            "atomic_and{=b32,_x2=b64,_b32,_b64}";
    1 Atomic(Update::Or)             "atomic_or{=b32,_x2=b64,_b32,_b64}";
    1 Atomic(Update::Xor)            "atomic_xor{=b32,_x2=b64,_b32,_b64}";
};

pub const SCALAR: &[Row] = rows! {
    1 Load     "load_dword{,x2,x4,x8,x16} load_{u8,i8,u16,i16,b32,b64,b96,b128,b256,b512}";
    0 Store    "store_dword{,x2,x4}";
    0 Prefetch "prefetch_data" Uncounted;
};

pub const SCALAR_OTHER: &[Row] = rows! {
    1 ReadClock       "memtime=u64";
    1 ReadRealTime    "memrealtime=u64";
    1 GetWaveId       "get_waveid_in_workgroup";
    0 InvalidateCache "dcache_inv{,_vol} dcache_discard{,_x2} gl1_inv";
    0 WriteBackCache  "dcache_wb{,_vol}";
    0 ProbeAddress    "atc_probe{,_buffer}";
    0 Prefetch        "prefetch_{inst,inst_pc_rel,data_pc_rel}" Uncounted;
};

pub const BUFFER: &[Row] = rows! {
    0 Load            "load_lds_{u8,i8,u16,i16,b32,format_x=b32}" LdsDma;
    0 Store           "store_lds_dword" LdsDma;
    0 InvalidateCache "inv invl2";
    0 InvalidateCache "{gl0,gl1}_inv" Uncounted;
    0 WriteBackCache  "wbl2 wbinvl1{,_vol}";
};

/// Global and scratch memory have these.
pub const ADDRESSED: &[Row] = rows! {
    0 Load  "load_lds_{ubyte,sbyte,ushort,sshort,dword,dwordx3,dwordx4}" LdsDma;
    1 Load  "load_block=b32" Block ReadsM0;
    0 Store "store_block=b32" Block ReadsM0;
};

pub const GLOBAL: &[Row] = rows! {
    1 Load                       "load_{dword_addtid,addtid_b32}" AddsLaneId;
    0 Store                      "store_{dword_addtid,addtid_b32}" AddsLaneId;
    1 Load                       "load_tr4_b64=b64_b4 load_tr6_b96=b96_b6 load_{tr,tr8}_b64=b64_b8
                                  load_{tr,tr16}_b128=b128_b16" Transposes;
    1 Load                       "load_monitor_{b32,b64,b128}";
    0 Load                       "load_async_to_lds_{b8,b32,b64,b128}" LdsDma Uncounted;
    0 Store                      "store_async_from_lds_{b8,b32,b64,b128}" LdsDma Uncounted;
    1 Atomic(Update::AddInOrder) "atomic_ordered_add_b64";
    0 Prefetch                   "prefetch_b8" Uncounted;
    0 InvalidateCache            "inv";
    0 WriteBackCache             "wb wbinv";
};

pub const FLAT: &[Row] = rows! {
    1 Load     "load_monitor_{b32,b64,b128}";
    0 Prefetch "prefetch_b8" Uncounted;
};

pub const CLUSTER: &[Row] = rows! {
    1 Load "load_{b32,b64,b128}" ReadsM0;
    0 Load "load_async_to_lds_{b8,b32,b64,b128}" LdsDma Uncounted;
};

pub const TENSOR: &[Row] = rows! {
    0 LoadTensor  "load_to_lds";
    0 StoreTensor "store_from_lds";
};

/// The size of an image access depends on its `dmask`. These types give that of one component.
pub const IMAGE: &[Row] = rows! {
    1 Load                      "load{,_mip}{,_pck,_pck_sgn}=b32";
    1 Load                      "msaa_load=b32" CountsAsSample;
    0 Store                     "store{,_mip}{,_pck}=b32";
    1 Atomic(Update::Add)       "atomic_add_{uint=u32,flt=f32}";
    1 Atomic(Update::Subtract)  "atomic_sub_uint=u32";
    1 Atomic(Update::Increment) "atomic_inc_uint=u32";
    1 Atomic(Update::Decrement) "atomic_dec_uint=u32";
    1 Atomic(Update::Min)       "atomic_min_{int=i32,uint=u32,flt=f32,num_flt=f32}";
    1 Atomic(Update::Max)       "atomic_max_{int=i32,uint=u32,flt=f32,num_flt=f32}";
    1 Sample                    "sample{,_c}{,_cl,_l,_lz,_b,_b_cl}{,_o}
                                 sample{,_c}_{d,cd}{,_cl}{,_o}{,_g16}" CountsAsSample;
    1 Gather                    "gather4{,_c}{,_cl,_l,_lz,_b,_b_cl}{,_o} gather4h" CountsAsSample;
    1 QueryImage                "get_resinfo";
    1 QueryImage                "get_lod" CountsAsSample;
    1 IntersectRay              "bvh{,64,8,_dual}_intersect_ray" CountsAsBvh;
};

/// These names are whole.
pub const EXPORT: &[Row] = rows! {
    0 Export "exp export";
};
