//! The rows of the scalar ALU and of program control. Their names follow `s_`.

use super::Row;
use crate::isa::{Condition, Counter, Logic};

pub const ARITHMETIC: &[Row] = rows! {
    1 Move                 "mov_{b32,b64}";
    1 MoveShort            "movk_i32";
    1 MoveIfScc            "cmov_{b32,b64}" ReadsScc Merges;
    1 MoveShortIfScc       "cmovk_i32" ReadsScc Merges;
    1 Select               "cselect_{b32,b64}" ReadsScc;
    1 Add                  "add_{,co_}{u32,i32}" WritesScc;
    1 Add                  "add_nc_u64 add_{f16,f32}";
    1 AddShort             "addk_{,co_}i32" WritesScc Accumulates;
    1 AddWithCarry         "addc_u32 add_co_ci_u32" ReadsScc WritesScc;
    1 Subtract             "sub_{,co_}{u32,i32}" WritesScc;
    1 Subtract             "sub_nc_u64 sub_{f16,f32}";
    1 SubtractWithBorrow   "subb_u32 sub_co_ci_u32" ReadsScc WritesScc;
    1 Multiply             "mul_{i32,u64,f16,f32}";
    1 MultiplyShort        "mulk_i32" Accumulates;
    1 MultiplyHigh         "mul_hi_{i32,u32}";
    1 FusedMultiplyAdd     "{fmaak,fmamk}_f32";
    1 FusedMultiplyAdd     "fmac_{f16,f32}" Accumulates;
    1 ShiftLeftByAndAdd(1) "lshl1_add_u32" WritesScc;
    1 ShiftLeftByAndAdd(2) "lshl2_add_u32" WritesScc;
    1 ShiftLeftByAndAdd(3) "lshl3_add_u32" WritesScc;
    1 ShiftLeftByAndAdd(4) "lshl4_add_u32" WritesScc;
    1 Absolute             "abs_i32" WritesScc;
    1 AbsoluteDifference   "absdiff_i32" WritesScc;
    1 Min                  "min_{i32,u32}" WritesScc;
    1 Min                  "min_{,num_}{f16,f32}";
    1 Min                  "minimum_{f16,f32}" PropagatesNan;
    1 Max                  "max_{i32,u32}" WritesScc;
    1 Max                  "max_{,num_}{f16,f32}";
    1 Max                  "maximum_{f16,f32}" PropagatesNan;
    1 Ceiling              "ceil_{f16,f32}";
    1 Floor                "floor_{f16,f32}";
    1 Truncate             "trunc_{f16,f32}";
    1 RoundToEven          "rndne_{f16,f32}";
    1 Convert              "cvt_f32_{f16,i32,u32} cvt_{f16,i32,u32}_f32 sext_i32_{i8,i16}";
    1 ConvertHighHalf      "cvt_hi_f32_f16";
    1 PackTowardZero       "cvt_pk_rtz_f16_f32";
    0 Compare              "cmp_{eq,lg,lt,le,gt,ge}_{i32,u32,f16,f32} cmp_{eq,lg}_u64
                            cmp_{o,u,neq,nlg,nlt,nle,ngt,nge}_{f16,f32}" WritesScc;
    0 CompareShort         "cmpk_{eq,lg,lt,le,gt,ge}_{i32,u32}" WritesScc;
};

pub const BITS: &[Row] = rows! {
    1 Bitwise(Logic::And)          "and_{b32,b64}" WritesScc;
    1 Bitwise(Logic::Or)           "or_{b32,b64}" WritesScc;
    1 Bitwise(Logic::Xor)          "xor_{b32,b64}" WritesScc;
    1 Bitwise(Logic::Nand)         "nand_{b32,b64}" WritesScc;
    1 Bitwise(Logic::Nor)          "nor_{b32,b64}" WritesScc;
    1 Bitwise(Logic::Xnor)         "xnor_{b32,b64}" WritesScc;
    1 Bitwise(Logic::AndNotSecond) "{andn2,and_not1}_{b32,b64}" WritesScc;
    1 Bitwise(Logic::OrNotSecond)  "{orn2,or_not1}_{b32,b64}" WritesScc;

    1 SaveExec(Logic::And)           "and_saveexec_{b32,b64}" WritesScc ReadsExec WritesExec;
    1 SaveExec(Logic::Or)            "or_saveexec_{b32,b64}" WritesScc ReadsExec WritesExec;
    1 SaveExec(Logic::Xor)           "xor_saveexec_{b32,b64}" WritesScc ReadsExec WritesExec;
    1 SaveExec(Logic::Nand)          "nand_saveexec_{b32,b64}" WritesScc ReadsExec WritesExec;
    1 SaveExec(Logic::Nor)           "nor_saveexec_{b32,b64}" WritesScc ReadsExec WritesExec;
    1 SaveExec(Logic::Xnor)          "xnor_saveexec_{b32,b64}" WritesScc ReadsExec WritesExec;
    1 SaveExec(Logic::AndNotFirst)   "{andn1,and_not0}_saveexec_{b32,b64}"
                                     WritesScc ReadsExec WritesExec;
    1 SaveExec(Logic::AndNotSecond)  "{andn2,and_not1}_saveexec_{b32,b64}"
                                     WritesScc ReadsExec WritesExec;
    1 SaveExec(Logic::OrNotFirst)    "{orn1,or_not0}_saveexec_{b32,b64}"
                                     WritesScc ReadsExec WritesExec;
    1 SaveExec(Logic::OrNotSecond)   "{orn2,or_not1}_saveexec_{b32,b64}"
                                     WritesScc ReadsExec WritesExec;
    1 WriteExec(Logic::AndNotFirst)  "{andn1,and_not0}_wrexec_{b32,b64}"
                                     WritesScc ReadsExec WritesExec;
    1 WriteExec(Logic::AndNotSecond) "{andn2,and_not1}_wrexec_{b32,b64}"
                                     WritesScc ReadsExec WritesExec;

    1 Not                "not_{b32,b64}" WritesScc;
    1 ShiftLeft          "lshl_{b32,b64}" WritesScc;
    1 ShiftRight         "lshr_{b32,b64} ashr_{i32,i64}" WritesScc;
    1 ExtractBits        "bfe_{i32,u32,i64,u64}" WritesScc;
    1 BitMask            "bfm_{b32,b64}";
    1 ReverseBits        "brev_{b32,b64}";
    1 ReplicateBits      "bitreplicate_b64_b32";
    1 CountZeros         "bcnt0_i32_{b32,b64}" WritesScc;
    1 CountOnes          "bcnt1_i32_{b32,b64}" WritesScc;
    1 CountTrailingOnes  "ff0_i32_{b32,b64}";
    1 CountTrailingZeros "{ff1,ctz}_i32_{b32,b64}";
    1 CountLeadingZeros  "flbit_i32_{b32,b64} clz_i32_{u32,u64}";
    1 CountLeadingSigns  "{flbit,cls}_i32{,_i64}";
    1 ClearBit           "bitset0_{b32,b64}" Accumulates;
    1 SetBit             "bitset1_{b32,b64}" Accumulates;
    0 IsBitClear         "bitcmp0_{b32,b64}" WritesScc;
    0 IsBitSet           "bitcmp1_{b32,b64}" WritesScc;
    1 WholeQuadMode      "wqm_{b32,b64}" WritesScc;
    1 QuadMask           "quadmask_{b32,b64}" WritesScc;
    1 PackLowLow         "pack_ll_b32_b16";
    1 PackLowHigh        "pack_lh_b32_b16";
    1 PackHighLow        "pack_hl_b32_b16";
    1 PackHighHigh       "pack_hh_b32_b16";
};

pub const STATE: &[Row] = rows! {
    1 GetPc               "getpc_b64 get_pc_i64=b64";
    1 GetHardwareRegister "getreg_b32";
    0 SetHardwareRegister "setreg_{,imm32_}b32";
    0 SetVectorSkip       "setvskip";
    1 ReadClock           "get_shader_cycles_u64";
    1 GetBarrierState     "get_barrier_state" CountsAsScalar;
    1 MoveFromIndexed     "movrels_{b32,b64}" ReadsM0 IndexesRegisters;
    1 MoveToIndexed       "movreld_{b32,b64}" ReadsM0 IndexesRegisters;
    1 MoveSplitIndexed    "movrelsd_2_b32" ReadsM0 IndexesRegisters;
    0 SetIndexing         "set_gpr_idx_{on,off,idx,mode}" IndexesRegisters;
    0 SetVgprBanks        "set_vgpr_msb";
    0 AllocateVgprs       "alloc_vgpr" WritesScc;
    0 Version             "version";
    1 SubvectorLoop       "subvector_loop_{begin,end}" ReadsExec WritesExec;
};

pub const BRANCHES: &[Row] = rows! {
    0 Branch                           "branch";
    0 BranchIf(Condition::SccClear)    "cbranch_scc0" ReadsScc;
    0 BranchIf(Condition::SccSet)      "cbranch_scc1" ReadsScc;
    0 BranchIf(Condition::VccZero)     "cbranch_vccz" ReadsVcc;
    0 BranchIf(Condition::VccNotZero)  "cbranch_vccnz" ReadsVcc;
    0 BranchIf(Condition::ExecZero)    "cbranch_execz" ReadsExec;
    0 BranchIf(Condition::ExecNotZero) "cbranch_execnz" ReadsExec;
    0 BranchIf(Condition::Debugging)   "cbranch_cdbg{sys,user,sys_or_user,sys_and_user}";
    1 Call                             "call_b64 call_i64=b64";
    0 SetPc                            "setpc_b64 set_pc_i64=b64";
    1 SwapPc                           "swappc_b64 swap_pc_i64=b64";
    0 AddPc                            "add_pc_i64";
    0 ForkOrJoin                       "cbranch_{g_fork,i_fork,join}";
    0 ReturnFromTrap                   "rfe_{b64,i64,restore_b64}";
    0 EndProgram                       "endpgm{,_saved,_ordered_ps_done}";
};

pub const WAITS: &[Row] = rows! {
    0 WaitForCounts                "waitcnt";
    0 WaitForAll                   "wait_idle";
    0 WaitFor(Counter::Load)       "waitcnt_vmcnt wait_loadcnt";
    0 WaitFor(Counter::Store)      "waitcnt_vscnt wait_storecnt";
    0 WaitFor(Counter::Ds)         "waitcnt_lgkmcnt wait_dscnt";
    0 WaitFor(Counter::Export)     "waitcnt_expcnt wait_expcnt";
    0 WaitFor(Counter::Sample)     "wait_samplecnt";
    0 WaitFor(Counter::Bvh)        "wait_bvhcnt";
    0 WaitFor(Counter::Km)         "wait_kmcnt";
    0 WaitForDsAnd(Counter::Load)  "wait_loadcnt_dscnt";
    0 WaitForDsAnd(Counter::Store) "wait_storecnt_dscnt";
    0 WaitForAlu                   "waitcnt_depctr wait_alu";
    0 WaitForAddresses             "wait_xcnt";
    0 WaitForOther                 "wait_{event,asynccnt,tensorcnt}";
};

pub const NOP: &[Row] = rows! {
    0 Nop "nop";
};

pub const CONTROL: &[Row] = rows! {
    0 Barrier         "barrier";
    0 SignalBarrier   "barrier_signal";
    0 SignalBarrier   "barrier_signal_isfirst" WritesScc;
    0 WaitAtBarrier   "barrier_wait";
    0 InitBarrier     "barrier_init" ReadsM0;
    0 JoinBarrier     "barrier_join";
    0 LeaveBarrier    "barrier_leave" WritesScc;
    0 SendMessage     "sendmsg sendmsghalt" ReadsM0 ReadsExec CountsAsScalar;
    1 SendMessage     "sendmsg_rtn_{b32,b64}" CountsAsScalar;
    0 SetPriority     "setprio{,_inc_wg}" OnlySchedules;
    0 Clause          "clause" OnlySchedules;
    0 DelayAlu        "delay_alu" OnlySchedules;
    0 MarkSingleUse   "singleuse_vdst" OnlySchedules;
    0 Sleep           "sleep sleep_var monitor_sleep";
    0 Wake            "wakeup{,_barrier}";
    0 Trap            "trap";
    0 Halt            "sethalt";
    0 Kill            "setkill";
    0 CodeEnd         "code_end";
    0 SetRoundMode    "round_mode";
    0 SetDenormMode   "denorm_mode";
    0 InvalidateCache "icache_inv";
    0 Prefetch        "inst_prefetch set_inst_prefetch_distance";
    0 Trace           "ttracedata" ReadsM0;
    0 Trace           "ttracedata_imm {inc,dec}perflevel";
};
