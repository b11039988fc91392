/* D = alpha * A^T B + beta * C, with f16 inputs and f16 outputs, for gfx942.
 * Four waves of 64 lanes compute a 64x64 tile. Each trip of the loop stages 32 elements of K through LDS
 * while the next 32 are being loaded. Written for wavebench's demo, and never run on a GPU. */
.amdgcn_target "amdgcn-amd-amdhsa--gfx942"
.text
.protected Custom_Cijk_Alik_Bljk_HHS_BH_MT64x64x32_MI16x16x1_MIWT2_2_Raw_gfx942
.globl Custom_Cijk_Alik_Bljk_HHS_BH_MT64x64x32_MI16x16x1_MIWT2_2_Raw_gfx942
.p2align 8
.type Custom_Cijk_Alik_Bljk_HHS_BH_MT64x64x32_MI16x16x1_MIWT2_2_Raw_gfx942,@function
.section .rodata,#alloc
.p2align 6
.amdhsa_kernel Custom_Cijk_Alik_Bljk_HHS_BH_MT64x64x32_MI16x16x1_MIWT2_2_Raw_gfx942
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
  - .name: Custom_Cijk_Alik_Bljk_HHS_BH_MT64x64x32_MI16x16x1_MIWT2_2_Raw_gfx942
    .symbol: Custom_Cijk_Alik_Bljk_HHS_BH_MT64x64x32_MI16x16x1_MIWT2_2_Raw_gfx942.kd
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

/* The body is machine words, one instruction a line, as in most kernels that hipBLASLt ships. */
Custom_Cijk_Alik_Bljk_HHS_BH_MT64x64x32_MI16x16x1_MIWT2_2_Raw_gfx942:
.long 0xC00A0200, 0x00000008
.long 0xC0120300, 0x00000018
.long 0xC0060700, 0x00000058
.long 0x9202C002
.long 0x9203C003
.long 0x20020086
.long 0x2604008F
.long 0xD1C80003, 0x02090900
.long 0x260E0281
.long 0x20100281
.long 0x100E0EA0
.long 0x680A0507
.long 0x100A0AFF, 0x00000050
.long 0xD1FD0005, 0x04150703
.long 0x101010A0
.long 0x680C0508
.long 0x100C0CFF, 0x00000050
.long 0xD1FD0006, 0x04190703
.long 0xD1FD0007, 0x041D0503
.long 0x680E0E02
.long 0xD1FF0008, 0x040A1003
.long 0x20160082
.long 0x26180083
.long 0x24181884
.long 0x100816FF, 0x00000050
.long 0x68081904
.long 0xBF8CC07F
.long 0x96071904
.long 0x92061904
.long 0x8E868106
.long 0x80100610
.long 0x82110711
.long 0x96071B04
.long 0x92061B04
.long 0x8E868106
.long 0x80120612
.long 0x82130713
.long 0x96071704
.long 0x92061704
.long 0x8E868106
.long 0x800E060E
.long 0x820F070F
.long 0x96071504
.long 0x92061504
.long 0x8E868106
.long 0x800C060C
.long 0x820D070D
.long 0x80A08108
.long 0x80A18109
.long 0xD1FF000D, 0x02021602
.long 0x1C1A1A20
.long 0xD285000D, 0x00021A18
.long 0xD1FD000D, 0x0431030D
.long 0xD1FF000E, 0x02021603
.long 0x1C1C1C21
.long 0xD285000E, 0x00021C1A
.long 0xD1FD000E, 0x0431030E
.long 0xD3D94000, 0x18000080
.long 0xD3D94001, 0x18000080
.long 0xD3D94002, 0x18000080
.long 0xD3D94003, 0x18000080
.long 0xD3D94004, 0x18000080
.long 0xD3D94005, 0x18000080
.long 0xD3D94006, 0x18000080
.long 0xD3D94007, 0x18000080
.long 0xD3D94008, 0x18000080
.long 0xD3D94009, 0x18000080
.long 0xD3D9400A, 0x18000080
.long 0xD3D9400B, 0x18000080
.long 0xD3D9400C, 0x18000080
.long 0xD3D9400D, 0x18000080
.long 0xD3D9400E, 0x18000080
.long 0xD3D9400F, 0x18000080
.long 0x8F05850B
.long 0xBF068005
.long 0xBF85003C
.long 0xDC5C8000, 0x1010000D
.long 0xDC5C8000, 0x1412000E
.long 0xBF8A0000
.long 0xBF8C0F71
.long 0xD9BE0000, 0x00001004
.long 0xBF8C0F70
.long 0xD9BE1400, 0x00001404
.long 0xBF8CC07F
.long 0xBF8A0000
.long 0xD8EC0000, 0x18000005
.long 0xD8EC0500, 0x1A000005
.long 0xD8EC1400, 0x20000006
.long 0xD8EC1900, 0x22000006
.long 0xD8EC0020, 0x1C000005
.long 0xD8EC0520, 0x1E000005
.long 0xD8EC1420, 0x24000006
.long 0xD8EC1920, 0x26000006
.long 0x80858105
.long 0xBF068005
.long 0xBF850008
.long 0x8010C010
.long 0x82118011
.long 0x8012C012
.long 0x82138013
.long 0xDC5C8000, 0x1010000D
.long 0xDC5C8000, 0x1412000E
.long 0xBF8CC47F
.long 0xD3CD8000, 0x04024118
.long 0xD3CD8004, 0x0412411A
.long 0xD3CD8008, 0x04224518
.long 0xD3CD800C, 0x0432451A
.long 0xBF8CC07F
.long 0xD3CD8000, 0x0402491C
.long 0xD3CD8004, 0x0412491E
.long 0xD3CD8008, 0x04224D1C
.long 0xD3CD800C, 0x04324D1E
.long 0xBF078005
.long 0xBF85FFC8
.long 0xBF80000B
.long 0xBEFE01C1
.long 0x68160E80
.long 0x68181080
.long 0xD0CC001E, 0x00021608
.long 0x7D981809
.long 0x86FE1E6A
.long 0xD2850009, 0x00021816
.long 0xD1FE0009, 0x02061709
.long 0xD285000A, 0x00021814
.long 0xD1FE000A, 0x0206170A
.long 0xD3D84028, 0x18000100
.long 0xD3D84029, 0x18000101
.long 0xD3D8402A, 0x18000102
.long 0xD3D8402B, 0x18000103
.long 0x0A50501C
.long 0x0A52521C
.long 0x0A54541C
.long 0x0A56561C
.long 0xBF06801D
.long 0xBF85000B
.long 0xDC548000, 0x2C0E0009
.long 0xBF8C0F70
.long 0xD3A00028, 0x14A2581D
.long 0xD3A01029, 0x14A6581D
.long 0xD3A0002A, 0x14AA5A1D
.long 0xD3A0102B, 0x14AE5A1D
.long 0x7E501528
.long 0x7E521529
.long 0x7E54152A
.long 0x7E56152B
.long 0xD2A00028, 0x00025328
.long 0xD2A00029, 0x0002572A
.long 0xDC748000, 0x000C280A
.long 0xBEFE01C1
.long 0x68160E90
.long 0x68181080
.long 0xD0CC001E, 0x00021608
.long 0x7D981809
.long 0x86FE1E6A
.long 0xD2850009, 0x00021816
.long 0xD1FE0009, 0x02061709
.long 0xD285000A, 0x00021814
.long 0xD1FE000A, 0x0206170A
.long 0xD3D84028, 0x18000104
.long 0xD3D84029, 0x18000105
.long 0xD3D8402A, 0x18000106
.long 0xD3D8402B, 0x18000107
.long 0x0A50501C
.long 0x0A52521C
.long 0x0A54541C
.long 0x0A56561C
.long 0xBF06801D
.long 0xBF85000B
.long 0xDC548000, 0x2C0E0009
.long 0xBF8C0F70
.long 0xD3A00028, 0x14A2581D
.long 0xD3A01029, 0x14A6581D
.long 0xD3A0002A, 0x14AA5A1D
.long 0xD3A0102B, 0x14AE5A1D
.long 0x7E501528
.long 0x7E521529
.long 0x7E54152A
.long 0x7E56152B
.long 0xD2A00028, 0x00025328
.long 0xD2A00029, 0x0002572A
.long 0xDC748000, 0x000C280A
.long 0xBEFE01C1
.long 0x68160E80
.long 0x68181090
.long 0xD0CC001E, 0x00021608
.long 0x7D981809
.long 0x86FE1E6A
.long 0xD2850009, 0x00021816
.long 0xD1FE0009, 0x02061709
.long 0xD285000A, 0x00021814
.long 0xD1FE000A, 0x0206170A
.long 0xD3D84028, 0x18000108
.long 0xD3D84029, 0x18000109
.long 0xD3D8402A, 0x1800010A
.long 0xD3D8402B, 0x1800010B
.long 0x0A50501C
.long 0x0A52521C
.long 0x0A54541C
.long 0x0A56561C
.long 0xBF06801D
.long 0xBF85000B
.long 0xDC548000, 0x2C0E0009
.long 0xBF8C0F70
.long 0xD3A00028, 0x14A2581D
.long 0xD3A01029, 0x14A6581D
.long 0xD3A0002A, 0x14AA5A1D
.long 0xD3A0102B, 0x14AE5A1D
.long 0x7E501528
.long 0x7E521529
.long 0x7E54152A
.long 0x7E56152B
.long 0xD2A00028, 0x00025328
.long 0xD2A00029, 0x0002572A
.long 0xDC748000, 0x000C280A
.long 0xBEFE01C1
.long 0x68160E90
.long 0x68181090
.long 0xD0CC001E, 0x00021608
.long 0x7D981809
.long 0x86FE1E6A
.long 0xD2850009, 0x00021816
.long 0xD1FE0009, 0x02061709
.long 0xD285000A, 0x00021814
.long 0xD1FE000A, 0x0206170A
.long 0xD3D84028, 0x1800010C
.long 0xD3D84029, 0x1800010D
.long 0xD3D8402A, 0x1800010E
.long 0xD3D8402B, 0x1800010F
.long 0x0A50501C
.long 0x0A52521C
.long 0x0A54541C
.long 0x0A56561C
.long 0xBF06801D
.long 0xBF85000B
.long 0xDC548000, 0x2C0E0009
.long 0xBF8C0F70
.long 0xD3A00028, 0x14A2581D
.long 0xD3A01029, 0x14A6581D
.long 0xD3A0002A, 0x14AA5A1D
.long 0xD3A0102B, 0x14AE5A1D
.long 0x7E501528
.long 0x7E521529
.long 0x7E54152A
.long 0x7E56152B
.long 0xD2A00028, 0x00025328
.long 0xD2A00029, 0x0002572A
.long 0xDC748000, 0x000C280A
.long 0xBF810000
