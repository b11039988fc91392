// Faulty on purpose: it checks clean and is right on whole tiles, but stores one column too many at the edge.
/* D = alpha * A^T B + beta * C, with f16 inputs and f16 outputs, for gfx90a.
 * Four waves of 64 lanes compute a 64x64 tile. Each trip of the loop stages 32 elements of K through LDS
 * while the next 32 are being loaded. Written for wavebench's demo, and never run on a GPU. */
.amdgcn_target "amdgcn-amd-amdhsa--gfx90a"
.text
.protected Custom_Cijk_Alik_Bljk_HHS_BH_MT64x64x32_MI16x16x1_MIWT2_2_BadEdge_gfx90a
.globl Custom_Cijk_Alik_Bljk_HHS_BH_MT64x64x32_MI16x16x1_MIWT2_2_BadEdge_gfx90a
.p2align 8
.type Custom_Cijk_Alik_Bljk_HHS_BH_MT64x64x32_MI16x16x1_MIWT2_2_BadEdge_gfx90a,@function
.section .rodata,#alloc
.p2align 6
.amdhsa_kernel Custom_Cijk_Alik_Bljk_HHS_BH_MT64x64x32_MI16x16x1_MIWT2_2_BadEdge_gfx90a
  .amdhsa_user_sgpr_kernarg_segment_ptr 1
  .amdhsa_accum_offset 48
  .amdhsa_next_free_vgpr 64
  .amdhsa_next_free_sgpr 34
  .amdhsa_group_segment_fixed_size 10240
  .amdhsa_private_segment_fixed_size 0
  .amdhsa_system_sgpr_workgroup_id_x 1
  .amdhsa_system_sgpr_workgroup_id_y 1
  .amdhsa_system_sgpr_workgroup_id_z 1
  .amdhsa_system_vgpr_workitem_id 0
  .amdhsa_float_denorm_mode_32 3
  .amdhsa_float_denorm_mode_16_64 3
.end_amdhsa_kernel
.text
.amdgpu_metadata
---
custom.config:
  ProblemType:
    OperationType: GEMM
    DataType: h
    DestDataType: h
    ComputeDataType: s
    HighPrecisionAccumulate: true
    TransposeA: true
    TransposeB: false
    UseBeta: true
    Batched: true
  MatrixInstruction: [16, 16, 16, 1]
  EnableMatrixInstruction: true
  MatrixInstM: 16
  MatrixInstN: 16
  MatrixInstK: 16
  MatrixInstB: 1
  MatrixInstBM: 1
  MatrixInstBN: 1
  MIBlock: [16, 16, 16, 1, 1, 1]
  MIWaveTile: [2, 2]
  MIWaveGroup: [2, 2]
  MIInputPerThread: 4
  WavefrontSize: 64
  WorkGroup: [32, 8, 1]
  DepthU: 32
  1LDSBuffer: 1
  PrefetchGlobalRead: 1
  GlobalReadVectorWidthA: 8
  GlobalReadVectorWidthB: 8
  LdsPadA: 8
  LdsPadB: 8
  StaggerU: 0
  WorkGroupMapping: 1
  GlobalSplitU: 1
  AssertFree0ElementMultiple: 4
  AssertSummationElementMultiple: 32
  NoReject: true
  InternalSupportParams:
    KernArgsVersion: 0
    SupportUserGSU: false
    SupportCustomWGM: false
    SupportCustomStaggerU: false
amdhsa.version: [1, 1]
amdhsa.kernels:
  - .name: Custom_Cijk_Alik_Bljk_HHS_BH_MT64x64x32_MI16x16x1_MIWT2_2_BadEdge_gfx90a
    .symbol: Custom_Cijk_Alik_Bljk_HHS_BH_MT64x64x32_MI16x16x1_MIWT2_2_BadEdge_gfx90a.kd
    .args:
      - {.name: Gemm info, .size: 4, .offset: 0, .value_kind: by_value}
      - {.name: kernel info, .size: 4, .offset: 4, .value_kind: by_value}
      - {.name: SizesFree0, .size: 4, .offset: 8, .value_kind: by_value}
      - {.name: SizesFree1, .size: 4, .offset: 12, .value_kind: by_value}
      - {.name: SizesFree2, .size: 4, .offset: 16, .value_kind: by_value}
      - {.name: SizesSum0, .size: 4, .offset: 20, .value_kind: by_value}
      - {.name: D, .size: 8, .offset: 24, .value_kind: global_buffer, .address_space: generic}
      - {.name: C, .size: 8, .offset: 32, .value_kind: global_buffer, .address_space: generic}
      - {.name: A, .size: 8, .offset: 40, .value_kind: global_buffer, .address_space: generic}
      - {.name: B, .size: 8, .offset: 48, .value_kind: global_buffer, .address_space: generic}
      - {.name: strideD0, .size: 4, .offset: 56, .value_kind: by_value}
      - {.name: strideD1, .size: 4, .offset: 60, .value_kind: by_value}
      - {.name: strideC0, .size: 4, .offset: 64, .value_kind: by_value}
      - {.name: strideC1, .size: 4, .offset: 68, .value_kind: by_value}
      - {.name: strideA0, .size: 4, .offset: 72, .value_kind: by_value}
      - {.name: strideA1, .size: 4, .offset: 76, .value_kind: by_value}
      - {.name: strideB0, .size: 4, .offset: 80, .value_kind: by_value}
      - {.name: strideB1, .size: 4, .offset: 84, .value_kind: by_value}
      - {.name: alpha, .size: 4, .offset: 88, .value_kind: by_value}
      - {.name: beta, .size: 4, .offset: 92, .value_kind: by_value}
    .kernarg_segment_size: 96
    .kernarg_segment_align: 8
    .group_segment_fixed_size: 10240
    .private_segment_fixed_size: 0
    .max_flat_workgroup_size: 256
    .wavefront_size: 64
    .sgpr_count: 34
    .vgpr_count: 64
...
.end_amdgpu_metadata

/* Tile */
.set MT0, 64
.set MT1, 64
.set DepthU, 32
.set LdsRow, DepthU*2+16 // bytes, padded against bank conflicts
.set LdsOffsetB, MT0*LdsRow

/* VGPRs */
.set vgprSerial, 0
.set vgprWave, 1
.set vgprLane, 2
.set vgprGroup, 3
.set vgprLocalWrite, 4
.set vgprLocalReadA, 5
.set vgprLocalReadB, 6
.set vgprCoordI, 7
.set vgprCoordJ, 8
.set vgprOffsetC, 9
.set vgprOffsetD, 10
.set vgprTmp, 11
.set vgprGlobalA, 13
.set vgprGlobalB, 14
.set vgprG2LA, 16
.set vgprG2LB, 20
.set vgprValuA, 24
.set vgprValuB, 32
.set vgprOut, 40
.set vgprOldC, 44

/* SGPRs */
.set sgprKernArgs, 0
.set sgprWorkGroup0, 2
.set sgprWorkGroup1, 3
.set sgprBatch, 4
.set sgprLoopCounter, 5
.set sgprTmp, 6
.set sgprSizeI, 8
.set sgprSizeJ, 9
.set sgprSizeL, 11
.set sgprAddressD, 12
.set sgprAddressC, 14
.set sgprAddressA, 16
.set sgprAddressB, 18
.set sgprStridesD, 20
.set sgprStridesC, 22
.set sgprStridesA, 24
.set sgprStridesB, 26
.set sgprAlpha, 28
.set sgprBeta, 29
.set sgprMaskI, 30
.set sgprLastI, 32
.set sgprLastJ, 33

/* Moves a tensor's address to this work-group's batch */
.macro SELECT_BATCH address, stride, log2Bytes
  s_mul_hi_u32 s[sgprTmp+1], s[sgprBatch], s[\stride]
  s_mul_i32 s[sgprTmp], s[sgprBatch], s[\stride]
  s_lshl_b64 s[sgprTmp:sgprTmp+1], s[sgprTmp:sgprTmp+1], \log2Bytes
  s_add_u32 s[\address], s[\address], s[sgprTmp]
  s_addc_u32 s[\address+1], s[\address+1], s[sgprTmp+1]
.endm

Custom_Cijk_Alik_Bljk_HHS_BH_MT64x64x32_MI16x16x1_MIWT2_2_BadEdge_gfx90a:
  s_load_dwordx4 s[sgprSizeI:sgprSizeI+3], s[sgprKernArgs:sgprKernArgs+1], 8 // sizes
  s_load_dwordx16 s[sgprAddressD:sgprAddressD+15], s[sgprKernArgs:sgprKernArgs+1], 24 // addresses and strides
  s_load_dwordx2 s[sgprAlpha:sgprAlpha+1], s[sgprKernArgs:sgprKernArgs+1], 88 // alpha and beta
  s_mul_i32 s[sgprWorkGroup0], s[sgprWorkGroup0], MT0                        // first row of the tile
  s_mul_i32 s[sgprWorkGroup1], s[sgprWorkGroup1], MT1                        // first column

/* Where this lane reads LDS and writes D */
  v_lshrrev_b32 v[vgprWave], 6, v[vgprSerial]
  v_and_b32 v[vgprLane], 15, v[vgprSerial]
  v_bfe_u32 v[vgprGroup], v[vgprSerial], 4, 2                                // which 16 lanes of the wave
  v_and_b32 v[vgprCoordI], 1, v[vgprWave]
  v_lshrrev_b32 v[vgprCoordJ], 1, v[vgprWave]
  v_mul_u32_u24 v[vgprCoordI], MT0/2, v[vgprCoordI]                          // the wave's half of A
  v_add_u32 v[vgprLocalReadA], v[vgprCoordI], v[vgprLane]
  v_mul_u32_u24 v[vgprLocalReadA], LdsRow, v[vgprLocalReadA]
  v_lshl_add_u32 v[vgprLocalReadA], v[vgprGroup], 3, v[vgprLocalReadA]       // each group has its 4 elements of K
  v_mul_u32_u24 v[vgprCoordJ], MT1/2, v[vgprCoordJ]                          // the wave's half of B
  v_add_u32 v[vgprLocalReadB], v[vgprCoordJ], v[vgprLane]
  v_mul_u32_u24 v[vgprLocalReadB], LdsRow, v[vgprLocalReadB]
  v_lshl_add_u32 v[vgprLocalReadB], v[vgprGroup], 3, v[vgprLocalReadB]       // each group has its 4 elements of K
  v_lshl_add_u32 v[vgprCoordI], v[vgprGroup], 2, v[vgprCoordI]               // each group holds 4 rows
  v_add_u32 v[vgprCoordI], s[sgprWorkGroup0], v[vgprCoordI]
  v_add3_u32 v[vgprCoordJ], s[sgprWorkGroup1], v[vgprCoordJ], v[vgprLane]

/* Four threads load the 64 bytes of one row */
  v_lshrrev_b32 v[vgprTmp], 2, v[vgprSerial]                                 // row
  v_and_b32 v[vgprTmp+1], 3, v[vgprSerial]
  v_lshlrev_b32 v[vgprTmp+1], 4, v[vgprTmp+1]                                // byte in the row
  v_mul_u32_u24 v[vgprLocalWrite], LdsRow, v[vgprTmp]
  v_add_u32 v[vgprLocalWrite], v[vgprLocalWrite], v[vgprTmp+1]
  s_waitcnt lgkmcnt(0)                                                       // arguments
  SELECT_BATCH sgprAddressA, sgprStridesA+1, 1
  SELECT_BATCH sgprAddressB, sgprStridesB+1, 1
  SELECT_BATCH sgprAddressC, sgprStridesC+1, 1
  SELECT_BATCH sgprAddressD, sgprStridesD+1, 1
  s_sub_u32 s[sgprLastI], s[sgprSizeI], 1
  s_sub_u32 s[sgprLastJ], s[sgprSizeJ], 1
  v_add3_u32 v[vgprGlobalA], s[sgprWorkGroup0], v[vgprTmp], 0
  v_min_u32 v[vgprGlobalA], s[sgprLastI], v[vgprGlobalA]                     // rows past the edge repeat the last
  v_mul_lo_u32 v[vgprGlobalA], s[sgprStridesA], v[vgprGlobalA]
  v_lshl_add_u32 v[vgprGlobalA], v[vgprGlobalA], 1, v[vgprTmp+1]
  v_add3_u32 v[vgprGlobalB], s[sgprWorkGroup1], v[vgprTmp], 0
  v_min_u32 v[vgprGlobalB], s[sgprLastJ], v[vgprGlobalB]                     // rows past the edge repeat the last
  v_mul_lo_u32 v[vgprGlobalB], s[sgprStridesB], v[vgprGlobalB]
  v_lshl_add_u32 v[vgprGlobalB], v[vgprGlobalB], 1, v[vgprTmp+1]

/* Clear the accumulators */
.set index, 0
.rept 16
  v_accvgpr_write_b32 acc[index], 0
  .set index, index+1
.endr
  s_lshr_b32 s[sgprLoopCounter], s[sgprSizeL], 5                             // trips
  s_cmp_eq_u32 s[sgprLoopCounter], 0
  s_cbranch_scc1 label_LoopEndL
  global_load_dwordx4 v[vgprG2LA:vgprG2LA+3], v[vgprGlobalA], s[sgprAddressA:sgprAddressA+1]
  global_load_dwordx4 v[vgprG2LB:vgprG2LB+3], v[vgprGlobalB], s[sgprAddressB:sgprAddressB+1]

/* Main loop */
label_LoopBeginL:
  s_barrier                                                                  // every wave has read the last stage
  s_waitcnt vmcnt(1)
  ds_write_b128 v[vgprLocalWrite], v[vgprG2LA:vgprG2LA+3] offset:0*LdsRow
  s_waitcnt vmcnt(0)
  ds_write_b128 v[vgprLocalWrite], v[vgprG2LB:vgprG2LB+3] offset:LdsOffsetB+0*LdsRow
  s_waitcnt lgkmcnt(0)
  s_barrier                                                                  // the stage is complete
  ds_read_b64 v[vgprValuA:vgprValuA+1], v[vgprLocalReadA] offset:0*LdsRow+0
  ds_read_b64 v[vgprValuA+2:vgprValuA+3], v[vgprLocalReadA] offset:16*LdsRow+0
  ds_read_b64 v[vgprValuB:vgprValuB+1], v[vgprLocalReadB] offset:LdsOffsetB+0*LdsRow+0
  ds_read_b64 v[vgprValuB+2:vgprValuB+3], v[vgprLocalReadB] offset:LdsOffsetB+16*LdsRow+0
  ds_read_b64 v[vgprValuA+4:vgprValuA+5], v[vgprLocalReadA] offset:0*LdsRow+32
  ds_read_b64 v[vgprValuA+6:vgprValuA+7], v[vgprLocalReadA] offset:16*LdsRow+32
  ds_read_b64 v[vgprValuB+4:vgprValuB+5], v[vgprLocalReadB] offset:LdsOffsetB+0*LdsRow+32
  ds_read_b64 v[vgprValuB+6:vgprValuB+7], v[vgprLocalReadB] offset:LdsOffsetB+16*LdsRow+32
  s_sub_u32 s[sgprLoopCounter], s[sgprLoopCounter], 1
  s_cmp_eq_u32 s[sgprLoopCounter], 0
  s_cbranch_scc1 label_Multiply                                              // the last trip has nothing to prefetch
  s_add_u32 s[sgprAddressA], s[sgprAddressA], DepthU*2
  s_addc_u32 s[sgprAddressA+1], s[sgprAddressA+1], 0
  s_add_u32 s[sgprAddressB], s[sgprAddressB], DepthU*2
  s_addc_u32 s[sgprAddressB+1], s[sgprAddressB+1], 0
  global_load_dwordx4 v[vgprG2LA:vgprG2LA+3], v[vgprGlobalA], s[sgprAddressA:sgprAddressA+1]
  global_load_dwordx4 v[vgprG2LB:vgprG2LB+3], v[vgprGlobalB], s[sgprAddressB:sgprAddressB+1]
label_Multiply:
  s_waitcnt lgkmcnt(4)                                                       // K 0 to 15
  v_mfma_f32_16x16x16f16 acc[0:3], v[vgprValuA:vgprValuA+1], v[vgprValuB:vgprValuB+1], acc[0:3]
  v_mfma_f32_16x16x16f16 acc[4:7], v[vgprValuA+2:vgprValuA+3], v[vgprValuB:vgprValuB+1], acc[4:7]
  v_mfma_f32_16x16x16f16 acc[8:11], v[vgprValuA:vgprValuA+1], v[vgprValuB+2:vgprValuB+3], acc[8:11]
  v_mfma_f32_16x16x16f16 acc[12:15], v[vgprValuA+2:vgprValuA+3], v[vgprValuB+2:vgprValuB+3], acc[12:15]
  s_waitcnt lgkmcnt(0)                                                       // K 16 to 31
  v_mfma_f32_16x16x16f16 acc[0:3], v[vgprValuA+4:vgprValuA+5], v[vgprValuB+4:vgprValuB+5], acc[0:3]
  v_mfma_f32_16x16x16f16 acc[4:7], v[vgprValuA+6:vgprValuA+7], v[vgprValuB+4:vgprValuB+5], acc[4:7]
  v_mfma_f32_16x16x16f16 acc[8:11], v[vgprValuA+4:vgprValuA+5], v[vgprValuB+6:vgprValuB+7], acc[8:11]
  v_mfma_f32_16x16x16f16 acc[12:15], v[vgprValuA+6:vgprValuA+7], v[vgprValuB+6:vgprValuB+7], acc[12:15]
  s_cmp_lg_u32 s[sgprLoopCounter], 0
  s_cbranch_scc1 label_LoopBeginL
label_LoopEndL:
  s_nop 11                                                                   // the last matrix results

/* Scales and stores one 16x16 result */
.macro STORE_TILE tile, row, column
  s_mov_b64 exec, -1
  v_add_u32 v[vgprTmp], \row, v[vgprCoordI]
  v_add_u32 v[vgprTmp+1], \column, v[vgprCoordJ]
  v_cmp_gt_u32 s[sgprMaskI:sgprMaskI+1], s[sgprSizeI], v[vgprTmp]
  v_cmp_ge_u32 vcc, s[sgprSizeJ], v[vgprTmp+1]
  s_and_b64 exec, vcc, s[sgprMaskI:sgprMaskI+1]                              // lanes inside the matrix
  v_mul_lo_u32 v[vgprOffsetC], s[sgprStridesC], v[vgprTmp+1]
  v_add_lshl_u32 v[vgprOffsetC], v[vgprOffsetC], v[vgprTmp], 1
  v_mul_lo_u32 v[vgprOffsetD], s[sgprStridesD], v[vgprTmp+1]
  v_add_lshl_u32 v[vgprOffsetD], v[vgprOffsetD], v[vgprTmp], 1
  v_accvgpr_read_b32 v[vgprOut], acc[4*\tile+0]
  v_accvgpr_read_b32 v[vgprOut+1], acc[4*\tile+1]
  v_accvgpr_read_b32 v[vgprOut+2], acc[4*\tile+2]
  v_accvgpr_read_b32 v[vgprOut+3], acc[4*\tile+3]
  v_mul_f32 v[vgprOut], s[sgprAlpha], v[vgprOut]
  v_mul_f32 v[vgprOut+1], s[sgprAlpha], v[vgprOut+1]
  v_mul_f32 v[vgprOut+2], s[sgprAlpha], v[vgprOut+2]
  v_mul_f32 v[vgprOut+3], s[sgprAlpha], v[vgprOut+3]
  s_cmp_eq_u32 s[sgprBeta], 0
  s_cbranch_scc1 label_Store\@                                               // C may then be anything
  global_load_dwordx2 v[vgprOldC:vgprOldC+1], v[vgprOffsetC], s[sgprAddressC:sgprAddressC+1]
  s_waitcnt vmcnt(0)
  v_fma_mix_f32 v[vgprOut], s[sgprBeta], v[vgprOldC], v[vgprOut] op_sel:[0,0,0] op_sel_hi:[0,1,0]
  v_fma_mix_f32 v[vgprOut+1], s[sgprBeta], v[vgprOldC], v[vgprOut+1] op_sel:[0,1,0] op_sel_hi:[0,1,0]
  v_fma_mix_f32 v[vgprOut+2], s[sgprBeta], v[vgprOldC+1], v[vgprOut+2] op_sel:[0,0,0] op_sel_hi:[0,1,0]
  v_fma_mix_f32 v[vgprOut+3], s[sgprBeta], v[vgprOldC+1], v[vgprOut+3] op_sel:[0,1,0] op_sel_hi:[0,1,0]
label_Store\@:
  v_cvt_f16_f32 v[vgprOut], v[vgprOut]
  v_cvt_f16_f32 v[vgprOut+1], v[vgprOut+1]
  v_cvt_f16_f32 v[vgprOut+2], v[vgprOut+2]
  v_cvt_f16_f32 v[vgprOut+3], v[vgprOut+3]
  v_pack_b32_f16 v[vgprOut], v[vgprOut], v[vgprOut+1]
  v_pack_b32_f16 v[vgprOut+1], v[vgprOut+2], v[vgprOut+3]
  global_store_dwordx2 v[vgprOffsetD], v[vgprOut:vgprOut+1], s[sgprAddressD:sgprAddressD+1]
.endm

  STORE_TILE 0, 0, 0
  STORE_TILE 1, 16, 0
  STORE_TILE 2, 0, 16
  STORE_TILE 3, 16, 16
  s_endpgm
