//! The generations of processors, and the table of what each has.

/// Processors that share an instruction set and its rules.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Family {
    /// gfx6 to gfx906, and gfx90c.
    Gcn,
    Gfx908,
    Gfx90a,
    Gfx942,
    Gfx950,
    /// gfx1010 to gfx1013.
    Gfx10,
    Gfx103,
    /// gfx1100 to gfx1103.
    Gfx11,
    Gfx115,
    /// gfx1200 and gfx1201.
    Gfx12,
    Gfx1250,
    /// Whatever comes after gfx1250.
    Later,
}

macro_rules! features {
    ($($(#[$doc:meta])* $feature:ident: $($family:ident)*;)*) => {
        /// Something that only some families have.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Feature {
            $($(#[$doc])* $feature),*
        }

        /// Each feature, in the order of the enum, with one bit for each family that has it.
        const FEATURES: &[(Feature, u16)] =
            &[$((Feature::$feature, 0 $(| 1 << Family::$family as u16)*)),*];
    };
}

features! {
    /// wavebench knows its registers, inputs, waits and wait states well enough to check them.
    Modelled: Gcn Gfx908 Gfx90a Gfx942 Gfx950 Gfx10 Gfx103 Gfx11 Gfx115 Gfx12 Gfx1250;

    /// wavebench can run its code.
    Emulated: Gfx90a Gfx942 Gfx950 Gfx11 Gfx115 Gfx12;
    /// Every VALU instruction with a result of 16 bits keeps the other half of the register.
    KeepsOtherHalf: Gfx10 Gfx103 Gfx11 Gfx115 Gfx12 Gfx1250 Later;
    /// A load of 16 bits clears the other half of the register, since memory has ECC.
    HalfLoadsClear: Gfx90a Gfx942 Gfx950;
    /// `ds_permute` and `ds_bpermute` keep within each half of a wave of 64 lanes.
    PermutesWithinHalves: Gfx10 Gfx103 Gfx11 Gfx115;
    /// The GPU has several dies, over which work-groups are dealt out in turn.
    SeveralDies: Gfx942 Gfx950;
    /// A buffer descriptor chooses how offsets are checked against its size.
    RangeCheckModes: Gfx10 Gfx103 Gfx11 Gfx115 Gfx12 Gfx1250 Later;
    /// A wave may have 32 lanes, and has by default. A SIMD can issue in every cycle.
    Wave32: Gfx10 Gfx103 Gfx11 Gfx115 Gfx12 Gfx1250 Later;
    /// A work-group may spread over two compute units.
    WorkGroupProcessors: Gfx10 Gfx103 Gfx11 Gfx115 Gfx12 Gfx1250 Later;
    /// Every wave gets all 106 SGPRs, so the descriptor does not count them.
    FixedSgprs: Gfx10 Gfx103 Gfx11 Gfx115 Gfx12 Gfx1250 Later;
    /// Accumulators have a register file of their own.
    SeparateAccumulators: Gfx908;
    /// Accumulators share one file with the VGPRs, starting at `accum_offset`.
    UnifiedRegisters: Gfx90a Gfx942 Gfx950;
    /// A wave can have more than 256 VGPRs, and reaches them through `s_set_vgpr_msb`.
    VgprBanks: Gfx1250 Later;
    /// An operand of several VGPRs must start on an even one.
    AlignedVgprTuples: Gfx90a Gfx942 Gfx950 Gfx1250 Later;
    /// 16-bit operands are written `v1.l` and `v1.h`.
    RegisterHalves: Gfx11 Gfx115 Gfx12 Gfx1250 Later;

    /// The three work-item ids come in fields of v0, and not in v0, v1 and v2.
    PackedWorkItemIds: Gfx90a Gfx942 Gfx950 Gfx11 Gfx115 Gfx12 Gfx1250 Later;
    /// The work-group ids come in trap registers, and not in SGPRs.
    ArchitectedSgprs: Gfx12 Gfx1250 Later;
    /// The hardware sets up scratch memory, and passes no SGPRs for it.
    ArchitectedScratch: Gfx942 Gfx950 Gfx11 Gfx115 Gfx12 Gfx1250 Later;
    /// Trap registers hold nothing when a kernel starts, though code for gfx12 may expect ids
    /// there.
    EmptyTrapRegisters: Gfx10 Gfx103 Gfx11 Gfx115;
    /// A kernel with preloaded arguments is entered past a prologue, which loads them where the
    /// firmware cannot.
    PreloadPrologue: Gcn Gfx908 Gfx90a Gfx942 Gfx950 Gfx10 Gfx103 Gfx11 Gfx115 Gfx12;
    /// Shipped kernels have instructions that LLVM 22 cannot decode.
    UnsettledEncodings: Gfx1250 Later;
    /// The descriptor says how much code to prefetch.
    InstructionPrefetch: Gfx11 Gfx115 Gfx12 Gfx1250 Later;
    /// The descriptor's field for that has 8 bits, and not 6.
    LongPrefetch: Gfx12 Gfx1250 Later;
    /// The descriptor sets the IEEE and DX10 clamp modes.
    IeeeMode: Gcn Gfx908 Gfx90a Gfx942 Gfx950 Gfx10 Gfx103 Gfx11 Gfx115;
    /// The descriptor can ask that waves take turns.
    RoundRobin: Gfx12 Gfx1250 Later;
    /// Two waves of 64 lanes can share VGPRs.
    SharedVgprs: Gfx10 Gfx103 Gfx11 Gfx115;
    /// The descriptor chooses between one compute unit and two for a work-group.
    ProcessorMode: Gfx10 Gfx103 Gfx11 Gfx115 Gfx12;
    /// The descriptor counts named barriers.
    NamedBarriers: Gfx1250 Later;
    /// The descriptor's count of user SGPRs has 6 bits, and not 5.
    ManyUserSgprs: Gfx1250 Later;

    /// Stores have a counter of their own.
    StoreCounter: Gfx10 Gfx103 Gfx11 Gfx115 Gfx12 Gfx1250 Later;
    /// Each kind of access has its own counter and its own `s_wait_` instruction.
    SplitCounters: Gfx12 Gfx1250 Later;
    /// The LDS counter goes up to 63, and not 15.
    WideDsCounter: Gfx10 Gfx103 Gfx11 Gfx115 Gfx12 Gfx1250 Later;
    /// Flat accesses are counted in the order of issue.
    OrderedFlat: Gfx10 Gfx103 Gfx11 Gfx115 Gfx12 Gfx1250 Later;
    /// Loads from memory write their registers in the order of issue.
    OrderedLoadWrites: Gcn Gfx908 Gfx90a Gfx942 Gfx950 Gfx10 Gfx103 Gfx11 Gfx115;
    /// LDS moves twice as many bytes in a cycle as on other families.
    WideLds: Gfx950;
    /// LDS serves a read of more than 64 bits in phases whose lanes are not all neighbours.
    CrossedLdsReads: Gcn Gfx908 Gfx90a Gfx942 Gfx950 Gfx10 Gfx103 Gfx11 Gfx115;
    /// Accesses are named by their bits, as in `global_load_b32`.
    AccessNamesInBits: Gfx11 Gfx115 Gfx12 Gfx1250 Later;

    /// `v_cmpx` writes EXEC and has no other destination.
    CmpxWritesOnlyExec: Gfx10 Gfx103 Gfx11 Gfx115 Gfx12 Gfx1250 Later;
    /// `s_delay_alu` tells the hardware of dependencies.
    DelayAlu: Gfx11 Gfx115 Gfx12 Gfx1250 Later;
    /// `v_interp` instructions wait for the export counter.
    InterpolationWaits: Gfx11 Gfx115 Gfx12 Gfx1250 Later;
    /// It has MFMA instructions.
    Mfma: Gfx908 Gfx90a Gfx942 Gfx950;
    /// An MFMA of one block with narrow inputs takes half as many passes as on gfx90a.
    FastMfma: Gfx942 Gfx950;
    /// The large f64 MFMA takes 16 passes, and not 8.
    SlowDoubleMfma: Gfx950;
    /// Its matrix instructions, if it has any, are WMMA.
    Wmma: Gfx10 Gfx103 Gfx11 Gfx115 Gfx12 Gfx1250 Later;
    /// A WMMA takes half as long as on gfx11, and a quarter with inputs of 8 bits or fewer.
    FastWmma: Gfx12;
    /// Both halves of a wave hold the same WMMA inputs.
    DuplicatedWmmaInputs: Gfx10 Gfx103 Gfx11 Gfx115;
    /// Its 8-bit floats are the FNUZ formats.
    FnuzFloats: Gfx942;
    /// Its 8-bit floats are the OCP formats.
    OcpFloats: Gfx950 Gfx12 Gfx1250 Later;

    /// The hardware waits for most dependencies. The rest need VALU instructions in between, and
    /// not wait states.
    Interlocks: Gfx10 Gfx103 Gfx11 Gfx115 Gfx12 Gfx1250 Later;
    /// It has the hazards that came with CDNA 3, most of them from forwarding results.
    Cdna3Hazards: Gfx942 Gfx950;
    /// It has the longer waits after matrix instructions that came with CDNA 4.
    Cdna4Hazards: Gfx950;
    /// A VALU instruction can read a transcendental result too early.
    TranscendentalUseHazard: Gfx11;
    /// Compilers work around faults of the hardware that wavebench does not know.
    UnmodelledFaults: Gfx10;
    /// `v_permlane` can miss a change of EXEC by `v_cmpx`.
    PermlaneExecHazard: Gfx10 Gfx11 Gfx115 Gfx12 Gfx1250;
    /// An access can read a VGPR too early if an f64 MFMA follows its writer.
    DoubleMfmaAccessHazard: Gfx90a;
    /// A shift of 64 bits takes a wrong count from the wave's last VGPR.
    LastVgprShiftFault: Gfx90a;
    /// `s_denorm_mode` can affect a float atomic that came before it.
    AtomicDenormHazard: Gfx10 Gfx103;
    /// In a wave of 64 lanes, results can be forwarded wrongly across a change of EXEC.
    PartialForwardingHazard: Gfx11 Gfx115;
    /// In a wave of 64 lanes, an SGPR that served as a lane mask can be read before a later write
    /// to it has landed.
    MaskWriteHazard: Gfx11 Gfx115;
    /// An SGPR that the VALU has read can be read again before a later write to it has landed.
    SgprReadHazard: Gfx12;
    /// VALU instructions run beside a WMMA or a transcendental, and do not wait for it.
    CoExecution: Gfx1250;
    /// A kernel can switch off the hardware's waits between the VALU and memory accesses.
    ExpertMode: Gfx12 Gfx1250;
    /// A kernel can take it on itself to keep an access's sources until its address is translated.
    ReplayMode: Gfx1250;
    /// A load of 16 bits can disturb the other half of its register.
    HalfLoadHazard: Gfx11 Gfx115 Gfx12;
}

impl Family {
    pub fn has(self, feature: Feature) -> bool {
        let (_, families) = FEATURES[feature as usize];
        families & (1 << self as u16) != 0
    }

    pub fn has_unified_registers(self) -> bool {
        self.has(Feature::UnifiedRegisters)
    }

    pub fn packs_work_item_ids(self) -> bool {
        self.has(Feature::PackedWorkItemIds)
    }
}
