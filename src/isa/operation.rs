//! What instructions do, whatever a generation calls them.

use super::Counter;

/// What an opcode does. Its class says where, and its element on which type: `s_add_u32`,
/// `v_add_f32` and `v_pk_add_f16` are all `Add`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    /// The opcode has no row, so nothing is known of it.
    Unknown,
    /// Two instructions issue as one. [`Instruction::halves`](super::Instruction::halves) has them.
    DualIssue,

    // These move values and do arithmetic.
    Move,
    /// The `Short` operations take a 16-bit immediate, which they extend.
    MoveShort,
    MoveIfScc,
    MoveShortIfScc,
    Select,
    Add,
    AddShort,
    AddWithCarry,
    Subtract,
    SubtractWithBorrow,
    Multiply,
    MultiplyShort,
    MultiplyHigh,
    FusedMultiplyAdd,
    /// It shifts by this many bits.
    ShiftLeftByAndAdd(u8),
    Absolute,
    AbsoluteDifference,
    Min,
    Max,
    Ceiling,
    Floor,
    Truncate,
    RoundToEven,
    Convert,
    ConvertHighHalf,
    PackTowardZero,
    /// [`Opcode::comparison`](super::Opcode::comparison) holds the test.
    Compare,
    CompareShort,
    Swap,
    Nop,
    Add3,
    AddAndShiftLeft,
    ShiftLeftAndAdd,
    XorAndAdd,
    AddAndMin,
    AddAndMax,
    MultiplyAdd,
    DivideScale,
    DivideMultiplyAdd,
    DivideFixup,
    Min3,
    Max3,
    Median3,
    MinThenMax,
    MaxThenMin,
    Fraction,
    Mantissa,
    Exponent,
    ScaleByPowerOfTwo,
    TrigonometricSegment,
    Random,
    Classify,
    Exp2,
    Log2,
    Reciprocal,
    ReciprocalSquareRoot,
    SquareRoot,
    Sine,
    Cosine,
    HyperbolicTangent,
    /// `op_sel_hi` says which sources have 16 bits.
    MixedMultiplyAdd,
    /// It sums this many products.
    Dot(u8),
    LoadMatrixScale,
    MatrixMultiply,
    SparseMatrixMultiply,

    // These work on bits.
    Bitwise(Logic),
    /// It combines its source with EXEC into EXEC, and returns the old EXEC.
    SaveExec(Logic),
    /// It combines its source with EXEC into EXEC, and returns the new EXEC.
    WriteExec(Logic),
    Not,
    ShiftLeft,
    /// It keeps the sign if the element has one.
    ShiftRight,
    ExtractBits,
    BitMask,
    ReverseBits,
    ReplicateBits,
    CountZeros,
    CountOnes,
    CountTrailingOnes,
    CountTrailingZeros,
    CountLeadingZeros,
    CountLeadingSigns,
    ClearBit,
    SetBit,
    IsBitClear,
    IsBitSet,
    WholeQuadMode,
    QuadMask,
    PackLowLow,
    PackLowHigh,
    PackHighLow,
    PackHighHigh,
    Or3,
    Xor3,
    AndThenOr,
    TruthTable,
    ShiftLeftAndOr,
    AlignBits,
    AlignBytes,
    PermuteBytes,
    LookUpPacked,
    InsertBits,

    // These convert between types.
    /// It converts the byte with this index.
    ConvertByte(u8),
    ConvertDown,
    ConvertToNearest,
    ConvertNormalized,
    ConvertOffset,
    /// It rounds stochastically.
    ConvertRandomly,
    ConvertPair,
    ConvertPairRandomly,
    PackNormalized,
    PackIntoByte,
    PackSaturated,
    ShiftRightAndPack,
    /// It scales and converts this many elements.
    ConvertScaled(u8),
    ConvertScaledRandomly(u8),

    // These reach other lanes, or registers that M0 picks.
    ReadLane,
    WriteLane,
    ReadFirstLane,
    CountLowLanesBelow,
    CountHighLanesBelow,
    PermuteInRows,
    PermuteAcrossRows,
    SwapWaveHalves,
    /// It swaps groups of this many lanes between two registers.
    SwapLanes(u8),
    PermuteInGroups,
    MoveFromIndexed,
    MoveToIndexed,
    MoveIndexed,
    /// M0 holds one index for the source and another for the destination.
    MoveSplitIndexed,
    SwapIndexed,

    // These access memory, LDS and caches.
    Load,
    Store,
    Atomic(Update),
    Prefetch,
    ReadClock,
    ReadRealTime,
    GetWaveId,
    InvalidateCache,
    WriteBackCache,
    ProbeAddress,
    LoadTensor,
    StoreTensor,
    PushToLanes,
    PullFromLanes,
    Swizzle,
    Append,
    Consume,
    OrderedCount,
    UpdateStreamCount,
    SynchronizeWaves,
    RayStack,

    // These branch and wait.
    Branch,
    BranchIf(Condition),
    Call,
    SetPc,
    SwapPc,
    AddPc,
    ForkOrJoin,
    ReturnFromTrap,
    EndProgram,
    /// Its operands name the counters.
    WaitForCounts,
    WaitForAll,
    WaitFor(Counter),
    /// One operand holds the counts of both counters.
    WaitForDsAnd(Counter),
    WaitForAlu,
    /// It waits until accesses have had their addresses translated.
    WaitForAddresses,
    /// It waits for an event, or for a counter that is not modelled.
    WaitForOther,

    // These control the wave.
    GetPc,
    GetHardwareRegister,
    SetHardwareRegister,
    SetVectorSkip,
    GetBarrierState,
    SetIndexing,
    SetVgprBanks,
    AllocateVgprs,
    Version,
    SubvectorLoop,
    Barrier,
    SignalBarrier,
    WaitAtBarrier,
    InitBarrier,
    JoinBarrier,
    LeaveBarrier,
    SendMessage,
    SetPriority,
    Clause,
    DelayAlu,
    MarkSingleUse,
    Sleep,
    Wake,
    Trap,
    Halt,
    Kill,
    /// It pads the code, and must not run.
    CodeEnd,
    SetRoundMode,
    SetDenormMode,
    Trace,
    Illegal,

    // These serve graphics.
    CubeMap,
    AverageBytes,
    MultiplyForLight,
    SumOfDifferences,
    PartitionScreen,
    Interpolate,
    Sample,
    Gather,
    QueryImage,
    IntersectRay,
    Export,
    LoadParameter,
}

/// How the bits of two sources are combined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Logic {
    And,
    Or,
    Xor,
    Nand,
    Nor,
    Xnor,
    AndNotFirst,
    AndNotSecond,
    OrNotFirst,
    OrNotSecond,
}

/// When a branch is taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Condition {
    SccClear,
    SccSet,
    VccZero,
    VccNotZero,
    ExecZero,
    ExecNotZero,
    Debugging,
}

/// The test of a comparison. Those that start with `Not` also hold if a source is NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Never,
    Always,
    Equal,
    /// For integers this is "not equal".
    LessOrGreater,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Ordered,
    Unordered,
    NotEqual,
    NotLessOrGreater,
    NotLess,
    NotLessOrEqual,
    NotGreater,
    NotGreaterOrEqual,
}

/// What an atomic does to the value in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Update {
    Swap,
    CompareAndSwap,
    SwapIfFlagged,
    Add,
    AddInOrder,
    Subtract,
    SubtractOrKeep,
    SubtractOrZero,
    Increment,
    Decrement,
    Wrap,
    Min,
    Max,
    And,
    Or,
    Xor,
    MaskedOr,
    ArriveAtBarrier,
    /// It combines two places in LDS, and takes no data from registers.
    FromLds,
}
